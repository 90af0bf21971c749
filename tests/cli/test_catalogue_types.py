"""Type-checks the output of `pombo catalogue types` with tsc and mypy."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

TSC = Path(__file__).parents[2] / "node_modules" / "typescript" / "bin" / "tsc"
STRING_SCHEMA = {"type": "string"}
NODE_SCHEMA = {
    "type": "object",
    "properties": {"children": {"type": "array", "items": {"allOf": [{"$ref": "#/$defs/node"}]}}},
}
JSON_SCHEMA = {
    "anyOf": [
        STRING_SCHEMA,
        {"type": "array", "items": {"$ref": "#"}},
        {"type": "object", "additionalProperties": {"$ref": "#"}},
    ]
}
PAID_SCHEMA = {
    "type": "object",
    "required": ["cents", "state", "method"],
    "properties": {
        "cents": {"type": "integer", "description": "type: ignore */\nalert(1)"},
        "state": {"enum": ["open", 'it\'s "paid"\u2028', None, 1.5]},
        "note": {"type": ["string", "null"]},
        "tree": {"$ref": "#/$defs/node"},
        "method": {
            "oneOf": [
                {"properties": {"kind": {"const": "card"}, "last4": STRING_SCHEMA}, "required": ["kind", "last4"]},
                {"properties": {"kind": {"const": "bank"}}, "required": ["kind"]},
            ]
        },
        "odd": {
            "properties": {"from": STRING_SCHEMA, "x-y": {"$ref": "#"}, "str": STRING_SCHEMA, "__a": False, "": {}}
        },
    },
    "$defs": {"node": NODE_SCHEMA},
}
EVENT_TYPES = [
    {"id": "invoice.paid", "description": '"""Paid.\\', "schema": PAID_SCHEMA},
    {"id": "invoice_paid", "schema": JSON_SCHEMA, "deprecated": True},
    {"id": "2fa.on", "schema": {"type": "array", "items": {"type": ["integer", "string"]}}},
    "event",
]
VALID_DATA = (
    '{"cents": 1, "state": "open", "method": {"kind": "bank"}, "tree": {"children": [{}]}, "odd": {"from": "a"}}'
)
INVALID_DATA = [
    VALID_DATA.replace("1", '"1"'),
    VALID_DATA.replace("open", "shut"),
    VALID_DATA.replace("bank", "card"),
    VALID_DATA.replace("{}", "7"),
]


@pytest.fixture
def generate_types(cli, tmp_path):
    def generate(file_name):
        (tmp_path / "events.json").write_text(json.dumps({"events": EVENT_TYPES}))
        cli("catalogue", "types", tmp_path / "events.json", "--output", tmp_path / file_name)
        return tmp_path / file_name

    return generate


def test_generated_python_types_run_and_mypy_checks_data_against_them(generate_types, tmp_path):
    assert runpy.run_path(generate_types("events.py"))["InvoicePaidData"].__required_keys__ == {
        "cents",
        "state",
        "method",
    }
    lines = [
        "from events import Event, InvoicePaidData",
        "def cents(event: Event) -> int: return event['data']['cents'] if event['type'] == 'invoice.paid' else 0",
        f"good: InvoicePaidData = {VALID_DATA}",
        # With --strict, mypy reports unused ignore comments, so each of these lines must be a type error.
        *(f"bad{n}: InvoicePaidData = {invalid_data}  # type: ignore" for n, invalid_data in enumerate(INVALID_DATA)),
    ]
    (tmp_path / "use.py").write_text("\n".join(lines))
    result = subprocess.run([sys.executable, "-m", "mypy", "--strict", "use.py"], cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stdout.decode()


def test_tsc_checks_data_against_generated_typescript_types(generate_types, tmp_path):
    generate_types("events.ts")
    lines = [
        'import type { Event, EventData } from "./events";',
        'export const cents = (event: Event): number => (event.type === "invoice.paid" ? event.data.cents : 0);',
        f'export const good: EventData["invoice.paid"] = {VALID_DATA};',
        *(
            f'// @ts-expect-error\nexport const bad{n}: EventData["invoice.paid"] = {invalid_data};'
            for n, invalid_data in enumerate(INVALID_DATA)
        ),
    ]
    (tmp_path / "use.ts").write_text("\n".join(lines))
    command = ["node", TSC, "--strict", "--noEmit", "--lib", "es5", "use.ts"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stdout.decode() + result.stderr.decode()


def test_language_option_is_required(cli, tmp_path):
    assert "Pass --language" in cli("catalogue", "types", tmp_path / "events.json", exit_code=2).stderr
