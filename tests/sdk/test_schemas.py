import pytest

from pombo.catalogue.schemas import find_schema_violation

FORMAT_EXAMPLES = {
    "uri": "https://a.example/b",
    "iri": "https://ä.example/ö",
    "email": "a@x.example",
    "hostname": "a.example",
    "date": "2027-01-02",
    "date-time": "2027-01-02T03:04:05Z",
    "time": "03:04:05Z",
    "duration": "P1D",
    "uuid": "0b6f1f0e-6d5c-4b0a-9d3e-2f4a5b6c7d8e",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
}
DRAFTS = [{}, {"$schema": "http://json-schema.org/draft-07/schema#"}]


@pytest.mark.parametrize("draft", DRAFTS)
@pytest.mark.parametrize(("name", "example"), FORMAT_EXAMPLES.items())
def test_data_passes_if_valid_with_or_without_format_checks(draft, name, example):
    schema = draft | {"oneOf": [{"type": "string", "format": name}, {"enum": [""]}]}
    assert [find_schema_violation(schema, data) for data in ("", example, "no such thing!")] == [None] * 3
    assert find_schema_violation(schema, 5)


def test_data_invalid_with_and_without_format_checks_is_rejected():
    schema = {"oneOf": [{"format": "ipv4"}, {"format": "ipv6"}]}
    assert [find_schema_violation(schema, data) is None for data in ("192.0.2.1", "::1", "neither")] == [
        True,
        True,
        False,
    ]


def test_formats_are_checked_under_not_and_if():
    assert find_schema_violation({"not": {"format": "email"}}, "a") is None
    assert find_schema_violation({"not": {"format": "email"}}, "a@x.example")
    assert find_schema_violation({"if": {"format": "uuid"}, "then": {"minLength": 36}}, "a") is None


def test_nonstandard_format_accepts_any_string():
    assert find_schema_violation({"not": {"format": "sku"}}, "a")


def test_custom_keywords_apply_when_formats_are_checked():
    properties = {"price": {"multipleOf": 0.01}, "site": {"oneOf": [{"format": "uri"}, {"enum": [""]}]}}
    for draft in DRAFTS:
        assert find_schema_violation(draft | {"properties": properties}, {"price": 19.99, "site": ""}) is None


@pytest.mark.parametrize("draft", DRAFTS)
def test_custom_keywords_apply_at_every_level_of_recursive_schema(draft):
    schema = draft | {"properties": {"price": {"multipleOf": 0.01}, "part": {"$ref": "#"}}}
    assert [find_schema_violation(schema, {"part": {"price": price}}) is None for price in (19.99, 19.995)] == [
        True,
        False,
    ]
