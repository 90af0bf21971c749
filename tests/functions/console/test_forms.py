"""Tests that the endpoint form preserves input and shows validation errors."""

import base64
import re

import pytest
from playwright.sync_api import expect

from tests.functions.console.harness import (
    HTML_PAYLOAD,
    assert_page_is_responsive,
    assert_page_is_valid,
    get_button,
    get_by_label,
    get_heading,
    get_link,
    get_section_link,
    modify_responses,
    open_edit_form,
    open_endpoint,
    save_changes,
)


def test_picker_expands_wildcard_when_one_of_its_types_is_unchecked(page, workspace):
    open_endpoint(page, workspace, workspace.add_endpoint("hook"))

    def toggle_and_save(*checkbox_names):
        get_link(page, "Edit").click()
        for name in checkbox_names:
            page.get_by_role("checkbox", name=name).click()
        get_button(page, "Save changes").click()
        expect(get_heading(page, "Signing")).to_be_visible()
        return workspace.list_endpoints()[0]["event_types"]

    assert toggle_and_save("email.sent") == ["email.bounced", "invoice.paid"]
    assert toggle_and_save("email.*") == ["invoice.paid", "email.*"]
    assert toggle_and_save("email.bounced", "invoice.paid") == ["email.sent", "email.replied"]


def test_checking_and_unchecking_family_preserves_earlier_selection(page, workspace):
    open_edit_form(page, workspace, workspace.add_endpoint("hook", event_types=["email.sent"]))
    page.get_by_role("checkbox", name="email.*").check()
    page.get_by_role("checkbox", name="email.*").uncheck()
    page.get_by_role("checkbox", name="invoice.paid").check()
    save_changes(page)
    assert workspace.list_endpoints()[0]["event_types"] == ["email.sent", "invoice.paid"]


def test_filter_keeps_its_numbers_through_an_edit(page, workspace):
    endpoint = workspace.add_endpoint("hook", filter={"data": {"id": [9007199254740993], "7": [HTML_PAYLOAD]}})
    open_endpoint(page, workspace, endpoint)
    get_link(page, "Edit").click()
    pattern = get_by_label(page, "Filter").input_value()
    get_by_label(page, "Filter").fill(pattern[:-1])
    get_button(page, "Save changes").click()
    expect(get_by_label(page, "Filter")).to_have_accessible_description(re.compile("not valid JSON"))
    get_by_label(page, "Filter").fill(pattern.replace('"7"', '"8"'))
    get_button(page, "Save changes").click()
    expect(get_by_label(page, "Pattern")).to_contain_text("9007199254740993")
    assert list(workspace.list_endpoints()[0]["filter"]["data"].items()) == [
        ("id", [9007199254740993]),
        ("8", [HTML_PAYLOAD]),
    ]


@pytest.mark.parametrize(
    ("pattern", "expected_text"),
    [
        ('{"data": {"a": [1]}, "d\\u0061ta": {"b": [2]}}', '"data" is given twice'),
        ('["email.sent"]', "A filter is a JSON object"),
    ],
)
def test_ambiguous_filter_is_rejected(page, workspace, pattern, expected_text):
    open_edit_form(page, workspace, workspace.add_endpoint("hook", rate_limit=5))
    get_by_label(page, "Filter").fill(pattern)
    get_button(page, "Save changes").click()
    expect(get_by_label(page, "Filter")).to_have_accessible_description(re.compile(expected_text))


def test_saved_password_survives_backspace_and_can_be_removed_explicitly(page, workspace):
    endpoint = workspace.add_endpoint("hook", auth={"type": "basic", "username": "ann", "password": "pw"})

    def get_sent_credentials():
        return base64.b64decode(workspace.send_test_request(endpoint).headers["Authorization"].split()[1])

    open_edit_form(page, workspace, endpoint)
    get_by_label(page, "Password").press("Backspace")
    get_by_label(page, "Username").fill("bo")
    save_changes(page)
    assert get_sent_credentials() == b"bo:pw"
    get_link(page, "Edit").click()
    get_by_label(page, "Send no password").check()
    get_button(page, "Save changes").click()
    expect(get_heading(page, "Signing")).to_be_visible()
    assert get_sent_credentials() == b"bo:"


def test_switching_authentication_type_or_editing_name_clears_no_values(page, workspace):
    endpoint = workspace.add_endpoint("hook", headers={"X-Team": "red"})
    open_edit_form(page, workspace, endpoint)
    get_by_label(page, "Authentication").select_option("Bearer token")
    get_by_label(page, "Token").fill(" Bearer t0ken")
    get_by_label(page, "Authentication").select_option("Basic")
    get_by_label(page, "Authentication").select_option("Bearer token")
    get_by_label(page, "Fixed header name").fill("X-Teams")
    get_by_label(page, "Fixed header name").fill("x-team")
    save_changes(page)
    headers = workspace.send_test_request(endpoint).headers
    assert (headers["Authorization"], headers["X-Team"]) == ("Bearer t0ken", "red")


@pytest.mark.parametrize(
    ("name", "value", "expected_text"), [("Host", "a", "Host"), ("x-one", "a", "twice"), ("X-Two", "", "needs a value")]
)
def test_header_error_is_shown_on_its_row(page, workspace, expected_errors, name, value, expected_text):
    expected_errors.append("status of 422")
    open_edit_form(page, workspace, workspace.add_endpoint("hook", headers={"X-One": "1"}))
    get_button(page, "Add header").click()
    get_by_label(page, "Fixed header name").last.fill(name)
    get_by_label(page, "Fixed header value").last.fill(value)
    get_button(page, "Save changes").click()
    rows = page.locator(".pair-rows .field")
    expect(rows.last.locator("[aria-invalid]:focus")).to_have_accessible_description(re.compile(expected_text))
    expect(rows.first.locator("[aria-invalid]")).to_have_count(0)
    assert_page_is_valid(page)


def test_request_in_progress_has_no_cancel_control(page, dialog, workspace):
    pending_routes = []
    open_endpoint(page, workspace, workspace.add_endpoint("hook"))
    page.route(
        "**/webhooks/wh_*",
        lambda route: pending_routes.append(route) if route.request.method == "PATCH" else route.fallback(),
    )
    get_button(page, "Disable").click()
    with page.expect_request(lambda request: request.method == "PATCH"):
        get_button(dialog, "Disable").click()
    expect(dialog.locator("button", has_text="Cancel")).to_be_disabled()
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    expect(dialog).to_be_visible()
    pending_routes[0].continue_()
    expect(page.get_by_text("Disabled by your team")).to_be_visible()


def test_reference_channels_and_metadata_are_saved_and_the_reference_is_found(page, workspace, expected_errors):
    expected_errors.append("status of 409")
    workspace.add_endpoint("other", reference="taken")
    endpoint = workspace.add_endpoint("hook", metadata={"note": " two\nlines "})
    open_edit_form(page, workspace, endpoint)
    get_by_label(page, "Channels").fill(" eu,US East ,, eu")
    get_by_label(page, "Reference").fill("taken")
    get_button(page, "Add entry").click()
    get_by_label(page, "Metadata name").last.fill("__proto__")
    get_by_label(page, "Metadata value").last.fill(HTML_PAYLOAD)
    get_button(page, "Save changes").click()
    expect(get_by_label(page, "Reference")).to_have_accessible_description(re.compile("already has this reference"))
    assert_page_is_responsive(page)
    get_by_label(page, "Reference").fill(" crm-42 ")
    save_changes(page)

    saved_endpoint = workspace.call_api("GET", f"webhooks/{endpoint['id']}")
    assert (saved_endpoint["channels"], saved_endpoint["reference"]) == (["eu", "US East"], "crm-42")
    assert saved_endpoint["metadata"] == {"note": " two\nlines ", "__proto__": HTML_PAYLOAD}
    assert_page_is_responsive(page)
    get_section_link(page, "Endpoints").click()
    get_by_label(page, "URL, description or reference").fill("CRM-42")
    expect(page.locator("tbody .opener")).to_have_text([endpoint["url"]])


def test_hints_reflect_format_without_envelope_and_with_text_secrets(page, workspace):
    modify_responses(page, "**/v1/me", lambda identity: identity.update(envelope=False, text_secrets=True))
    page.goto(workspace.create_console_url())
    get_link(page, "Add endpoint").click()
    page.get_by_text("Advanced").click()
    expect(get_by_label(page, "Filter")).to_have_attribute("placeholder", re.compile(r'^\{"to"'))
    expect(get_by_label(page, "Your own signing secret")).to_have_accessible_description(re.compile("any 16 to 256"))
