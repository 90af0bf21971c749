"""Validation errors quote the rejected value, within a length limit, unless it can contain a secret."""

from functools import partial

import pytest

from pombo.catalogue.email import EMAIL_CATALOGUE
from pombo_core.model.errors import MAX_QUOTED_LENGTH, InvalidInputError
from pombo_core.model.ids import check_operator_id
from pombo_core.model.labels import validate_channels, validate_reference
from pombo_core.model.type_filter import list_type_variants
from pombo_core.model.urls import parse_url


def get_error_message(validate, value):
    with pytest.raises(InvalidInputError) as exc_info:
        validate(value)
    return exc_info.value.message


@pytest.mark.parametrize(
    ("validate", "value", "expected_text"),
    [
        (validate_channels, ["eu", "a,b"], "channels: 'a,b' is not valid"),
        (validate_channels, [str(index) for index in range(11)], "there are 11 channels; the limit is 10"),
        (validate_reference, "a\nb", r"The reference 'a\nb' must"),
        (partial(check_operator_id, param="id"), "Acme Ltd", "'Acme Ltd' is not a valid id"),
        (partial(list_type_variants, EMAIL_CATALOGUE), ["email.sent", "a b"], "`event_type` ('a b')"),
        (parse_url, "https://a..example/", "host ('a..example')"),
    ],
)
def test_message_quotes_the_rejected_value(validate, value, expected_text):
    assert expected_text in get_error_message(validate, value)


def test_long_value_is_truncated():
    message = get_error_message(validate_reference, "x" * 10_000)
    assert "'" + "x" * (MAX_QUOTED_LENGTH - 1) + "…" in message


@pytest.mark.parametrize(
    "url",
    [
        "https://a..example/MARKER?key=MARKER",
        "https://user:MARKER@example.com/",
        "https://user:MARKER/rest@example.com/",
        "https://example.com/MARKER MARKER",
    ],
)
def test_url_error_omits_credentials_path_and_query(url):
    assert "MARKER" not in get_error_message(parse_url, url)
