import json

import pytest

from pombo_local.log import LogPrinter

ATTEMPT_LOG_ENTRY = {
    "level": "INFO",
    "message": "attempt",
    "workspace": "acme",
    "endpoint_id": "wh_1",
    "event_id": "evt_1",
    "event_type": "email.sent",
    "attempt": 2,
    "status": "failed",
}


def test_attempt_is_printed_on_one_line_regardless_of_error_text(capsys):
    entry = ATTEMPT_LOG_ENTRY | {"error": "reset\n\x1b[2J", "next_attempt_at": "2030-01-01T00:00:07Z"}
    LogPrinter().print_line("dispatcher", json.dumps(entry))
    [line] = capsys.readouterr().out.splitlines()
    assert r"email.sent evt_1 -> acme wh_1  attempt 2  reset\n\x1b[2J  next at" in line


def test_routine_lines_are_hidden(capsys):
    LogPrinter().print_line("api", json.dumps({"level": "INFO", "message": "published"}))
    assert capsys.readouterr() == ("", "")


def test_error_is_shown_with_its_details_and_traceback(capsys):
    entry = {"level": "ERROR", "message": "fault", "request_id": "r1", "trace": "Traceback\nKeyError"}
    LogPrinter(show_attempts=False).print_line("api", json.dumps(entry))
    first_line, *traceback_lines = capsys.readouterr().err.splitlines()
    assert first_line.endswith("api: fault request_id=r1")
    assert [line.strip() for line in traceback_lines] == ["Traceback", "KeyError"]


@pytest.mark.parametrize("line", ["a stray print", "[1]", '{"message":"attempt"}'])
def test_unparsable_line_is_printed_unchanged(capsys, line):
    LogPrinter().print_line("worker", line)
    assert capsys.readouterr().err == f"worker: {line}\n"


def test_unsent_attempt_is_printed_with_reason(capsys):
    LogPrinter().print_line("dispatcher", json.dumps(ATTEMPT_LOG_ENTRY | {"error": "endpoint_disabled"}))
    assert capsys.readouterr().out.endswith("attempt 2  endpoint_disabled\n")
