"""Expected matches and rejections are those of AWS's event-ruler, unless a test states otherwise."""

import fnmatch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pombo_core.model import filters
from pombo_core.model.errors import InvalidInputError
from pombo_core.model.filters import check_pattern, matches_pattern

deterministic_settings = settings(derandomize=True, deadline=None, max_examples=200, database=None)
ABSENT = object()
NOT_EXISTS = [{"exists": False}]


def assert_matches(data_pattern, matching_values, non_matching_values):
    bodies = [{} if data is ABSENT else {"data": data} for data in matching_values + non_matching_values]
    expected = [True] * len(matching_values) + [False] * len(non_matching_values)
    assert [matches_pattern({"data": data_pattern}, body) for body in bodies] == expected


def get_error_message(data_pattern):
    with pytest.raises(InvalidInputError) as exc_info:
        check_pattern({"data": data_pattern}, ("data",))
    assert (exc_info.value.code, exc_info.value.param) == ("invalid_filter", "filter")
    return exc_info.value.message


OPERATOR_CASES = [
    (["paid", "due"], ["paid", ["x", ["due"]]], ["Paid", 1, None, {"paid": 1}, [], ABSENT]),
    ([1], [1, 1.0], [True, "1"]),
    ([True], [True], [1, "true"]),
    ([None], [None], [0, "", ABSENT]),
    ([9007199254740993], [9007199254740993], [9007199254740992]),
    (["2001:db8::1"], ["2001:DB8:0:0:0:0:0:1"], ["2001:db8::2"]),
    ([{"exactly": "2001:db8::1"}], ["2001:db8::1"], ["2001:DB8::1"]),
    ([{"prefix": "a"}], ["ab", "a"], ["ba", 5, ABSENT]),
    ([{"prefix": {"equals-ignore-case": "Ré:"}}], ["RÉ: a", "ré:"], ["re:", " ré:", 1]),
    ([{"suffix": ".pdf"}], ["a.pdf"], ["a.PDF", None]),
    ([{"suffix": {"equals-ignore-case": ".pdf"}}], ["a.PdF"], ["apdf", "a.pdf\n"]),
    ([{"equals-ignore-case": "Fuß"}], ["fuß", "FUSS"], ["fuss", "Fuße", ABSENT]),
    ([{"wildcard": "a*b*b"}], ["abb", "a\nb-b"], ["ab", "abbc", "Abb", 1]),
    ([{"wildcard": r"\**\\"}], ["*\\", "*a\\"], ["a\\", "*"]),
    ([{"wildcard": "a?[b]"}], ["a?[b]"], ["aab"]),
    ([{"numeric": [">", 0, "<=", 5]}], [5, 0.1, [9, 3]], [0, 5.1, [-1, 6], "3", True, float("inf"), ABSENT]),
    ([{"numeric": [">=", 0, "<", 5]}], [0, 4.9], [5, -0.1]),
    ([{"numeric": ["=", 2.5e1]}], [25, 25.0], [24, 26, "25"]),
    ([{"cidr": "192.0.2.9/25"}], ["192.0.2.0", ["x", "192.0.2.127"]], ["192.0.2.128", "192.0.2.256", "::1", 7]),
    ([{"cidr": "2001:db8::/32"}], ["2001:DB8:1::"], ["2001:db9::", "192.0.2.1"]),
    ([{"exists": True}], [None, "", [0]], [{"a": 1}, [], ABSENT]),
    (NOT_EXISTS, [ABSENT, {"a": 1}, []], [None, 0]),
    (["a", *NOT_EXISTS], ["a", ABSENT], ["b"]),
    ([{"anything-but": "a"}], ["b", 1, None, ["a", "b"]], ["a", ["a"], ABSENT]),
    ([{"anything-but": [1, 2]}], [3, True, "1"], [1, 2.0]),
    ([{"anything-but": {"prefix": "test"}}], ["live", 1], ["test-1", ABSENT]),
    ([{"anything-but": {"suffix": [".a", ".b"]}}], ["x.c", ["x.a", "x.c"]], ["x.a", ["x.a", "x.b"]]),
    ([{"anything-but": {"equals-ignore-case": ["a", "b"]}}], ["ab"], ["A", "b"]),
    ([{"anything-but": {"wildcard": ["*/tmp/*", "*~"]}}], ["/tmp", None], ["a/tmp/", "a~"]),
]
STRUCTURE_CASES = [
    # Fields match within one element of a list.
    ({"a": [1], "b": [2]}, [[{"a": 0}, {"a": 1, "b": 2}], [[{"a": 1, "b": 2}]]], [[{"a": 1, "b": 0}, {"b": 2}]]),
    ({"x": NOT_EXISTS}, [[{}, {"y": 1}], [], 3], [[{}, {"x": 1}]]),
    # `exists: false` checks only the element that a field with an earlier name selected.
    ({"a": [1], "x": NOT_EXISTS}, [[{"a": 1}, {"x": 1}]], [[{"a": 1, "x": 1}, {}]]),
    ({"z": [1], "x": NOT_EXISTS}, [[{"z": 1}, {"y": 1}]], [[{"z": 1}, {"x": 1}]]),
    ({"a.b": [1]}, [{"a": {"b": 1}}, {"a.b": 1}, {"a": [{"b": 1}]}], [{"a": 1}, {"b": 1}]),
    ({"a": {"b": [1], "c": [2]}}, [{"a.b": 1, "a.c": 2}, {"a": {"b": 1}, "a.c": 2}], [{"a.b": 1}]),
    ({"a": [1], "$or": [{"b": [2]}, {"c": [3]}]}, [{"a": 1, "b": 2}, {"a": 1, "b": 0, "c": 3}], [{"a": 1}, {"b": 2}]),
    ({"a": [1], "$or": [{"b": [2]}, {"c": [3]}]}, [[{"c": 0}, {"a": 1, "b": 2}]], [[{"a": 1}, {"b": 2, "c": 3}]]),
    ({"$or": [{"a": [1]}, {"b": [1], "$or": [{"c": [1]}, {"d": NOT_EXISTS}]}]}, [{"b": 1}], [{"b": 1, "d": 1}, {}]),
    # If a path occurs twice, the later condition applies.
    ({"a": [1], "$or": [{"a": [2]}, {"b": [3]}]}, [{"a": 2}, {"a": 1, "b": 3}], [{"a": 1}, {"b": 3}]),
    # Without a list of patterns, `$or` is the name of a field.
    ({"$or": {"a": [1]}}, [{"$or": {"a": 1}}], [{"a": 1}]),
    ({"$or": [{"prefix": "a"}, {"prefix": "b"}]}, [{"$or": "bc"}], [{"prefix": "a"}]),
]


@pytest.mark.parametrize(("data_pattern", "matching_values", "non_matching_values"), OPERATOR_CASES + STRUCTURE_CASES)
def test_pattern_matches_as_in_eventbridge(data_pattern, matching_values, non_matching_values):
    check_pattern({"data": data_pattern}, ("data",))
    assert_matches(data_pattern, matching_values, non_matching_values)


MALFORMED_CASES = [
    ({}, "filter.data: expected a list"),
    ({"v": "bare"}, "filter.data.v: expected a list"),
    ([], "expected a list"),
    ([[1]], "a value to match must be"),
    ([{"regex": "a"}], "no operator 'regex'"),
    ([{}], "in a separate object"),
    ([{"prefix": "a", "suffix": "b"}], "in a separate object"),
    ([{"prefix": 1}], "prefix takes"),
    ([{"suffix": {"wildcard": "a"}}], "suffix takes"),
    ([{"equals-ignore-case": ["a"]}], "equals-ignore-case takes"),
    ([{"wildcard": "a**"}], "must not contain **"),
    ([{"wildcard": r"a\b"}], "backslash"),
    ([{"anything-but": {"wildcard": ["a", "b\\"]}}], "backslash"),
    ([{"numeric": ["~", 1]}], "numeric takes"),
    ([{"numeric": [">", "1"]}], "numeric takes"),
    ([{"numeric": [">", True]}], "numeric takes"),
    ([{"numeric": [">", 10**400]}], "a double"),
    ([{"exists": 0}], "true or false"),
    ([{"cidr": "192.0.2.0"}], "a block of addresses"),
    ([{"cidr": "192.0.2.0/33"}], "a block of addresses"),
    ([{"cidr": "192.0.2.1/32"}], "as an exact value"),
    ([{"anything-but": []}], "anything-but takes"),
    ([{"anything-but": {"prefix": []}}], "anything-but takes"),
    ([{"anything-but": {"cidr": "192.0.2.0/24"}}], "anything-but takes"),
    ({"$or": [{"a": [1]}]}, "filter.data.$or: expected two or more"),
    ({"$or": [{"a": [1]}, {}]}, "two or more"),
    ({"$or": [{"a": [1]}, {"b": {"prefix": [1]}}]}, "filter.data.b.prefix: inside $or this name is reserved"),
    ({"$or": [{"a": [1]}, {"b": [1]}], "c": {"$or": [1]}}, "cannot be both"),
]


@pytest.mark.parametrize(("data_pattern", "expected_message"), MALFORMED_CASES)
def test_malformed_pattern_is_rejected_with_the_cause(data_pattern, expected_message):
    assert expected_message in get_error_message(data_pattern)


@pytest.mark.parametrize("pattern", [{"status": [1]}, {"status.a": [1]}, {"$or": [{"data": [1]}, {"status": [1]}]}])
def test_unknown_top_level_field_is_rejected(pattern):
    with pytest.raises(InvalidInputError, match=r"filter\.status: a body has only data"):
        check_pattern(pattern, ("data",))


def build_or_pattern(branch_count):
    return {"$or": [{"v": [n]} for n in range(branch_count)]}


@pytest.mark.parametrize(
    ("build_pattern", "limit", "expected_message"),
    [
        (lambda n: ["x" * n], 4083, "4,096 bytes"),
        (lambda n: {".".join("a" * n): [1]}, 99, "100 levels"),
        (lambda n: [{"prefix": "a"}] * n, 30, "30 operators"),
        (lambda n: [{"anything-but": {"wildcard": ["a*"] * n}}], 30, "30 operators"),
        (build_or_pattern, 50, "50 $or branches"),
        (
            lambda n: {"a": build_or_pattern(10), "b": build_or_pattern(10), "c": build_or_pattern(n)},
            10,
            "1,000 combinations",
        ),
    ],
)
def test_pattern_may_reach_each_limit_but_not_exceed_it(build_pattern, limit, expected_message):
    check_pattern({"data": build_pattern(limit)}, ("data",))
    assert matches_pattern({"data": build_pattern(limit)}, {"data": {}}) is False
    assert expected_message in get_error_message(build_pattern(limit + 1))


@pytest.mark.parametrize(
    ("rule", "matching_values", "non_matching_values"),
    [
        ({"numeric": ["<", 5, ">", 0]}, [1], [0, 5]),
        ({"numeric": [">", 5, "<", 1]}, [], [0, 3, 6]),
        ({"numeric": [">=", 2, "<=", 2]}, [2], [1, 3]),
        ({"numeric": [">", 3, ">", 1]}, [4], [2]),
        ({"numeric": ["=", 9007199254740993]}, [9007199254740993], [9007199254740992]),
        ({"anything-but": None}, [0, False], [None, ABSENT]),
        ({"anything-but": [True, "a", 0]}, [1, False, "b"], [True, "a", 0]),
        ({"anything-but": {"prefix": ""}}, [1], ["a"]),
    ],
)
def test_rule_that_only_the_first_release_accepted_is_rejected_on_save_but_still_evaluated(
    rule, matching_values, non_matching_values
):
    assert get_error_message([rule])
    assert_matches([rule], matching_values, non_matching_values)


def test_pattern_is_compiled_once_however_often_it_is_loaded(monkeypatch):
    compiled_patterns = []
    matcher_class = filters.Matcher
    monkeypatch.setattr(filters, "Matcher", lambda pattern: compiled_patterns.append(pattern) or matcher_class(pattern))
    assert [matches_pattern({"once": [value]}, {"once": 1}) for value in (1, 1, True, 1)] == [True, True, False, True]
    assert len(compiled_patterns) == 2


def test_wildcard_that_would_make_a_regex_backtrack_catastrophically_is_evaluated():
    assert_matches([{"wildcard": "*a" * 1000 + "*b*"}], ["a" * 250_000 + "b"], ["a" * 250_000])


@deterministic_settings
@given(st.from_regex(r"\*?([ab]\*?){0,4}", fullmatch=True), st.text("ab", max_size=6))
def test_wildcard_agrees_with_a_shell_pattern(wildcard, text):
    assert matches_pattern({"v": [{"wildcard": wildcard}]}, {"v": text}) == fnmatch.fnmatchcase(text, wildcard)


def build_document_strategy(names, scalars):
    return st.recursive(
        scalars,
        lambda children: st.lists(children, max_size=3) | st.dictionaries(st.sampled_from(names), children, max_size=2),
    )


scalars = st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from(["", "a", ">", "*", "::/8", 1.5])
json_documents = build_document_strategy(
    ["a", "a.b", "$or", "prefix", "numeric", "exists", "anything-but", "wildcard", "cidr"], scalars
)


@deterministic_settings
@given(json_documents, json_documents)
def test_any_pattern_is_rejected_or_can_evaluate_any_body(data_pattern, data):
    try:
        check_pattern({"data": data_pattern}, ("data",))
    except InvalidInputError:
        return
    assert matches_pattern({"data": data_pattern}, {"data": data}) in (True, False)


@deterministic_settings
@given(scalars, scalars)
def test_anything_but_is_the_opposite_of_exact_for_a_present_value(pattern_value, value):
    assert matches_pattern({"v": [pattern_value]}, {"v": value}) != matches_pattern(
        {"v": [{"anything-but": pattern_value}]}, {"v": value}
    )


branches = st.dictionaries(
    st.sampled_from(["a", "b", "a.a", "a.b"]), st.sampled_from([[0], [1], NOT_EXISTS, [0, *NOT_EXISTS]]), min_size=1
)


@deterministic_settings
@given(branches, branches, build_document_strategy(["a", "b"], st.integers(0, 1)))
def test_or_matches_if_and_only_if_any_branch_matches(first_branch, second_branch, data):
    body = {"data": data}
    matches_any = matches_pattern({"data": first_branch}, body) or matches_pattern({"data": second_branch}, body)
    assert matches_pattern({"data": {"$or": [first_branch, second_branch]}}, body) == matches_any
