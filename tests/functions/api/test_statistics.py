"""The statistics match the attempt log, however the stream delivers its records."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest

from pombo_core.aws.rows import build_put
from pombo_core.history import statistics
from pombo_core.history.counts import HOUR, MINUTE, Counts, floor_time
from pombo_core.history.rollup_store import build_rollup_range
from pombo_core.model.ids import get_id_lower_bound
from tests.support.statistics import assert_counts, get_outcome, list_rollup_rows, seed_attempts, use_small_rollups

URL = "https://hooks.example.com/"


@pytest.fixture
def small_rollups(monkeypatch):
    use_small_rollups(monkeypatch)


def get_stats(deployment, **query):
    return deployment.owner.get("/webhooks/stats", **query).expect_success()


def process_stream_batches(deployment, *batches):
    """Processes stream records, and runs the jobs that they enqueue."""
    for records in batches:
        deployment.functions["tally"]({"Records": records}, None)
    for _ in range(2):
        deployment.advance_and_run(200)


def backdate_records(records):
    """Sets each record's creation time to the time under which its row is logged."""
    for record in records:
        record["dynamodb"]["ApproximateCreationDateTime"] = (
            int(record["dynamodb"]["Keys"]["sk"]["S"][4:17], 16) // 10**6
        )
    return records


def test_statistics_agree_with_the_log_for_any_window_and_zone(deployment, small_rollups):
    rng = Random(2)
    attempts = [
        seeded_attempt
        for _ in range(2)
        for seeded_attempt in seed_attempts(deployment, deployment.create_endpoint(URL), 70, 100, rng)
    ]
    process_stream_batches(deployment, backdate_records(deployment.take_stream_records("attempts")))
    assert list_rollup_rows(deployment, 2)

    for grain, zone, zone_query in [
        ("minute", "UTC", {}),
        ("hour", "Asia/Kolkata", {"offset_minutes": 330}),
        ("day", "America/Sao_Paulo", {"offset_minutes": -180}),
        ("day", "Asia/Kathmandu", {"time_zone": "Asia/Katmandu"}),
        ("hour", "America/St_Johns", {"time_zone": " america/st johns "}),
    ] * 2:
        since, until = sorted(attempt.logged_at for attempt in rng.sample(attempts, 2))
        window_attempts = [attempt for attempt in attempts if since <= attempt.logged_at < until]
        response = get_stats(deployment, since=since, until=until, grain=grain, **zone_query)
        assert_counts(response, window_attempts)

        def to_local_bucket(at, grain=grain, zone=zone):
            return at.astimezone(ZoneInfo(zone)).isoformat()[: {"minute": 16, "hour": 13, "day": 10}[grain]]

        for name in ("delivered", "failed", "not_sent"):
            bucket_counts = {
                to_local_bucket(datetime.fromisoformat(bucket["bucket"])): bucket[name]
                for bucket in response["buckets"]
                if bucket[name]
            }
            assert bucket_counts == Counter(
                to_local_bucket(logged_attempt.logged_at)
                for logged_attempt in window_attempts
                if get_outcome(logged_attempt) == name
            )


def test_zone_that_is_unknown_or_comes_with_an_offset_is_rejected(deployment):
    for query in ({"time_zone": "Mars/Olympus"}, {"time_zone": "UTC", "offset_minutes": 60}):
        response = deployment.owner.get("/webhooks/stats", **query)
        assert (response.status, response.error["param"]) == (422, "time_zone")


def test_attempt_is_counted_immediately_and_a_low_volume_endpoint_writes_no_rollup(deployment, receiver):
    endpoint, idle_endpoint = (
        deployment.create_endpoint(receiver),
        deployment.create_endpoint(URL, event_types=["domain.*"]),
    )
    deployment.publish_event()
    deployment.process_batch("first", deployment.receive_batch("first"))
    for _ in range(2):
        assert [
            get_stats(deployment, endpoint_ids=queried_endpoint["id"])["totals"]["attempts"]
            for queried_endpoint in (endpoint, idle_endpoint)
        ] == [1, 0]
        deployment.advance_and_run(200)
    assert not [row for row in deployment.scan_rows("attempts") if row["pk"]["S"].endswith("#tallies")]


def test_records_that_are_repeated_regrouped_and_reordered_count_once(deployment, small_rollups):
    rng, endpoint, attempts, records = Random(3), deployment.create_endpoint(URL), [], []
    for _ in range(3):
        attempts += seed_attempts(deployment, endpoint, 20, 0.01, rng)
        records += deployment.take_stream_records("attempts")
        process_stream_batches(deployment, *(rng.sample(records, rng.randint(1, len(records))) for _ in range(3)))
        assert_counts(get_stats(deployment), attempts)
    assert list_rollup_rows(deployment, 1)


def test_row_written_after_its_period_was_rolled_up_is_counted(deployment, small_rollups):
    rng, endpoint = Random(4), deployment.create_endpoint(URL)
    attempts = seed_attempts(deployment, endpoint, 90, 5, rng)
    process_stream_batches(deployment, backdate_records(deployment.take_stream_records("attempts")))
    attempts += seed_attempts(deployment, endpoint, 8, 5, rng)
    records = deployment.take_stream_records("attempts")
    process_stream_batches(deployment, records, records[2:])
    assert_counts(get_stats(deployment), attempts)


def test_long_log_is_read_from_its_rollups(deployment, small_rollups, monkeypatch):
    monkeypatch.setattr("pombo_core.history.rollups.MAX_ROLLUPS_PER_JOB", 7)
    attempts = seed_attempts(deployment, deployment.create_endpoint(URL), 150, 3, Random(5))
    process_stream_batches(deployment, backdate_records(deployment.take_stream_records("attempts"))[:1])
    read_items = []
    deployment.containers["api"].aws_clients.get_client("dynamodb").meta.events.register(
        "after-call.dynamodb.Query", lambda parsed, **_: read_items.extend(parsed["Items"])
    )
    assert_counts(get_stats(deployment), attempts)
    assert len(read_items) < 30


def test_counting_continues_after_older_rollups_have_expired(make_deployment, small_rollups):
    deployment, rng = make_deployment(retention_days=1), Random(6)
    endpoint = deployment.create_endpoint(URL)
    attempts = seed_attempts(deployment, endpoint, 40, 20, rng)
    process_stream_batches(deployment, backdate_records(deployment.take_stream_records("attempts")))
    deployment.advance_clock(12 * 3600)
    expired_rows = [
        row for row in deployment.scan_rows("attempts") if int(row["ttl"]["N"]) < datetime.now(UTC).timestamp()
    ]
    for row in rng.sample(expired_rows, len(expired_rows) // 2):
        deployment.dynamodb.delete_item(TableName="pombo-attempts", Key={"pk": row["pk"], "sk": row["sk"]})
    attempts += seed_attempts(deployment, endpoint, 30, 10, rng)
    process_stream_batches(deployment, backdate_records(deployment.take_stream_records("attempts")))
    earliest = datetime.now(UTC) - timedelta(days=1)
    assert_counts(get_stats(deployment), [attempt for attempt in attempts if attempt.logged_at > earliest])


def write_legacy_counters(deployment, attempts):
    task = attempts[0].task
    for step, name in ((MINUTE, "minute"), (HOUR, "hour")):
        for start in {floor_time(attempt.logged_at, step) for attempt in attempts}:
            counts = Counts.from_attempts(
                attempt for attempt in attempts if floor_time(attempt.logged_at, step) == start
            )
            fields = {field: getattr(counts, field) for field in ("delivered", "failed", "types", "codes", "durations")}
            key = build_rollup_range(task.workspace_uid, task.endpoint_id).build_key(get_id_lower_bound(name, start))
            deployment.containers["api"].database.write(
                build_put(key, json.dumps({"tally": fields, "batches": ["0a"]}), version=1)
            )


def test_legacy_counters_are_used_only_until_the_log_is_rolled_up(deployment, small_rollups, monkeypatch):
    monkeypatch.setattr(statistics, "MAX_ATTEMPTS_READ", 10)
    monkeypatch.setattr(statistics, "MIN_READ_LIMIT_PER_ENDPOINT", 10)
    attempts = seed_attempts(deployment, deployment.create_endpoint(URL), 40, 3, Random(7))
    write_legacy_counters(deployment, attempts)
    legacy_records = backdate_records(deployment.take_stream_records("attempts"))
    deployment.advance_clock(600)

    assert get_stats(deployment)["totals"]["delivered"] == sum(attempt.status == "delivered" for attempt in attempts)
    deployment.run_pending()
    assert_counts(get_stats(deployment), attempts)
    process_stream_batches(deployment, legacy_records)
    assert_counts(get_stats(deployment), attempts)


def test_many_distinct_types_keep_counts_bounded_and_the_total_correct():
    counts = Counts(types={f"order.{n}": 1 for n in range(5000)}).truncate_types()
    assert (len(counts.types), sum(counts.types.values())) == (200, 5000)
