"""Tests `pombo publish` with a file or standard input."""

import io
import json
import os
import re
import threading
import time
from collections import Counter

import httpx
import pytest

import pombo
from pombo_cli import event_lines


def format_line(data, event_type="email.sent"):
    return f'{{"type": "{event_type}", "data": {data}}}'


def count_published_data(client):
    return Counter(bytes(event.data).decode() for event in client.events.list())


@pytest.fixture
def write_events_file(tmp_path):
    def write(*lines):
        path = tmp_path / "events.jsonl"
        path.write_bytes("\n".join(lines).encode(errors="surrogateescape"))
        return path

    return write


def test_data_is_published_byte_for_byte_regardless_of_how_file_was_saved(cli, admin_client, write_events_file):
    data = '{"z":9007199254740993, "a":1.10,"c":1e400,"t":"ação\u2028\x85"}'
    result = cli(
        "publish", write_events_file("\ufeff" + format_line(data) + "\r", "", " \t\r", f"  {format_line(2)} \r", "")
    )
    assert result.stdout == "2 accepted, 0 rejected.\n"
    assert count_published_data(admin_client) == {data: 1, "2": 1}


def test_each_rejected_line_is_reported_and_rest_are_published(cli, admin_client, write_events_file):
    errors_by_line = {
        format_line("{1}"): "malformed",
        format_line(1, "email.misspelt"): "email.misspelt",
        format_line('"\udce9"'): "UTF-8",
        '{"type": "email.sent"}': "`data`",
        '{"type": "email.sent", "data": 1, "worksapce": "a"}': "worksapce",
        '{"type": "email.sent", "data": 1, "workspace": "absent"}': "workspace",
        format_line("[" * 101 + "]" * 101): "100 deep",
        format_line("[" * 50_000): "100 deep",
        format_line(f'"{"x" * 262_144}"'): "256 KiB",
        format_line(f'"{"x" * 1_000_000}"'): "256 KiB",
    }
    result = cli("publish", write_events_file(format_line(1), *errors_by_line, format_line(2)), exit_code=1)
    for line_number, (error_line, expected_message) in enumerate(
        zip(result.stderr.splitlines(), errors_by_line.values(), strict=False), 2
    ):
        assert error_line.startswith(f"line {line_number}: ")
        assert expected_message in error_line
    assert result.stdout == f"2 accepted, {len(errors_by_line)} rejected.\n"
    assert count_published_data(admin_client) == {"1": 1, "2": 1}


def test_rerun_after_correcting_and_reordering_lines_publishes_only_new_events(cli, admin_client, write_events_file):
    cli(
        "publish",
        write_events_file(format_line(1), format_line(1, "email.misspelt"), format_line(1), format_line(2)),
        exit_code=1,
    )
    assert count_published_data(admin_client) == {"1": 2, "2": 1}
    for _ in range(2):
        cli(
            "publish", write_events_file(format_line(3), format_line(2), format_line(1), format_line(1), format_line(1))
        )
        assert count_published_data(admin_client) == {"1": 3, "2": 1, "3": 1}


def test_reformatted_file_is_not_published_again(cli, admin_client, write_events_file):
    data = '{"b": 1.10, "a": "ç"}'
    cli("publish", write_events_file(format_line(data)))
    assert (
        cli("publish", write_events_file(format_line(r'{"a":"\u00e7","b":1.1}'))).stdout
        == "0 accepted, 1 already published, 0 rejected.\n"
    )
    assert count_published_data(admin_client) == {data: 1}


def test_summary_and_json_distinguish_duplicates_from_new_events(cli, admin_client, write_events_file):
    cli("publish", write_events_file(format_line(1)))
    assert (
        cli("publish", write_events_file(format_line(1), format_line(2))).stdout
        == "1 accepted, 1 already published, 0 rejected.\n"
    )
    outcomes = map(
        json.loads, cli("publish", write_events_file(format_line(2), format_line(3)), "--json").stdout.splitlines()
    )
    assert [outcome.get("repeated") for outcome in outcomes] == [True, None]


def test_identical_line_is_new_event_in_each_pipe_and_each_file(cli, admin_client, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    for name in ("monday", "tuesday"):
        (tmp_path / name).write_text(format_line(1))
        threading.Thread(target=pipe.write_text, args=[format_line(1)]).start()
        for source in (pipe, "-", tmp_path / name):
            assert cli("publish", source, input=format_line(1)).stdout == "1 accepted, 0 rejected.\n"
    assert count_published_data(admin_client) == {"1": 6}


def test_file_identity_is_independent_of_path_used(cli, admin_client, write_events_file, monkeypatch):
    path = write_events_file(format_line(1))
    monkeypatch.chdir(path.parent)
    os.symlink(path, "link")
    for path_variant in (path, path.name, "link"):
        cli("publish", path_variant)
    assert count_published_data(admin_client) == {"1": 1}


def test_piped_input_prints_idempotency_key_for_rerun(cli, admin_client, write_events_file):
    stderr = cli("publish", "-", input=f"{format_line(1)}\nnonsense", exit_code=1).stderr
    key_option = re.search(r"(--idempotency-key) (\w+)", stderr).groups()
    cli("publish", "-", *key_option, input=f"{format_line(1)}\n{format_line(2)}")
    cli("publish", write_events_file(format_line(1), format_line(2)), *key_option)
    assert count_published_data(admin_client) == {"1": 1, "2": 1}


def test_line_idempotency_key_reused_with_different_data_is_rejected(cli, admin_client, write_events_file):
    lines = (f'{{"type": "email.sent", "data": {data}, "idempotency_key": "mine"}}' for data in (1, 2))
    assert "line 2: This idempotency key" in cli("publish", write_events_file(*lines), exit_code=1).stderr


def test_new_idempotency_key_republishes_file_except_lines_with_own_key(cli, admin_client, write_events_file):
    path = write_events_file(format_line(1), '{"type": "email.sent", "data": 2, "idempotency_key": "mine"}')
    cli("publish", path)
    cli("publish", path, "--idempotency-key", "tuesday")
    assert count_published_data(admin_client) == {"1": 2, "2": 1}


def test_stdin_is_read_and_json_output_has_one_object_per_line(cli, admin_client):
    result = cli("publish", "-", "--json", input=f"{format_line(1)}\n\nnonsense\n", exit_code=1)
    first_outcome, second_outcome = map(json.loads, result.stdout.splitlines())
    assert first_outcome == {"line": 1, "id": next(admin_client.events.list()).id}
    assert (second_outcome["line"], "id" in second_outcome) == (3, False)


def test_type_without_data_is_not_published_as_an_empty_event(cli, admin_client):
    assert "TYPE DATA" in cli("publish", "email.sent", exit_code=2).stderr


def test_invalid_api_key_aborts_immediately(cli, admin_client, write_events_file, monkeypatch):
    monkeypatch.setenv("POMBO_KEY", "wrong")
    assert "safe to run it again" in cli("publish", write_events_file(format_line(1)), exit_code=3).stderr


def test_requests_respect_limits_and_file_is_read_incrementally():
    file = io.StringIO("\n".join([format_line(1)] * 250 + [format_line(f'"{"é" * 130_000}"')] * 25))
    requests = []

    def handle_request(request):
        count = len(json.loads(request.content)["events"])
        requests.append((count, len(request.content), file.tell()))
        return httpx.Response(202, json={"object": "batch", "data": [{"id": "evt_1"}] * count})

    client = pombo.Client("https://pombo.test", "key", "acme", transport=httpx.MockTransport(handle_request))
    outcomes = [outcome for batch in event_lines.publish_lines(client, file, "") for outcome in batch]
    counts, sizes, positions = zip(*requests, strict=True)
    assert [outcome.line for outcome in outcomes] == list(range(1, 276))
    assert counts == (100, 100, 59, 9, 7)
    assert max(sizes) <= 2_500_000
    assert positions[0] < 10_000


def test_deliver_at_accepts_unix_seconds_as_in_api(cli, admin_client):
    deliver_at = int(time.time()) + 3600
    line = json.dumps({"type": "email.sent", "data": {}, "deliver_at": deliver_at})
    assert admin_client.events.get(cli.run_json("publish", "-", input=line)["id"]).deliver_at.timestamp() == deliver_at
