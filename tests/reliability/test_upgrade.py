"""The current code must serve the data of every earlier version. CONTRIBUTING.md explains how to add a sample."""

import ast
import cProfile
import json
import re
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

import pombo_core
import pombo_functions
from pombo_core.model.attempt import Task
from pombo_functions.api.routes import ROUTES
from tests.reliability import sampling
from tests.reliability.faults import FaultySimulation
from tests.reliability.sample_scenario import CONFIG
from tests.reliability.simulation import open_simulation
from tests.reliability.stored_types import list_declared_fields, record_written_structs

SAMPLES = {file.stem: json.loads(file.read_text()) for file in sorted(sampling.SAMPLES_DIRECTORY.glob("*.json"))}
EXTEND_SCENARIO_HINT = (
    "Make tests/reliability/sample_scenario.py store this, then run `python -m tests.reliability.sampling`."
)


def drop_new_fields(old, new):
    """Returns `new` without the fields that `old` lacks."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: drop_new_fields(old[name], value) for name, value in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(drop_new_fields, old, new, strict=True))
    return new


@pytest.mark.parametrize("name", SAMPLES)
def test_sample_produces_the_same_responses_and_effects_as_when_it_was_captured(make_simulation, name):
    sample = SAMPLES[name]
    simulation = make_simulation(**sample["config"])
    sampling.load_sample(simulation, sample)
    expected = sample["behaviour"]
    actual = drop_new_fields(expected, sampling.record_behaviour(simulation, sample))
    for recorded_request, expected_response, actual_response in zip(
        sample["questions"], expected["answers"], actual["answers"], strict=True
    ):
        assert actual_response == expected_response, recorded_request["path"]
    assert actual == expected


def list_value_shapes(sample):
    """Lists the path and type of each value in a row, message or secret."""
    stored_values = [
        *(
            (f"{table} {row['pk']['S']} {row['sk']['S']}", row)
            for table, table_rows in sample["rows"].items()
            for row in table_rows
        ),
        *(
            (f"queue {queue_label}", [message["body"], message["attributes"]])
            for queue_label, messages in sample["messages"].items()
            for message in messages
        ),
        *((f"secret {name}", list(versions.values())) for name, versions in sample["secrets"].items()),
        *(("wait", execution_input) for execution_input in sample["waits"].values()),
    ]
    return {
        re.sub(r"[0-9a-f]{13,}|\d+|(?<=#)[a-f]\b", "*", shape)
        for kind, value in stored_values
        for shape in _iter_value_shapes(value, kind + " ")
    }


def _iter_value_shapes(value, path):
    if isinstance(value, str) and value.startswith(('{"', "{}", "[")):
        yield from _iter_value_shapes(json.loads(value), path)
    elif value and isinstance(value, dict):
        tag = value.get("chore") if isinstance(value.get("chore"), str) else ""
        for name, part in value.items():
            yield from _iter_value_shapes(part, f"{path}{tag}.{name}")
    elif value and isinstance(value, list):
        for part in value:
            yield from _iter_value_shapes(part, f"{path}[]")
    else:
        yield f"{path}: {type(value).__name__}"


@pytest.fixture(scope="module")
def current_capture(aws_session):
    """A sample from the current code, with the functions that ran and the types that were written to rows."""
    with (
        record_written_structs() as written_structs,
        open_simulation(aws_session, FaultySimulation, **CONFIG) as simulation,
        cProfile.Profile() as profile,
    ):
        sample = json.loads(json.dumps(sampling.capture_sample(simulation)))
        sampling.record_behaviour(simulation, sample)
    called_code = [entry.code for entry in profile.getstats() if not isinstance(entry.code, str)]
    return SimpleNamespace(
        sample=sample,
        called={(Path(code.co_filename), code.co_name) for code in called_code},
        types=set(map(type, written_structs.values())),
    )


def test_every_currently_stored_shape_and_field_has_a_sample(current_capture):
    def list_shapes_and_fields(sample):
        return list_value_shapes(sample) | set(sample.get("fields", ()))

    unsampled_shapes = list_shapes_and_fields(current_capture.sample).difference(
        *map(list_shapes_and_fields, SAMPLES.values())
    )
    assert not unsampled_shapes, (
        f"Run `python -m tests.reliability.sampling`. These are new: {sorted(unsampled_shapes)}"
    )


def test_sample_scenario_reaches_every_function_that_writes_a_row(current_capture):
    writer_functions = {
        (file, function.name)
        for package in (pombo_core, pombo_functions)
        for file in Path(package.__file__).parent.rglob("*.py")
        for function in ast.walk(ast.parse(file.read_text()))
        if isinstance(function, ast.FunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in ("build_put", "build_update")
    }
    assert len(writer_functions) > 20
    missing_functions = sorted(f"{file.name}: {name}" for file, name in writer_functions - current_capture.called)
    assert not missing_functions, f"{EXTEND_SCENARIO_HINT} {missing_functions}"


def test_sample_scenario_uses_an_idempotency_key_on_every_route_that_takes_one(current_capture):
    keyed_paths = [
        recorded_request["path"] for recorded_request in current_capture.sample["questions"] if recorded_request["key"]
    ]
    post_routes = [route for route in ROUTES if route.method == "POST"]
    covered_functions = {
        post_route.function
        for post_route in post_routes
        if any(re.fullmatch(re.sub("<.*?>", "[^/]+", post_route.path), path) for path in keyed_paths)
    }
    assert {route.function for route in post_routes} - covered_functions == set(), EXTEND_SCENARIO_HINT


def test_sample_scenario_fills_every_field_of_every_stored_type(current_capture):
    missing_fields = sorted(list_declared_fields(current_capture.types) - set(current_capture.sample["fields"]))
    assert not missing_fields, f"{EXTEND_SCENARIO_HINT} {missing_fields}"


def test_new_field_is_detected_although_another_type_has_a_field_of_that_name(current_capture):
    extended_type = msgspec.defstruct("Task", [("url", str, "")], bases=(Task,), frozen=True)
    assert "Attempt.url" in current_capture.sample["fields"]
    assert "Task.url" in list_declared_fields([extended_type]) - set(current_capture.sample["fields"])
