import json

from hypothesis import given, settings
from hypothesis import strategies as st

from pombo_cli import terminal

UNSAFE_TEXT = "\x1b[2J\x9b1m\r\nforged\u202e[bold]ação 😀[/]"
ESCAPED_TEXT = r"\x1b[2J\x9b1m\r\nforged\u202e[bold]ação 😀[/]"


def test_user_text_is_printed_literally_on_one_line(capsys):
    terminal.print_stdout(UNSAFE_TEXT)
    terminal.print_fields({"a": terminal.ColouredText(UNSAFE_TEXT, "red"), "absent": None})
    terminal.print_table(["b"], [[[UNSAFE_TEXT]]])
    terminal.print_stderr(UNSAFE_TEXT)
    output = capsys.readouterr()
    assert output.out.splitlines() == [ESCAPED_TEXT, f"a  {ESCAPED_TEXT}", "B", ESCAPED_TEXT]
    assert output.err == ESCAPED_TEXT + "\n"


def test_pretty_printed_json_is_terminal_safe_and_equivalent(capsys):
    terminal.print_indented_json(json.dumps({"t": UNSAFE_TEXT}, ensure_ascii=False).encode())
    output = capsys.readouterr().out
    assert json.loads(output) == {"t": UNSAFE_TEXT}
    assert not set(output) & set("\x1b\x9b\r\u202e")


def test_columns_align_with_wide_characters(capsys):
    terminal.print_table(["name", "n"], [["日本語", 1], ["abc", None]])
    assert capsys.readouterr().out.splitlines() == ["NAME    N", "日本語  1", "abc     -"]


@settings(derandomize=True)
@given(st.text(st.characters(exclude_categories=())))
def test_any_text_becomes_one_line_that_can_be_encoded(text):
    escaped_text = terminal.escape_text(text)
    assert len(escaped_text.splitlines()) <= 1
    assert b"\x1b" not in escaped_text.encode()
