"""Tests concurrent updates of one endpoint by two owners."""

import pytest
from playwright.sync_api import expect

from tests.functions.console.harness import (
    get_button,
    get_by_label,
    get_heading,
    get_link,
    has_valid_signature,
    open_edit_form,
    open_endpoint,
    save_changes,
)


@pytest.fixture
def expected_errors():
    return ["status of 409"]


def test_second_save_preserves_header_and_event_type_from_first_save(page, workspace):
    endpoint = workspace.add_endpoint("hook", event_types=["email.sent"], headers={"X-Old": "0", "X-Kept": "k"})
    open_edit_form(page, workspace, endpoint)
    page.get_by_role("checkbox", name="invoice.paid").check()
    get_button(page, "Remove header").first.click()
    get_button(page, "Add header").click()
    get_by_label(page, "Fixed header name").last.fill("X-Mine")
    get_by_label(page, "Fixed header value").last.fill("m")
    colleague_headers = {"X-Old": "0", "X-Kept": "k", "X-Theirs": "t"}
    workspace.update_endpoint(
        endpoint, event_types=["email.sent", "email.bounced"], headers=colleague_headers, description="theirs"
    )

    get_button(page, "Save changes").click()
    expect(
        page.get_by_text("somebody else changed the description, event types, and fixed headers")
    ).to_be_in_viewport()
    expect(get_by_label(page, "Description")).to_have_value("theirs")
    save_changes(page)
    assert sorted(workspace.list_endpoints()[0]["event_types"]) == ["email.bounced", "email.sent", "invoice.paid"]
    headers = workspace.send_test_request(endpoint).headers
    assert [headers[name] for name in ("X-Old", "X-Kept", "X-Theirs", "X-Mine")] == [None, "k", "t", "m"]


def test_save_lists_concurrently_changed_values_it_would_overwrite(page, workspace):
    endpoint = workspace.add_endpoint("hook")
    open_edit_form(page, workspace, endpoint)
    get_by_label(page, "Description").fill("mine")
    workspace.update_endpoint(endpoint, description="theirs")
    get_button(page, "Save changes").click()
    expect(page.get_by_text("Saving will replace their description with yours.")).to_be_visible()
    assert workspace.list_endpoints()[0]["description"] == "theirs"


def test_concurrent_change_to_field_outside_form_does_not_block_save(page, workspace):
    endpoint = workspace.add_endpoint("hook")
    open_edit_form(page, workspace, endpoint)
    get_by_label(page, "Description").fill("mine")
    workspace.update_endpoint(endpoint, enabled=False)
    save_changes(page)
    assert [
        (saved_endpoint["description"], saved_endpoint["enabled"]) for saved_endpoint in workspace.list_endpoints()
    ] == [("mine", False)]


def test_rotation_after_concurrent_rotation_warns_before_dropping_deployed_secret(page, dialog, workspace):
    endpoint = workspace.add_endpoint("hook")
    open_endpoint(page, workspace, endpoint)
    get_link(page, "Settings").click()
    get_button(page, "Rotate secret").click()
    workspace.call_api("POST", f"webhooks/{endpoint['id']}/rotate-secret")
    get_button(dialog, "Rotate").click()
    expect(dialog).to_contain_text("Nothing was done, because the secret was already rotated")
    expect(dialog).to_contain_text("Rotating again stops it at once.")
    assert has_valid_signature(workspace.send_test_request(endpoint), endpoint["signing_secret"])
    get_button(dialog, "Rotate").click()
    expect(get_heading(page, "Your signing secret")).to_be_visible()
