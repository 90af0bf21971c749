"""Tests that navigation state survives reload and Back, and that discarding unsaved changes needs confirmation."""

import re

import pytest
from playwright.sync_api import expect

from tests.functions.console.browsers import in_both_browsers
from tests.functions.console.harness import (
    get_button,
    get_by_label,
    get_heading,
    get_link,
    get_section_link,
    open_edit_form,
    open_endpoint,
)
from tests.support.polling import wait_until


def test_workspace_log_is_paginated_and_filtered(page, workspace):
    workspace.add_endpoint("busy", event_types=["email.sent"])
    quiet_endpoint = workspace.add_endpoint("quiet", event_types=["email.bounced"])
    workspace.publish_batch(21)
    workspace.publish("email.bounced")
    wait_until(lambda: len(workspace.list_attempts()) == 22)
    rows = page.locator("tbody tr")

    page.goto(workspace.create_console_url())
    get_link(page, "Attempts").click()
    get_button(page, "Older").click()
    expect(rows).to_have_count(2)
    get_by_label(page, "Endpoint").select_option(quiet_endpoint["url"])
    expect(rows).to_have_text([re.compile("email.bounced")])
    get_by_label(page, "Until date").fill("2020-01-01")
    get_button(page, "Clear filters").click()
    expect(rows).to_have_count(20)


@in_both_browsers
def test_filters_period_page_and_open_attempt_survive_a_reload_and_back(page, dialog, workspace):
    endpoint = workspace.add_endpoint("hook")
    workspace.publish_batch(21)
    oldest_attempt = workspace.wait_for_attempts(21)[-1]
    page.goto(workspace.create_console_url())
    get_section_link(page, "Attempts").click()
    get_by_label(page, "Period").select_option("Last 7 days")
    get_by_label(page, "Status").select_option("Delivered")
    get_by_label(page, "Endpoint").select_option(endpoint["url"])
    get_by_label(page, "From date").fill("2020-01-01")
    get_button(page, "Older").click()
    expect(page.get_by_text("Page 2")).to_be_visible()
    get_button(page, "email.sent").click()

    def assert_view_restored():
        expect(dialog).to_contain_text(oldest_attempt["id"])
        expect(page.get_by_text("Page 2")).to_be_visible()
        values = [get_by_label(page, name).input_value() for name in ("Period", "Status", "Endpoint", "From date")]
        assert values == ["7d", "delivered", endpoint["id"], "2020-01-01"]

    page.reload()
    assert_view_restored()
    get_link(dialog, oldest_attempt["event_id"]).click()
    expect(get_heading(dialog, "What became of it")).to_be_visible()
    page.go_back()
    assert_view_restored()
    get_button(dialog, "Close").click()
    assert "attempt=" not in page.url


def test_url_of_nonexistent_page_offers_navigation(page, workspace, expected_errors):
    expected_errors.append("status of 422")
    page.goto(workspace.create_console_url())
    expect(get_heading(page, "Endpoints")).to_be_visible()
    page.goto(page.url + "attempts?page=made-up&period=constructor&status=odd&attempt=x")
    expect(page.get_by_role("alert")).to_contain_text("This page of the list does not exist.")
    get_button(page, "Clear filters").click()
    expect(page.get_by_text("No attempts yet")).to_be_visible()


@in_both_browsers
@pytest.mark.parametrize("navigation", ["link", "back"])
def test_leaving_edited_form_requires_confirmation(page, dialog, workspace, navigation):
    endpoint = workspace.add_endpoint("hook")
    open_edit_form(page, workspace, endpoint)
    navigate_away = get_link(page, "Cancel").click if navigation == "link" else lambda: page.evaluate("history.back()")
    get_by_label(page, "Description").fill("half typed")
    navigate_away()
    get_button(dialog, "Keep editing").click()
    expect(get_by_label(page, "Description")).to_have_value("half typed")
    expect(page).to_have_url(re.compile("/edit$"))
    navigate_away()
    get_button(dialog, "Discard").click()
    expect(get_heading(page, endpoint["url"])).to_be_visible()


@pytest.mark.parametrize("navigation", ["escape", "back"])
def test_leaving_edited_dialog_requires_confirmation(page, dialog, workspace, navigation):
    open_endpoint(page, workspace, workspace.add_endpoint("hook"))
    get_button(page, "Recover").click()
    get_by_label(dialog, "From date").fill("2020-01-01")
    page.keyboard.press("Escape") if navigation == "escape" else page.evaluate("history.back()")
    get_button(dialog, "Keep editing").click()
    expect(get_by_label(dialog, "From date")).to_have_value("2020-01-01")


def test_reload_requires_confirmation_while_form_is_edited_or_secret_is_shown(page, dialog, workspace):
    def assert_reload_prompts():
        with page.expect_event("dialog") as dialog_info:
            page.evaluate("setTimeout(() => location.reload())")
        assert dialog_info.value.type == "beforeunload"
        dialog_info.value.dismiss()

    page.goto(workspace.create_console_url())
    get_link(page, "Add endpoint").click()
    get_by_label(page, "Endpoint URL").fill(f"{workspace.site.url}/hook")
    assert_reload_prompts()
    get_button(page, "Add endpoint").click()
    expect(get_heading(page, "Your signing secret")).to_be_visible()
    assert_reload_prompts()
    expect(get_heading(page, f"{workspace.site.url}/hook")).to_be_visible()
    get_button(dialog, "I have saved it").click()
    expect(page.locator("h1")).to_be_focused()
