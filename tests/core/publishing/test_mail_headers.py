import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pombo_core.publishing.ses import mail_headers

ADDRESS_A = "a@x.example"
ADDRESS_B = "b@x.example"


@pytest.mark.parametrize(
    ("header_value", "expected"),
    [
        (ADDRESS_A, [ADDRESS_A]),
        (f'"Bo" <{ADDRESS_B}>', [ADDRESS_B]),
        (f'"Lee, Bo <{ADDRESS_A}>"\r\n <{ADDRESS_B}>', [ADDRESS_B]),
        (f"{ADDRESS_A} (not <{ADDRESS_B}>)", [ADDRESS_A]),
        (f"Ana <{ADDRESS_A}>, {ADDRESS_B}", [ADDRESS_A, ADDRESS_B]),
        (f"Team: {ADDRESS_A}, {ADDRESS_B};", [ADDRESS_A, ADDRESS_B]),
        (f"RFC822; {ADDRESS_A}", [ADDRESS_A]),
        (f"Acme, Inc. [EU] <{ADDRESS_A}>", [ADDRESS_A]),
        (f"{ADDRESS_A} <{ADDRESS_B}>", [ADDRESS_B]),
        (f"=?utf-8?q?=3Ca=40x.example=3E?= <{ADDRESS_B}>", [ADDRESS_B]),
        ('"a b"@x.example', ['"a b"@x.example']),
        ("bö@ä.example", ["bö@ä.example"]),
        ("a..b@x.example.", ["a..b@x.example."]),
        ("undisclosed-recipients:;", []),
        ("<>", []),
        ("", []),
    ],
)
def test_addresses_are_parsed_without_display_names_and_comments(header_value, expected):
    assert mail_headers.parse_addresses(header_value) == expected


@pytest.mark.parametrize("separator", ["", ",", ", ", "\r\n\t", " (see (also) <c@x>) ", ' "Bo <c@x>" wrote '])
def test_message_ids_are_split_at_any_separator(separator):
    assert mail_headers.parse_message_ids(f"<{ADDRESS_A}>{separator}<{ADDRESS_B}>") == [
        f"<{ADDRESS_A}>",
        f"<{ADDRESS_B}>",
    ]


@pytest.mark.parametrize(
    ("header_value", "expected"),
    [
        ("<a@x.\r\n example>", [f"<{ADDRESS_A}>"]),
        ("<a:1,2@b@[192.0.2.1]>", ["<a:1,2@b@[192.0.2.1]>"]),
        (f"{ADDRESS_A}, {ADDRESS_B}", [ADDRESS_A, ADDRESS_B]),
        ("12345", ["12345"]),
        ("Your message of Monday", []),
        ("<>", []),
    ],
)
def test_malformed_message_ids_are_preserved(header_value, expected):
    assert mail_headers.parse_message_ids(header_value) == expected


def test_decoded_display_name_is_not_parsed_as_an_address():
    assert (
        mail_headers.decode_mailbox(f"=?utf-8?q?=3Ca=40x.example=3E?= <{ADDRESS_B}>")
        == f'"<{ADDRESS_A}>" <{ADDRESS_B}>'
    )


def test_text_is_unfolded_and_decoded():
    assert mail_headers.decode_text("=?iso-8859-1?q?Ol=E1?=\r\n =?utf-8?b?IQ==?= a\r\n b =?") == "Olá! a b =?"


FRAGMENTS = [
    *'<>()"\\@,;:.[] a\n',
    ADDRESS_A,
    "(" * 1500,
    "=?utf-8?q?=FF?=",
    "=?utf-7?q?+2D0-?=",
    "=?x?b?/w?=",
    "=?utf-8?q?=0A?=",
]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join), st.sampled_from(["", f" <{ADDRESS_B}>"]))
def test_arbitrary_header_input_yields_text_that_is_encodable_as_utf8(prefix, suffix):
    header_value = prefix + suffix
    results = [mail_headers.decode_text(header_value), mail_headers.decode_mailbox(header_value)]
    results += mail_headers.parse_addresses(header_value) + mail_headers.parse_message_ids(header_value)
    assert [result.encode(errors="replace").decode() for result in results] == results
