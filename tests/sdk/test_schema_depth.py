"""Schemas within the nesting limits work from a deep call stack, and others get an error that states the limit."""

from functools import reduce

import pytest

from pombo.catalogue.documents import DocumentLoader
from pombo.catalogue.entries import CatalogueEntry
from pombo.catalogue.errors import InvalidInputError
from pombo.catalogue.schemas import check_schema_and_example, find_schema_violation
from pombo_cli.catalogue.languages import PythonEmitter
from pombo_cli.catalogue.type_generation import generate_types


def call_from_deep_stack(function, *args, frame_count=150):
    return call_from_deep_stack(function, *args, frame_count=frame_count - 1) if frame_count else function(*args)


def build_reference_chain(length, wrap=lambda schema: schema):
    definitions = {str(index): wrap({"$ref": f"#/$defs/{index + 1}"}) for index in range(1, length)}
    return {"$ref": "#/$defs/1", "$defs": definitions | {str(length): {"type": "string"}}}


@pytest.mark.parametrize("draft", ["2019-09", "2020-12"])
def test_subschemas_may_be_nested_50_deep(draft):
    root = {"$schema": f"https://json-schema.org/draft/{draft}/schema"}
    schema = reduce(lambda inner, _: {"items": inner}, range(49), {})
    call_from_deep_stack(check_schema_and_example, root | schema, None)
    with pytest.raises(InvalidInputError, match="more than 50 deep"):
        check_schema_and_example(root | {"items": schema}, None)


def test_reference_chain_may_apply_320_subschemas():
    call_from_deep_stack(check_schema_and_example, build_reference_chain(320), "a")
    assert "type: string" in call_from_deep_stack(find_schema_violation, build_reference_chain(320), 1)
    assert "more than 320" in find_schema_violation(build_reference_chain(321), "a")
    with pytest.raises(InvalidInputError, match="more than 320"):
        check_schema_and_example(build_reference_chain(321), None)


def test_recursive_schema_validates_data_100_deep():
    schema = {"anyOf": [{"type": "string"}, {"type": "array", "items": {"$ref": "#"}}]}
    valid_data, invalid_data = (reduce(lambda inner, _: [inner], range(100), leaf) for leaf in ("a", 1))
    assert call_from_deep_stack(find_schema_violation, schema, valid_data) is None
    assert call_from_deep_stack(find_schema_violation, schema, invalid_data).startswith("data[0]")


def test_types_are_generated_for_a_long_reference_chain():
    schema = build_reference_chain(400, lambda inner: {"type": "object", "properties": {"next": inner}})
    source_code = generate_types([CatalogueEntry("a", "a", schema=schema)], PythonEmitter())
    assert "A399" in source_code
    compile(source_code, "events.py", "exec")


def test_yaml_merge_chain_has_the_file_limit(tmp_path):
    path = tmp_path / "events.yaml"
    anchors = "".join(f"- &a{index + 1} {{<<: *a{index}}}\n" for index in range(300))
    path.write_text(f"a:\n- &a0 {{x: 1}}\n{anchors}<<: *a300")
    with pytest.raises(ValueError, match="more than 200 deep"):
        DocumentLoader().load(path)
