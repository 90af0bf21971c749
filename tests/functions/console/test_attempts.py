"""Tests how the console displays attempts."""

import re

import pytest
from playwright.sync_api import expect

from tests.functions.console.harness import (
    assert_page_is_valid,
    get_button,
    get_by_label,
    get_section_link,
    open_endpoint,
)
from tests.support.polling import wait_until


def open_latest_attempt(page, workspace, endpoint):
    open_endpoint(page, workspace, endpoint)
    get_button(page, "email.sent").first.click()


def test_unsent_attempt_shows_reason_and_is_counted_separately(page, dialog, workspace):
    endpoint = workspace.add_endpoint("slow", rate_limit=0.2)
    workspace.publish_batch(2)
    workspace.wait_for_attempts(1)
    workspace.update_endpoint(endpoint, enabled=False)
    workspace.wait_for_attempts(2)
    wait_until(lambda: workspace.call_api("GET", "webhooks/stats")["totals"]["attempts"] == 2)
    open_latest_attempt(page, workspace, endpoint)
    expect(dialog).to_contain_text("The endpoint was disabled.")
    expect(dialog.locator("dt")).to_have_text(["Reason", "Time", "Event ID", "Attempt ID"])
    expect(page.locator(".figures")).to_contain_text("Delivered1Failed0Not sent1Success rate100%")
    expect(page.locator("tbody tr").first).to_contain_text("Not sent")
    expect(page.locator("tbody tr").first).not_to_contain_text(" ms")
    expect(page.locator("body")).not_to_contain_text(re.compile("No HTTP status|No response|endpoint_disabled"))
    assert_page_is_valid(page)


def test_only_the_last_attempt_of_an_unfinished_chain_shows_a_next_retry(page, dialog, workspace):
    endpoint = workspace.add_endpoint("down", 503)
    workspace.publish("email.sent")
    workspace.wait_for_attempts(2)
    open_latest_attempt(page, workspace, endpoint)
    expect(dialog).to_contain_text("Next retry")
    dialog.get_by_role("button", name="1 of 3").click()
    expect(dialog).not_to_contain_text("Next retry")


def test_open_dialog_and_health_badge_update_on_changes(page, dialog, workspace):
    endpoint = workspace.add_endpoint("down", 400)
    workspace.publish("email.sent")
    [attempt] = workspace.wait_for_attempts(1)
    page.clock.install()
    open_latest_attempt(page, workspace, endpoint)
    expect(dialog.get_by_role("listitem")).to_have_count(1)
    expect(page.get_by_text("Failing", exact=True)).to_be_visible()
    workspace.set_response(endpoint, 200)
    workspace.call_api("POST", f"webhooks/{endpoint['id']}/deliveries/{attempt['id']}/replay")
    page.clock.fast_forward(10_000)
    expect(dialog.get_by_role("listitem")).to_have_count(2)
    expect(page.get_by_text("Active", exact=True)).to_be_visible()


@pytest.mark.parametrize(("length", "marker_count"), [(100, 0), (3000, 1)])
def test_truncated_response_is_marked(page, dialog, workspace, length, marker_count):
    endpoint = workspace.add_endpoint("wordy")
    workspace.set_response(endpoint, 400, "x" * length)
    workspace.publish("email.sent")
    workspace.wait_for_attempts(1)
    open_latest_attempt(page, workspace, endpoint)
    expect(get_by_label(dialog, "Response")).to_be_visible()
    expect(dialog.get_by_text("Cut off here")).to_have_count(marker_count)


def test_attempt_shows_request_url_and_redirect_location(page, dialog, workspace):
    endpoint = workspace.add_endpoint("old", 301)
    workspace.publish("email.sent")
    workspace.wait_for_attempts(1)
    open_latest_attempt(page, workspace, workspace.update_endpoint(endpoint, url=f"{workspace.site.url}/new"))
    expect(dialog).to_contain_text(f"URL{endpoint['url']}Redirect tohttps://moved.example/hook")


def test_disable_dialog_explains_effect_on_pending_retries(page, dialog, workspace):
    open_endpoint(page, workspace, workspace.add_endpoint("hook"))
    get_button(page, "Disable").click()
    expect(dialog).to_contain_text("dropped if it falls due meanwhile. If you enable the endpoint first, it is sent.")


def test_activity_shows_event_and_result_of_test_send_and_opens_it(page, dialog, workspace):
    test_result = workspace.call_api("POST", f"webhooks/{workspace.add_endpoint('down', 500)['id']}/test")
    page.goto(workspace.create_console_url())
    get_section_link(page, "Activity").click()
    expect(page.locator("tbody tr").first).to_contain_text("Sent a testFailed 500")
    get_button(page, f"webhook.test · {test_result['event_id']}").click()
    expect(dialog).to_contain_text(test_result["id"])
