from datetime import UTC, datetime

import pytest

from pombo_core.health.transitions import find_disable_reason
from pombo_core.model.attempt import Task, build_attempt_record
from pombo_core.model.endpoint import Health
from pombo_core.model.ids import generate_id
from pombo_core.model.retry import AttemptOutcome, get_next_attempt_time
from pombo_core.settings_file import parse_settings

NOW = datetime(2027, 3, 1, 12, tzinfo=UTC)


def get_retry_delay(outcome, attempt_number=1, jitter=0.0, **config):
    retry_at = get_next_attempt_time(parse_settings(config), attempt_number, outcome, NOW, jitter)
    return retry_at and (retry_at - NOW).total_seconds()


@pytest.mark.parametrize(
    ("profile", "delays", "timeout"),
    [
        ("standard", [60, 300, 1500, 7200], 5),
        ("openemail", [60, 300, 1500, 7200], 5),
        ("kobana", [60, 300, 1800, 7200, 21600, 86400], 10),
    ],
)
def test_profile_defines_its_retry_delays_and_timeout(profile, delays, timeout):
    assert [get_retry_delay(AttemptOutcome(500), n, profile=profile) for n in range(1, len(delays) + 2)] == [
        *delays,
        None,
    ]
    assert parse_settings({"profile": profile}).timeout_seconds == timeout


@pytest.mark.parametrize(
    ("profile", "retried_codes"),
    [
        ("standard", {None, 408, 425, 429, 500, 503, 599}),
        ("openemail", {None, 408, 425, 429, 500, 503, 599}),
        ("kobana", {None, 301, 400, 401, 404, 408, 410, 425, 429, 500, 503, 599}),
    ],
)
def test_profile_defines_which_status_codes_are_retried(profile, retried_codes):
    codes = [None, 200, 204, 299, 301, 400, 401, 404, 408, 410, 425, 429, 500, 503, 599]
    assert {code for code in codes if get_retry_delay(AttemptOutcome(code), profile=profile)} == retried_codes


@pytest.mark.parametrize(("profile", "should_disable"), [("standard", True), ("openemail", True), ("kobana", False)])
def test_status_410_disables_immediately_except_under_kobana(profile, should_disable):
    task = Task.for_first_attempt("ws", "wh", generate_id("evt", NOW), "email.sent")
    settings = parse_settings({"profile": profile})
    attempt = build_attempt_record(settings, task, "https://a.example", AttemptOutcome(410), NOW, NOW, 0)
    assert bool(find_disable_reason(settings, Health(), [attempt])) == should_disable


def test_jitter_adds_at_most_ten_percent():
    assert [get_retry_delay(AttemptOutcome(500), jitter=jitter) for jitter in (0, 0.5, 1)] == [60, 63, 66]


@pytest.mark.parametrize(
    ("retry_after", "expected_delay"),
    [
        ("120", 120),
        (" 120 ", 120),
        ("5", 60),
        ("999999", 7200),
        ("9" * 5000, 7200),
        ("Mon, 01 Mar 2027 12:10:00 GMT", 600),
        ("Monday, 01-Mar-27 12:10:00 GMT", 600),
        ("Mon Mar  1 12:10:00 2027", 600),
        ("Mon, 01 Mar 2020 12:10:00 GMT", 60),
        ("-5", 60),
        ("nan", 60),
        ("²", 60),
        ("soon", 60),
    ],
    ids=lambda value: str(value)[:20],
)
def test_retry_after_extends_a_delay_up_to_two_hours_and_never_shortens_it(retry_after, expected_delay):
    assert get_retry_delay(AttemptOutcome(429, retry_after=retry_after)) == expected_delay
