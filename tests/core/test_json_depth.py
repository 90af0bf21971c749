"""The limits on nesting give the same result with any stack size."""

import base64
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import jwt
import pytest

from pombo import UsageError, VerificationError, verify
from pombo._encoding import encode_json_object
from pombo.catalogue.documents import MAX_FILE_DEPTH, DocumentLoader
from pombo.catalogue.errors import InvalidInputError
from pombo.catalogue.schemas import check_schema_and_example
from pombo.json_depth import MAX_DEPTH, MAX_DOCUMENT_DEPTH, is_document_too_deep, is_value_too_deep
from pombo.testing import sign
from pombo_cli.catalogue.compatibility import find_breaking_changes
from pombo_core.operations.ingest_owner import find_workspace_ids
from pombo_core.publishing.ses import records
from pombo_core.workspaces.token_service import _check_token_depth
from pombo_functions.event_body import BatchBody, EventBody

SECRET = "whsec_" + base64.b64encode(bytes(32)).decode()
EXCESSIVE_DEPTHS = [MAX_DOCUMENT_DEPTH + 1, 5000, 100_000]


@pytest.fixture(params=[512 * 1024, 256 * 1024 * 1024], ids=["small stack", "large stack"])
def run_in_thread(request):
    previous_size = threading.stack_size(request.param)
    with ThreadPoolExecutor(1) as executor:
        yield lambda function, *args: executor.submit(function, *args).result()
    threading.stack_size(previous_size)


def build_array(depth):
    return "[" * depth + "]" * depth


def build_event(data):
    return f'{{"workspace":"acme","type":"a.b","data":{data}}}'


def generate_value(rng, depth):
    """Generates a value of exactly `depth` levels, whose strings contain JSON punctuation."""

    def generate_string():
        return "".join(rng.choices('[]{}"\\é,', k=rng.randrange(6)))

    value = generate_string()
    for _ in range(depth):
        items = [value, *(generate_string() for _ in range(rng.randrange(3)))]
        items += [[], {}] if not isinstance(value, str) else []
        rng.shuffle(items)
        as_object = {f"{generate_string()}{index}": item for index, item in enumerate(items)}
        value = rng.choice([items, as_object])
    return value


def test_document_check_and_value_check_find_the_exact_depth(run_in_thread):
    rng = random.Random(20)
    for _ in range(300):
        depth = rng.randrange(1, 40)
        value = generate_value(rng, depth)
        document = json.dumps(value, ensure_ascii=rng.random() < 0.5).encode()
        for limit in (depth - 1, depth):
            assert run_in_thread(is_document_too_deep, document, limit) == (depth > limit), document
            assert run_in_thread(is_value_too_deep, value, limit) == (depth > limit), document


def test_circular_value_is_too_deep():
    value = []
    value += [value, value]
    assert is_value_too_deep(value)


@pytest.mark.parametrize("depth", EXCESSIVE_DEPTHS)
@pytest.mark.parametrize("is_closed", [True, False])
def test_server_rejects_a_deep_document(run_in_thread, depth, is_closed):
    event = build_event(build_array(depth) if is_closed else "[" * depth)
    with pytest.raises(InvalidInputError, match="100 deep"):
        run_in_thread(EventBody.parse_submission, event.encode())
    with pytest.raises(InvalidInputError, match="100 deep"):
        run_in_thread(records.parse_record, event.encode())
    assert run_in_thread(find_workspace_ids, event, None) == {"acme"}
    segment = base64.urlsafe_b64encode(event.encode()).decode().rstrip("=")
    for token in (f"{segment}.e30.", f"e30.{segment}."):
        with pytest.raises(jwt.DecodeError, match="100 deep"):
            run_in_thread(_check_token_depth, token)


def test_batch_rejects_only_its_deep_event_up_to_the_batch_limit(run_in_thread):
    def read_batch(depth):
        document = f'{{"events":[{build_event(build_array(depth - 3))},{build_event(1)}]}}'.encode()
        return BatchBody.from_fields(BatchBody.parse_fields(document)).parse_entries()

    rejected_entry, accepted_entry = run_in_thread(read_batch, BatchBody.max_depth)
    assert (rejected_entry.code, accepted_entry.data) == ("json_too_deep", b"1")
    with pytest.raises(InvalidInputError, match="100 deep"):
        run_in_thread(read_batch, BatchBody.max_depth + 1)


@pytest.mark.parametrize("depth", EXCESSIVE_DEPTHS)
def test_client_rejects_deep_bytes_and_deep_values(run_in_thread, depth):
    for data in (build_array(depth).encode(), reduce(lambda inner, _: [inner], range(depth), 1)):
        with pytest.raises(UsageError, match="data is nested too deeply"):
            run_in_thread(encode_json_object, {"data": data})


def test_verifier_parses_up_to_the_document_limit(run_in_thread):
    def verify_array(depth):
        body = build_array(depth).encode()
        return verify(body, sign(body, SECRET).headers, SECRET)

    assert json.dumps(run_in_thread(verify_array, MAX_DOCUMENT_DEPTH)) == build_array(MAX_DOCUMENT_DEPTH)
    for depth in EXCESSIVE_DEPTHS:
        with pytest.raises(VerificationError, match=f"nested more than {MAX_DOCUMENT_DEPTH} deep"):
            run_in_thread(verify_array, depth)


FILE_BUILDERS = {
    "array.json": build_array,
    "array.yaml": lambda depth: "[" * depth + "1" + "]" * depth,
    "sequence.yaml": lambda depth: "- " * depth + "1",
    "aliases.yaml": lambda depth: "- &a0 1\n" + "".join(f"- &a{n} [*a{n - 1}]\n" for n in range(1, depth)),
    "array.toml": lambda depth: "a = " + build_array(depth - 1),
    "inline.toml": lambda depth: "a = " + "{a = " * (depth - 1) + "1" + "}" * (depth - 1),
    "dotted.toml": lambda depth: "a" + ".a" * (depth - 1) + " = 1",
}


@pytest.mark.parametrize("name", FILE_BUILDERS)
def test_catalogue_file_has_the_same_depth_limit_in_every_format(run_in_thread, tmp_path, name):
    def read_file(depth):
        (tmp_path / name).write_text(FILE_BUILDERS[name](depth))
        return DocumentLoader().load(tmp_path / name).value

    assert is_value_too_deep(run_in_thread(read_file, MAX_FILE_DEPTH), MAX_FILE_DEPTH - 1)
    for depth in (MAX_FILE_DEPTH + 1, 1500):
        with pytest.raises(ValueError, match=f"nested more than {MAX_FILE_DEPTH} deep"):
            run_in_thread(read_file, depth)


def test_brackets_in_toml_strings_and_comments_do_not_count_as_nesting(tmp_path):
    text = "[" * 500
    path = tmp_path / "events.toml"
    path.write_text(f"""# " {text}\na = '{text}\\'\nb = "\\"{text}"\nc = '''\n'{text}''''\nd = \"""\n"{text}\"""\n""")
    expected = {"a": text + "\\", "b": f'"{text}', "c": f"'{text}'", "d": f'"{text}'}
    assert DocumentLoader().load(path).value == expected


def test_schema_has_the_same_depth_limit_as_event_data(run_in_thread):
    schema = reduce(lambda inner, _: {"properties": {"a": inner}}, range(MAX_DEPTH // 2 - 1), {"required": []})
    run_in_thread(check_schema_and_example, schema, None)
    with pytest.raises(InvalidInputError, match="100 deep"):
        run_in_thread(check_schema_and_example, {"items": schema}, None)


@pytest.mark.parametrize("wrap", [lambda schema: schema, lambda schema: {"type": "array", "items": schema}])
def test_long_chain_of_references_is_too_complex_to_compare(run_in_thread, wrap):
    def build_schema(length, json_type):
        definitions = {str(index): wrap({"$ref": f"#/$defs/{index + 1}"}) for index in range(length)}
        return {"$ref": "#/$defs/0", "$defs": definitions | {str(length): {"type": json_type}}}

    for length, expected in ((MAX_DEPTH - 1, "can now be number"), (MAX_DEPTH + 1, "too complex to compare")):
        [finding] = run_in_thread(find_breaking_changes, build_schema(length, "string"), build_schema(length, "number"))
        assert expected in finding
