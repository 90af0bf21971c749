"""Tests that the chart, the filters and the Time column all use the browser's time zone."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.functions.console.harness import get_button, get_by_label, open_endpoint


def to_local_time(timestamp):
    return datetime.fromisoformat(timestamp).astimezone(ZoneInfo("Asia/Kolkata"))


def test_time_column_shows_the_time_by_which_the_log_is_filtered(page, workspace):
    endpoint = workspace.add_endpoint("slow", rate_limit=0.5)
    workspace.publish_batch(3)
    times = [attempt["created_at"] for attempt in workspace.wait_for_attempts(3)]
    assert to_local_time(times[0]) - to_local_time(times[2]) > timedelta(seconds=2)
    open_endpoint(page, workspace, endpoint)
    expect(page.locator("tbody time")).to_have_count(3)
    assert page.locator("tbody time").evaluate_all("(all) => all.map((time) => time.dateTime)") == times

    latest_time = to_local_time(times[0])
    get_by_label(page, "From date").fill(f"{latest_time:%Y-%m-%d}")
    get_by_label(page, "From time").fill(f"{latest_time:%H:%M}")
    expect(page.locator("tbody tr")).to_have_count(
        sum(to_local_time(time).minute == latest_time.minute for time in times)
    )


def test_date_without_time_covers_whole_day(page, workspace):
    endpoint = workspace.add_endpoint("hook")
    workspace.publish("email.sent")
    day = to_local_time(workspace.wait_for_attempts(1)[0]["created_at"]).date()
    open_endpoint(page, workspace, endpoint)
    for bound_label, other_day in [("Until", day - timedelta(days=1)), ("From", day + timedelta(days=1))]:
        get_by_label(page, f"{bound_label} date").fill(str(other_day))
        expect(page.get_by_text("Nothing matches")).to_be_visible()
        get_by_label(page, f"{bound_label} date").fill(str(day))
        expect(page.locator("tbody tr")).to_have_count(1)
        get_by_label(page, f"{bound_label} date").clear()


def test_invalid_period_shows_error_message(page, workspace):
    open_endpoint(page, workspace, workspace.add_endpoint("hook"))
    get_by_label(page, "From time").fill("05:30")
    expect(page.get_by_role("alert")).to_contain_text("From: enter a whole date.")
    get_by_label(page, "From date").fill("2020-01-02")
    get_by_label(page, "Until date").fill("2020-01-01")
    expect(page.get_by_role("alert")).to_contain_text("The end of the period must come after its start.")
    get_button(page, "Clear filters").click()
    expect(page.get_by_text("No attempts yet")).to_be_visible()


def test_last_24_hours_are_24_full_hours_by_server_clock(page, workspace):
    page.clock.install(time=datetime.now(UTC) + timedelta(hours=5))
    with page.expect_response("**/stats?*") as response_info:
        open_endpoint(page, workspace, workspace.add_endpoint("hook"))
    stats = response_info.value.json()
    assert round((to_local_time(stats["until"]) - to_local_time(stats["since"])) / timedelta(hours=1), 1) == 24


@pytest.mark.parametrize("time_zone", ["America/New_York"])
def test_last_7_days_are_labelled_correctly_across_dst_transition(page, workspace):
    def respond_as_of_march_16(route):
        is_stats = "/stats?" in route.request.url
        response = route.fetch(url=route.request.url + "&until=2027-03-16T16:00:00Z" * is_stats)
        body = response.json()
        if is_stats:
            body["totals"]["delivered"] = 1  # The chart is only rendered if there are attempts.
        route.fulfill(json=body, headers={"Date": "Tue, 16 Mar 2027 16:00:00 GMT"})

    page.route("**/v1/**", respond_as_of_march_16)
    open_endpoint(page, workspace, workspace.add_endpoint("hook"))
    get_by_label(page, "Period").select_option("Last 7 days")
    chart = page.get_by_role("slider")
    expect(chart).to_have_attribute("aria-valuemax", "6")
    chart.press("Home")
    for day in range(10, 17):
        expect(chart).to_have_attribute("aria-valuetext", f"Mar {day}: 0 delivered, 0 failed")
        chart.press("ArrowRight")
