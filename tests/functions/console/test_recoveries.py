"""Tests recovering and unblocking deliveries in the console after an outage."""

import re

import pytest
from playwright.sync_api import expect

from tests.functions.console.browsers import in_both_browsers
from tests.functions.console.harness import (
    HTML_PAYLOAD,
    assert_page_is_responsive,
    assert_page_is_valid,
    get_button,
    get_by_label,
    get_link,
    modify_responses,
    open_edit_form,
    open_endpoint,
    save_changes,
    trigger_visibility_change,
)
from tests.support.polling import wait_until


@in_both_browsers
def test_events_awaiting_retry_are_sent_immediately_once_each(page, dialog, workspace):
    endpoint = workspace.add_endpoint("hook")
    workspace.publish("email.sent")
    workspace.wait_for_attempts(1)
    workspace.set_response(endpoint, 503)
    missed_event_ids = [event["id"] for event in workspace.publish_batch(3)]
    workspace.wait_for_attempts(7)
    workspace.set_response(endpoint, 200)

    open_endpoint(page, workspace, endpoint)
    expect(page.get_by_text("Failing", exact=True)).to_be_visible()
    expect(page.locator(".retry")).to_have_count(3)
    get_button(page, "Recover").click()
    get_button(dialog, "Start recovery").click()
    expect(page.locator(".banner.good")).to_contain_text("Checked 4 events: 3 delivered now, 1 already delivered.")
    expect(page.get_by_text("Active", exact=True)).to_be_visible()
    expect(page.locator(".retry")).to_have_count(0)
    assert sorted(request.headers["webhook-id"] for request in workspace.list_received_requests()[7:]) == sorted(
        missed_event_ids
    )


def test_recovery_result_reflects_later_retries(page, dialog, workspace):
    workspace.publish("email.sent")
    endpoint = workspace.add_endpoint("hook", 503)
    workspace.call_api("POST", f"webhooks/{endpoint['id']}/recover", json={"since": "2020-01-01"})
    workspace.wait_for_attempts(2)
    open_endpoint(page, workspace, endpoint)
    expect(page.locator(".optional .warn")).to_contain_text(re.compile("still retrying.*1 awaiting a retry"))


def test_second_recovery_does_not_hide_the_failure_of_the_first(page, workspace):
    endpoint = workspace.add_endpoint("hook", 400)
    workspace.publish("email.sent")
    workspace.wait_for_attempts(1)
    path = f"webhooks/{endpoint['id']}"
    first_recovery = workspace.call_api("POST", f"{path}/recover", json={})
    wait_until(lambda: workspace.call_api("GET", f"{path}/recoveries/{first_recovery['id']}")["failed"])
    workspace.call_api("POST", f"{path}/recover", json={"since": first_recovery["until"]})
    open_endpoint(page, workspace, endpoint)
    expect(page.locator(".optional .banner")).to_have_text(
        [re.compile("Recovery finished.*There were none"), re.compile("finished with failures.*1 failed")]
    )


def test_recovery_starts_before_endpoint_creation_only_on_request(page, dialog, workspace):
    earlier_event_id = workspace.publish("email.sent")["id"]
    open_endpoint(page, workspace, workspace.add_endpoint("hook"))
    get_button(page, "Recover").click()
    get_button(dialog, "Start recovery").click()
    expect(page.get_by_text("There were none.")).to_be_visible()
    assert workspace.list_received_requests() == []

    get_button(page, "Recover").click()
    get_by_label(dialog, "From date").fill("2020-01-02")
    get_by_label(dialog, "Until date").fill("2020-01-01")
    get_button(dialog, "Start recovery").click()
    expect(dialog).to_contain_text("The end of the period must come after its start.")
    get_by_label(dialog, "Until date").clear()
    get_button(dialog, "Start recovery").click()
    expect(page.get_by_text("1 delivered now")).to_be_visible()
    assert [request.headers["webhook-id"] for request in workspace.list_received_requests()] == [earlier_event_id]
    get_link(page.get_by_label("Endpoint", exact=True), "Activity").click()
    expect(page.locator("tbody tr").first).to_contain_text(re.compile("Started a recovery.*published from .* to "))


def test_progress_bar_counts_events_and_recovery_can_be_stopped(page, dialog, workspace):
    workspace.publish_batch(30)
    endpoint = workspace.add_endpoint("slow", rate_limit=1)
    workspace.call_api("POST", f"webhooks/{endpoint['id']}/recover", json={"since": "2020-01-01"})
    open_endpoint(page, workspace, endpoint)
    wait_until(lambda: page.locator("progress").evaluate("(bar) => bar.value") > 0)
    text, progress = page.locator(".optional").evaluate(
        "(all) => [all.textContent, all.querySelector('progress').value]"
    )
    delivered_count = int(re.search(r"(\d+) delivered now", text)[1])
    assert progress == pytest.approx(delivered_count / 30, abs=0.01)
    assert_page_is_valid(page)
    get_button(page, "Stop").click()
    expect(page.get_by_text("Recovery stopped")).to_be_visible()


def test_pending_recovery_is_shown_as_not_started(page, workspace):
    endpoint = workspace.add_endpoint("hook")
    workspace.call_api("POST", f"webhooks/{endpoint['id']}/recover", json={})
    pending_fields = {"status": "running", "started_at": None, "finished_at": None, "total": None}
    modify_responses(page, "**/recoveries?*", lambda response: response["data"][0].update(pending_fields))
    open_endpoint(page, workspace, endpoint)
    expect(page.get_by_text("Recovery waiting to begin")).to_be_visible()
    expect(page.locator(".optional")).not_to_contain_text("Checked")


def test_paused_endpoint_gets_its_events_when_it_is_resumed(page, dialog, workspace):
    open_endpoint(page, workspace, workspace.add_endpoint("hook"))
    get_button(page, "Pause").click()
    get_button(dialog, "Pause").click()
    expect(page.get_by_text("Sending is paused")).to_be_visible()
    event_id = workspace.publish("email.sent")["id"]
    assert [entry["outcome"] for entry in workspace.call_api("GET", f"events/{event_id}")["endpoints"]] == ["paused"]
    assert_page_is_responsive(page)

    get_button(page, "Resume").click()
    expect(page.get_by_text("Active", exact=True)).to_be_visible()
    assert [request.headers["webhook-id"] for request in wait_until(workspace.list_received_requests)] == [event_id]
    get_link(page.get_by_label("Endpoint", exact=True), "Activity").click()
    expect(page.locator("tbody .title")).to_have_text(
        ["Resumed the endpoint", "Paused the endpoint", "Added the endpoint"]
    )


def test_event_blocking_ordered_endpoint_is_shown_and_can_be_skipped(page, dialog, workspace):
    endpoint = workspace.add_endpoint("hook", 503)
    open_edit_form(page, workspace, endpoint)
    page.get_by_text("Advanced").click()
    page.get_by_label("Send in order").check()
    save_changes(page)
    workspace.publish("email.sent", ordering_key=HTML_PAYLOAD)
    blocked_event_id = workspace.publish("email.bounced", ordering_key=HTML_PAYLOAD)["id"]
    workspace.wait_for_attempts(2)
    wait_until(lambda: workspace.call_api("GET", f"webhooks/{endpoint['id']}/blocking")["data"])
    workspace.set_response(endpoint, 200)

    trigger_visibility_change(page)
    expect(get_by_label(page, "Blocking events")).to_contain_text(
        f"email.sentOrdering key {HTML_PAYLOAD}1 eventAttempt 3"
    )
    assert_page_is_responsive(page)
    get_button(page, "Skip").click()
    get_button(dialog, "Skip").click()
    wait_until(lambda: workspace.list_received_requests()[-1].headers["webhook-id"] == blocked_event_id)
    trigger_visibility_change(page)
    expect(get_by_label(page, "Blocking events")).to_have_count(0)
