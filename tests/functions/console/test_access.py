"""Tests that the console reflects external changes to the member or to the displayed endpoint."""

import re

import pytest
from playwright.sync_api import expect

from tests.functions.console.harness import (
    get_button,
    get_by_label,
    get_heading,
    get_link,
    open_endpoint,
    trigger_visibility_change,
)


@pytest.fixture
def expected_errors():
    return ["status of 401", "status of 403", "status of 404"]


def test_owner_demoted_to_reader_does_not_see_payload_reported_as_empty(page, dialog, workspace):
    endpoint = workspace.add_endpoint("private")
    workspace.publish("email.sent")
    open_endpoint(page, workspace, endpoint)
    expect(get_button(page, "email.sent")).to_be_visible()
    workspace.set_member("owner", owner=False)
    get_button(page, "email.sent").click()
    expect(page.get_by_text("Read only", exact=True)).to_be_visible()
    expect(dialog).to_contain_text("Only owners with write access can see payloads")
    expect(page.locator("body")).not_to_contain_text(re.compile("null|no body|private|Replay|Send test"))


def test_idle_page_is_cleared_when_scopes_are_removed_and_restored_with_them(page, workspace):
    endpoint = workspace.add_endpoint("private")
    page.clock.install()
    open_endpoint(page, workspace, endpoint)
    workspace.set_member("owner", scopes=[])
    page.clock.fast_forward(30_000)
    expect(get_heading(page, "You have no access to webhooks")).to_be_visible()
    assert "private" not in page.content()
    workspace.set_member("owner")
    trigger_visibility_change(page)
    expect(get_heading(page, endpoint["url"])).to_be_visible()


def test_page_is_cleared_when_member_is_removed(page, workspace):
    open_endpoint(page, workspace, workspace.add_endpoint("private"))
    workspace.call_api("DELETE", f"workspaces/{workspace.id}/members/owner")
    trigger_visibility_change(page)
    expect(get_heading(page, "This link is not valid")).to_be_visible()
    assert "private" not in page.content()


def test_secret_is_hidden_when_another_members_link_is_loaded(page, dialog, workspace):
    open_endpoint(page, workspace, workspace.add_endpoint("hook"))
    get_link(page, "Settings").click()
    get_button(page, "Rotate secret").click()
    get_button(dialog, "Rotate").click()
    expect(dialog).to_contain_text("Copy it now")
    page.goto(workspace.create_console_url("colleague"))
    expect(page.get_by_role("banner")).to_contain_text("colleague@example.com")
    assert "whsec_" not in page.content()


def test_endpoint_page_is_closed_after_external_deletion(page, workspace):
    endpoint = workspace.add_endpoint("hook")
    open_endpoint(page, workspace, endpoint)
    workspace.call_api("DELETE", f"webhooks/{endpoint['id']}")
    trigger_visibility_change(page)
    expect(get_heading(page, "Not found")).to_be_visible()
    expect(page.get_by_text("Active", exact=True)).to_have_count(0)


def test_reader_sees_filter_fields_and_message_that_values_are_hidden(page, workspace):
    workspace.add_endpoint("hook", description="Picky", filter={"data": {"to": ["private"]}})
    page.goto(workspace.create_console_url("reader", owner=False))
    page.get_by_text("Picky").click()
    get_link(page, "Settings").click()
    expect(get_by_label(page, "Pattern")).to_contain_text('"to"')
    expect(page.get_by_text("Only owners with write access can see its values.")).to_be_visible()
    assert "private" not in page.content()
