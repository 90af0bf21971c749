"""Tests the detection of schema changes that can break a receiver."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pombo.catalogue.schemas import find_schema_violation
from pombo_cli.catalogue.compatibility import find_breaking_changes

STRING_SCHEMA, INTEGER_SCHEMA = {"type": "string"}, {"type": "integer"}


def build_object_schema(*required, **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def build_tree_schema(leaf):
    return {"$ref": "#/$defs/n", "$defs": {"n": build_object_schema(leaf=leaf, more={"items": {"$ref": "#/$defs/n"}})}}


CARD_SCHEMA, BANK_SCHEMA = (
    build_object_schema("kind", kind={"const": "card"}),
    build_object_schema("kind", kind={"const": "bank"}),
)


@pytest.mark.parametrize(
    ("old_schema", "new_schema"),
    [
        (None, build_object_schema("a")),
        (
            build_object_schema("a", a=STRING_SCHEMA),
            build_object_schema("a", "b", a=STRING_SCHEMA | {"description": "New words."}, b=INTEGER_SCHEMA),
        ),
        ({"type": ["number", "null"]}, INTEGER_SCHEMA),
        ({"enum": ["a", "b"]}, {"const": "a"}),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, {"enum": ["b", "a"]}),
        ({"anyOf": [STRING_SCHEMA, {"type": "null"}]}, {"type": ["string", "null"]}),
        ({"oneOf": [CARD_SCHEMA, BANK_SCHEMA]}, {"oneOf": [BANK_SCHEMA, CARD_SCHEMA]}),
        (
            build_object_schema("a", a=STRING_SCHEMA),
            {
                "allOf": [{"$ref": "#/$defs/a"}, build_object_schema(b=STRING_SCHEMA)],
                "$defs": {"a": build_object_schema("a", a=STRING_SCHEMA)},
            },
        ),
        (STRING_SCHEMA | {"maxLength": 9}, STRING_SCHEMA | {"maxLength": 8, "pattern": "^a"}),
        (build_tree_schema({"type": "number"}), build_tree_schema(INTEGER_SCHEMA)),
    ],
)
def test_compatible_schema_change_is_not_reported(old_schema, new_schema):
    assert find_breaking_changes(old_schema, new_schema) == []


@pytest.mark.parametrize(
    ("old_schema", "new_schema", "expected_finding"),
    [
        (STRING_SCHEMA, None, "data no longer has a schema"),
        (build_object_schema(a=STRING_SCHEMA), build_object_schema(), "data.a is removed"),
        (
            build_object_schema("a", a=STRING_SCHEMA),
            build_object_schema(a=STRING_SCHEMA),
            "data.a is no longer required",
        ),
        (build_object_schema(a=INTEGER_SCHEMA), build_object_schema(a={"type": "number"}), "data.a can now be number"),
        (
            build_object_schema(a=STRING_SCHEMA),
            build_object_schema(a={"type": ["string", "null"]}),
            "data.a can now be null",
        ),
        (build_object_schema(a=STRING_SCHEMA), build_object_schema(a={}), "data.a can now be of any type"),
        (
            {"items": build_object_schema(a={"enum": [1]})},
            {"items": build_object_schema(a={"enum": [1, 2]})},
            "data[].a can now be 2",
        ),
        (STRING_SCHEMA | {"enum": ["a"]}, STRING_SCHEMA, "data is no longer one of a list of values"),
        (STRING_SCHEMA | {"maxLength": 8}, STRING_SCHEMA | {"maxLength": 9}, "data had maxLength 8, and now has 9"),
        (STRING_SCHEMA | {"format": "date"}, STRING_SCHEMA, 'data had format "date", and now has none'),
        ({"oneOf": [CARD_SCHEMA]}, {"oneOf": [CARD_SCHEMA, BANK_SCHEMA]}, 'data.kind can now be "bank"'),
        (
            {"additionalProperties": STRING_SCHEMA},
            {"additionalProperties": INTEGER_SCHEMA},
            "data.* can now be integer",
        ),
        (
            build_object_schema() | {"additionalProperties": False},
            build_object_schema(b=STRING_SCHEMA) | {"additionalProperties": False},
            "data.b is new, and the old schema allows no other fields",
        ),
        (build_tree_schema(INTEGER_SCHEMA), build_tree_schema(STRING_SCHEMA), "data.leaf can now be string"),
    ],
)
def test_breaking_schema_change_is_reported(old_schema, new_schema, expected_finding):
    assert find_breaking_changes(old_schema, new_schema)[:1] == [expected_finding]


PROPERTY_NAMES = st.sampled_from("ab")
SAMPLE_VALUES = [
    None,
    True,
    0,
    1,
    1.5,
    "",
    "aa",
    [],
    [1],
    ["a"],
    {},
    {"a": 1},
    {"a": "a"},
    {"b": None},
    {"a": 1, "b": "a"},
]
SCHEMAS = st.recursive(
    st.sampled_from(
        [
            {},
            STRING_SCHEMA,
            INTEGER_SCHEMA,
            {"type": ["number", "null"]},
            {"enum": [1, "aa"]},
            {"maximum": 0},
            {"const": 1},
        ]
    ),
    lambda inner: st.fixed_dictionaries(
        {},
        optional={
            "properties": st.dictionaries(PROPERTY_NAMES, inner),
            "required": st.lists(PROPERTY_NAMES, unique=True),
            "items": inner,
            "anyOf": st.lists(inner, min_size=1, max_size=2),
            "allOf": st.lists(inner, min_size=1, max_size=2),
        },
    ),
    max_leaves=3,
)


def test_removing_a_bound_that_excluded_an_enum_value_is_breaking():
    assert find_breaking_changes({"enum": [0, 1], "maximum": 0}, {"enum": [0, 1]}) == ["data can now be 1"]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(SCHEMAS, SCHEMAS)
def test_new_data_satisfies_old_schema_if_no_breaking_change_is_reported(old_schema, new_schema):
    assert find_breaking_changes(old_schema, old_schema | {"title": "Renamed"}) == []
    if not find_breaking_changes(old_schema, new_schema):
        assert [
            value
            for value in SAMPLE_VALUES
            if find_schema_violation(old_schema, value) and not find_schema_violation(new_schema, value)
        ] == []
