"""Masking of the `auth` and `headers` values that a receiver echoes in its response."""

import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pombo_core.model.endpoint import Keyring
from pombo_core.model.headers import mask_outcome_secrets
from pombo_core.model.retry import MAX_LOCATION_LENGTH, AttemptOutcome

TOKEN = "c2VjcmV0+dG9rZW4"
BEARER_KEYRING = Keyring("", auth={"type": "bearer", "token": TOKEN})


def escape_each_character(escape):
    return lambda text: "".join(c if c.isascii() and c.isalnum() else escape(c) for c in text)


def escape_utf16(character):
    units = character.encode("utf-16-be").hex(" ", 2).upper().split()
    return "".join(f"\\u{unit}" for unit in units)


ESCAPES = [
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1].replace("/", "\\/"),
    escape_each_character(escape_utf16),
    lambda text: repr(text.encode())[2:-1],
    quote,
    quote_plus,
    html.escape,
    escape_each_character(lambda c: f"&#{ord(c)};"),
    escape_each_character(lambda c: f"&#x{ord(c):X};"),
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("aZ09+/=&<>'\"\\%;#é😀", min_size=4, max_size=30), st.lists(st.sampled_from(ESCAPES), max_size=3))
def test_password_is_masked_under_any_combination_of_common_escapes(password_infix, escapes):
    escaped_value = password = f"p{password_infix}w"
    for escape in escapes:
        escaped_value = escape(escaped_value)
    keyring = Keyring("", auth={"type": "basic", "username": "ana", "password": password})
    outcome = AttemptOutcome(401, body=f"%20&lt;\\n bad {escaped_value}, \\u00e9".encode())
    assert mask_outcome_secrets(outcome, keyring).body == b"%20&lt;\\n bad ********, \\u00e9"


@pytest.mark.parametrize(
    ("value", "escaped_value"),
    [
        (f"Bearer {TOKEN}", rb"c2VjcmV0\u002BdG9rZW4"),
        (f"Bearer {TOKEN}", b"Bearer+c2VjcmV0%2bdG9rZW4"),
        (f"Bearer {TOKEN}", b"c2VjcmV0&plus;dG9rZW4"),
        (f"Bearer {TOKEN}", b"c2VjcmV0 dG9rZW4"),
        ('T0P/SE"CRET', rb"T0P\/SE\"CRET"),
        ("T0P" * 1000, b"T0P" * 200),
    ],
    ids=["JSON", "form", "named entity", "decoded as a form", "slash and quote", "prefix only"],
)
def test_value_is_masked_however_it_is_escaped(value, escaped_value):
    outcome = mask_outcome_secrets(
        AttemptOutcome(401, body=b"bad %b." % escaped_value), Keyring("", headers={"Authorization": value})
    )
    assert outcome.body == b"bad ********."


@pytest.mark.parametrize("length", range(6, 21))
def test_secret_is_masked_wherever_the_response_was_truncated(length):
    outcome = AttemptOutcome(401, body=b"bad " + rb"c2VjcmV0\u002BdG9rZW4"[:length], is_truncated=True)
    assert mask_outcome_secrets(outcome, BEARER_KEYRING).body == b"bad ********"


def test_response_without_a_secret_is_unchanged():
    outcome = AttemptOutcome(500, body=b"\xff \\ud83d\\u0041 \\x &nothing; &#9999999; %zz %41 c2VjcmV0")
    assert mask_outcome_secrets(outcome, BEARER_KEYRING) == outcome


def test_location_is_masked_like_the_body():
    padding = "/" * (MAX_LOCATION_LENGTH - 12)
    assert (
        mask_outcome_secrets(
            AttemptOutcome(302, redirect_location=f"/?t={quote(TOKEN)}&a"), BEARER_KEYRING
        ).redirect_location
        == "/?t=********&a"
    )
    assert (
        mask_outcome_secrets(
            AttemptOutcome(302, redirect_location=padding + TOKEN[:12]), BEARER_KEYRING
        ).redirect_location
        == padding + "********"
    )
