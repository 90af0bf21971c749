"""Tests catalogues that are OpenAPI documents or span several files."""

import json

import pytest

from pombo import UsageError
from pombo.catalogue.files import load_catalogue
from pombo.catalogue.schemas import find_schema_violation

API_DOCUMENT = """
openapi: 3.1.0
webhooks:
  invoice.paid:
    post:
      summary: Invoice paid
      description: |
        The money came.
      deprecated: true
      x-pombo-default: false
      requestBody:
        $ref: "#/components/requestBodies/Paid"
      responses:
        200: {description: OK}
  ping:
    $ref: "parts/my%20hooks.json#/ping"
components:
  requestBodies:
    Paid:
      content:
        application/json; charset=utf-8:
          schema: {$ref: "#/components/schemas/Invoice"}
          examples:
            one: {$ref: "#/components/examples/One"}
  examples:
    One:
      value: {due: 2027-03-01, at: 2027-03-01T12:00:00.000Z, customer: {country: NO}}
  schemas:
    Invoice:
      properties:
        due: {type: string}
        customer: {$ref: parts/customer.yaml}
        replaces: {$ref: "#/components/schemas/Invoice"}
        $ref: {const: {$ref: nowhere.json}}
"""
CUSTOMER_SCHEMA = """
$id: https://example.com/customer
properties:
  country: {$ref: "#/$defs/Country"}
  last: {$ref: "../api.yaml#/components/schemas/Invoice"}
$defs:
  Country: {enum: [NO, PT]}
"""


@pytest.fixture
def write_and_load(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "customer.yaml").write_text(CUSTOMER_SCHEMA)
    (tmp_path / "parts" / "my hooks.json").write_text('{"ping": {"post": {}}}')
    (tmp_path / "api.yaml").write_text(API_DOCUMENT)

    def write_and_load(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return load_catalogue(tmp_path / name)

    return write_and_load


def build_openapi_document(schema, example=None, **top_level_fields):
    media_type = {"schema": schema, "example": example}
    return {
        "openapi": "3.1.0",
        "webhooks": {"a": {"post": {"requestBody": {"content": {"application/json": media_type}}}}},
    } | top_level_fields


def test_webhooks_become_types_with_self_contained_schemas(write_and_load):
    paid_type, ping_type = write_and_load("api.yaml", API_DOCUMENT).events
    assert (paid_type.label, paid_type.description, paid_type.default, paid_type.deprecated) == (
        "Invoice paid",
        "The money came.",
        False,
        True,
    )
    assert paid_type.example == {"due": "2027-03-01", "at": "2027-03-01T12:00:00.000Z", "customer": {"country": "NO"}}
    assert paid_type.schema["$defs"].keys() == {"customer", "Country"}
    violation_message = find_schema_violation(
        paid_type.schema, {"replaces": {"customer": {"last": {"customer": {"country": "SE"}}}}}
    )
    assert violation_message.startswith("data.replaces.customer.last.customer.country does not satisfy enum")
    assert (ping_type.id, ping_type.schema, ping_type.default) == ("ping", None, True)


def test_catalogue_file_refers_to_a_file_and_keeps_its_own_definitions(write_and_load):
    schema = {"items": {"$ref": "#/$defs/customer"}, "$defs": {"customer": {"items": {"$ref": "parts/customer.yaml"}}}}
    [entry] = write_and_load("events.json", {"events": [{"id": "a", "schema": schema}]}).events
    assert find_schema_violation(entry.schema, [[{"country": "PT"}]]) is None
    assert find_schema_violation(entry.schema, [[{"country": "SE"}]])


def test_body_resembling_envelope_requires_explicit_declaration(write_and_load):
    body, example = {"properties": {"type": {}, "timestamp": {}, "data": {"type": "integer"}}}, {"data": 1}
    with pytest.raises(UsageError, match="x-pombo-envelope"):
        write_and_load("a.json", build_openapi_document(body, example))
    [unwrapped_type] = write_and_load(
        "a.json", build_openapi_document(body, example, **{"x-pombo-envelope": True})
    ).events
    [whole_body_type] = write_and_load(
        "a.json", build_openapi_document(body, example, **{"x-pombo-envelope": False})
    ).events
    assert (unwrapped_type.schema, unwrapped_type.example, whole_body_type.schema, whole_body_type.example) == (
        {"type": "integer"},
        1,
        body,
        example,
    )


YAML_ALIAS_BOMB = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 100}]\n" for n in range(6))


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ({"openapi": "3.0.3", "paths": {}}, "no `webhooks` section"),
        ({"openapi": "3.1.0", "webhooks": {"a": {"get": {}}}}, "'a': it has no `post`"),
        ({"openapi": "3.1.0", "webhooks": {"a b": {"post": {}}}}, "'a b': An event type must have"),
        ({"openapi": "3.1.0", "webhooks": {"a": {"post": {"deprecated": "no"}}}}, "'a': Expected `bool`"),
        ({"openapi": "3.1.0", "webhooks": {"a": {"$ref": "#/webhooks/a"}}}, "refers to itself"),
        (build_openapi_document({"$ref": "missing.json"}), "cannot read missing.json"),
        (
            build_openapi_document({"items": {"$ref": "#/components/x"}}),
            "refers to #/components/x, which does not exist",
        ),
        (build_openapi_document({"$ref": "https://schemas.invalid/a.json"}), "remote references are not fetched"),
        (build_openapi_document({"properties": 1}), "The schema is invalid"),
        (build_openapi_document({"type": "integer"}, "1"), "The example violates its schema"),
        ("events: [a]\nevents: [b]", "duplicate key"),
        ("events: [a", "line 1"),
        pytest.param(YAML_ALIAS_BOMB, "with its aliases expanded", id="aliases"),
    ],
)
def test_invalid_document_error_names_cause(write_and_load, content, expected_message):
    with pytest.raises(UsageError) as exc_info:
        write_and_load("bad.yaml", content)
    assert expected_message in str(exc_info.value)
