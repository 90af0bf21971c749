import pytest

from pombo_cli.monthly_bill import MonthlyUsage, estimate_line_items

BASE_ARGUMENTS = ("estimate", "--events", "1m", "--endpoints", "2000")


def test_each_endpoint_costs_a_secret_unless_keyrings_are_sealed(cli):
    default_estimate, sealed_estimate = (
        cli.run_json(*BASE_ARGUMENTS),
        cli.run_json(*BASE_ARGUMENTS, "--key-store", "Sealed"),
    )
    assert (default_estimate["lines"]["endpoints' secrets"], default_estimate["lines"]["HTTP API"]) == (800, 1)
    assert sealed_estimate["lines"]["endpoints' secrets"] == sealed_estimate["lines"]["reads of secrets"] == 0
    assert default_estimate["total"] == pytest.approx(sum(default_estimate["lines"].values()), abs=0.1)


@pytest.mark.parametrize("event_count", ["1000000", "1,000,000", "1_000_000", " 1M ", "1000k", "1 million"])
def test_human_readable_numbers_are_parsed(cli, event_count):
    assert cli.run_json("estimate", "--events", event_count, "--endpoints", "2k") == cli.run_json(*BASE_ARGUMENTS)


@pytest.mark.parametrize(
    "invalid_options",
    [
        ("--events", "1,5m"),
        ("--events", "-1"),
        ("--events", "nan"),
        ("--size", "4"),
        ("--size", "300KB"),
        ("--receiver", "200"),
        ("--failing", "0.5"),
        ("--failing", "101%"),
        ("--endpoints", "0"),
    ],
)
def test_ambiguous_or_invalid_amount_is_rejected(cli, invalid_options):
    cli(*BASE_ARGUMENTS, *invalid_options, exit_code=2)


@pytest.mark.parametrize(
    "increased_usage",
    [
        {"event_count": 2_000_000},
        {"fan_out": 3},
        {"payload_bytes": 100_000},
        {"receiver_seconds": 2},
        {"failure_rate": 0.01},
    ],
)
def test_cost_increases_with_workload(increased_usage):
    usage = MonthlyUsage(1_000_000, 2000)
    assert (
        sum(estimate_line_items(usage._replace(**increased_usage)).values())
        > sum(estimate_line_items(usage).values()) + 1
    )
