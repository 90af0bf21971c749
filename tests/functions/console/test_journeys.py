"""End-to-end tests of owner and reader workflows in Chromium and Firefox."""

import base64
import re

import pytest
from playwright.sync_api import expect

from tests.functions.console.browsers import in_both_browsers
from tests.functions.console.harness import (
    HTML_PAYLOAD,
    assert_page_is_valid,
    get_button,
    get_by_label,
    get_heading,
    get_link,
    has_valid_signature,
    open_endpoint,
)
from tests.support.polling import wait_until

DATA = f'{{"z":9007199254740993,"2":1.10,"1":1e400,"payload":{{"t":"{HTML_PAYLOAD} \\"}},\\u00e9"}},"e":[]}}'
INDENTED_DATA = f"""{{
  "z": 9007199254740993,
  "2": 1.10,
  "1": 1e400,
  "payload": {{
    "t": "{HTML_PAYLOAD} \\"}},\\u00e9"
  }},
  "e": []
}}"""
CUSTOM_SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
pytestmark = in_both_browsers


def read_clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def test_owner_adds_tests_edits_rotates_disables_and_deletes_an_endpoint(page, workspace, expected_errors):
    expected_errors.append("status of 422")
    url, dialog = f"{workspace.site.url}/{workspace.id}?q=%3Cb%3E&amp;", page.get_by_role("dialog")
    page.goto(workspace.create_console_url())
    expect(page.get_by_text("No endpoints yet")).to_be_visible()
    assert_page_is_valid(page)

    get_link(page, "Add endpoint").click()
    get_by_label(page, "Endpoint URL").fill("https://user:password@example.com/")
    get_by_label(page, "Description").fill(HTML_PAYLOAD)
    page.get_by_text("Advanced").click()
    get_by_label(page, "Authentication").select_option("Bearer token")
    get_by_label(page, "Token").fill("t0ken")
    get_button(page, "Add header").click()
    get_by_label(page, "Fixed header name").fill("X-Team")
    get_by_label(page, "Fixed header value").fill(HTML_PAYLOAD)
    get_button(page, "Add endpoint").click()
    expect(get_by_label(page, "Endpoint URL")).to_be_focused()
    expect(get_by_label(page, "Endpoint URL")).to_have_accessible_description(re.compile("Put them in Authentication"))
    assert_page_is_valid(page)

    get_by_label(page, "Endpoint URL").fill(f"  {url} ")
    get_button(page, "Add endpoint").click()
    get_button(dialog, "Copy signing secret").click()
    secret = read_clipboard(page)
    page.keyboard.press("Escape")
    expect(dialog).to_contain_text(secret)
    assert_page_is_valid(page)
    get_button(dialog, "I have saved it").click()
    expect(page.locator("body")).not_to_contain_text(secret)

    get_link(page, "Edit").click()
    get_by_label(page, "Rate limit").fill("50")
    get_button(page, "Add header").click()
    get_by_label(page, "Fixed header name").last.fill("X-Tier")
    get_by_label(page, "Fixed header value").last.fill("gold")
    get_button(page, "Save changes").click()
    expect(page.get_by_text("50 per second")).to_be_visible()

    get_button(page, "Rotate secret").click()
    get_by_label(dialog, "Current secret").select_option("Keep for 3 days")
    get_by_label(dialog, "Your own signing secret").fill(CUSTOM_SECRET)
    assert_page_is_valid(page)
    get_button(dialog, "Rotate").click()
    expect(dialog).to_contain_text("The old secret also signs until")
    get_button(dialog, "I have saved it").click()
    expect(page.get_by_text("in 3 days")).to_be_visible()
    assert_page_is_valid(page)

    get_button(page, "Send test").click()
    expect(dialog).to_contain_text("Delivered 200")
    [request] = workspace.list_received_requests()
    assert has_valid_signature(request, secret)
    assert has_valid_signature(request, CUSTOM_SECRET)
    sent_headers = [request.headers[name] for name in ("Authorization", "X-Team", "X-Tier")]
    assert sent_headers == ["Bearer t0ken", HTML_PAYLOAD, "gold"]
    get_button(dialog, "Close").click()

    get_button(page, "Disable").click()
    get_button(dialog, "Disable").click()
    expect(page.get_by_text("Disabled by your team")).to_be_visible()
    get_button(page, "Enable").click()
    dialog.get_by_label("Also send the events that it missed").uncheck()
    get_button(dialog, "Enable").click()
    expect(page.get_by_text("Active", exact=True)).to_be_visible()

    get_button(page, "Delete endpoint").click()
    get_button(dialog, "Delete").click()
    expect(page.get_by_text("No endpoints yet")).to_be_visible()
    get_link(page, "Activity").click()
    expect(page.locator("tbody .title")).to_have_text(
        [
            "Deleted the endpoint",
            "Enabled the endpoint",
            "Disabled the endpoint",
            "Sent a test",
            "Rotated the signing secret",
            "Changed the settings",
            "Added the endpoint",
        ]
    )
    assert_page_is_valid(page)


def test_owner_inspects_failure_reads_exact_payload_and_replays_it(page, workspace):
    endpoint, dialog = workspace.add_endpoint("down", 503), page.get_by_role("dialog")
    page.clock.install()
    open_endpoint(page, workspace, endpoint)
    expect(page.get_by_text("No attempts yet")).to_be_visible()
    workspace.publish("email.sent", DATA)
    wait_until(lambda: len(workspace.list_attempts()) == 2)
    wait_until(lambda: workspace.call_api("GET", "webhooks/stats")["totals"]["failed"] == 2)
    page.clock.fast_forward(20_000)
    expect(page.locator("tbody tr").first).to_contain_text(re.compile("Failed 503.*2 of 3.*retry in 1 hour"))
    expect(page.locator(".figures")).to_contain_text("Delivered0Failed2")
    page.get_by_role("slider").press("Home")
    expect(page.get_by_role("slider")).to_have_attribute(
        "aria-valuetext", re.compile(":00.[AP]M: 0 delivered, 0 failed")
    )
    assert_page_is_valid(page)

    get_button(page, "See the last failure").click()
    assert INDENTED_DATA.replace("\n", "\n  ") in get_by_label(dialog, "Payload").text_content()
    expect(get_by_label(dialog, "Response")).to_have_text(HTML_PAYLOAD)
    expect(dialog.get_by_role("listitem")).to_have_count(2)
    get_button(dialog, "Copy payload").click()
    assert read_clipboard(page).encode() == workspace.list_received_requests()[0].body
    assert_page_is_valid(page)

    workspace.set_response(endpoint, 200)
    get_button(dialog, "Replay").click()
    expect(dialog).to_contain_text("The replay was delivered.")
    expect(dialog.get_by_role("listitem")).to_have_count(3)
    get_button(dialog, "Close").click()
    get_by_label(page, "Status").select_option("Delivered")
    expect(page.locator("tbody tr")).to_have_text([re.compile("Delivered 200.*Replay")])

    get_link(page, "Events").click()
    get_button(page, "email.sent").click()
    assert get_by_label(dialog, "Data").text_content() == INDENTED_DATA
    expect(dialog.locator("tbody tr").first).to_contain_text("Delivered 200")
    assert_page_is_valid(page)


def test_owner_enables_automatically_disabled_endpoint_and_recovers_events(page, workspace):
    endpoint = workspace.add_endpoint("gone", 410)
    missed_event_ids = [workspace.publish("email.sent")["id"]]
    wait_until(lambda: not workspace.list_endpoints()[0]["enabled"])
    missed_event_ids.append(workspace.publish("email.bounced")["id"])
    workspace.set_response(endpoint, 200)

    open_endpoint(page, workspace, endpoint)
    expect(page.get_by_text(workspace.list_endpoints()[0]["disabled_reason"])).to_be_visible()
    get_button(page, "Enable").click()
    expect(page.get_by_label("Also send the events that it missed")).to_be_checked()
    assert_page_is_valid(page)
    get_button(page.get_by_role("dialog"), "Enable").click()
    expect(page.get_by_text("Checked 2 events: 2 delivered now.")).to_be_visible()
    expect(page.get_by_text("Recovery finished")).to_be_visible()
    assert sorted(request.headers["webhook-id"] for request in workspace.list_received_requests()[1:]) == sorted(
        missed_event_ids
    )


def test_reader_on_mobile_in_dark_mode_sees_health_but_no_content_or_controls(page, workspace):
    for name, status in [("private-up", 200), ("private-down", 400), ("private-gone", 410)]:
        workspace.add_endpoint(name, status, description=f"{status} {HTML_PAYLOAD}")
    workspace.call_api("PATCH", f"webhooks/{workspace.add_endpoint('private')['id']}", json={"enabled": False})
    workspace.publish("email.sent", '{"private":1}')
    wait_until(
        lambda: sum(endpoint_entry["consecutive_failures"] > 0 for endpoint_entry in workspace.list_endpoints()) == 2
    )
    wait_until(lambda: len(workspace.list_attempts()) == 3)
    write_controls = re.compile("Add|Edit|Send test|Send example|Pause|Recover|Enable|Disable|Rotate|Delete|Replay")

    def assert_read_only():
        assert_page_is_valid(page)
        expect(page.locator("body")).not_to_contain_text("private")
        expect(page.locator("a, button").filter(has_text=write_controls)).to_have_count(0)

    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(workspace.create_console_url("reader", owner=False) + "&theme=dark")
    expect(page.locator("tbody .pill")).to_have_text(
        ["Disabled by your team", "Disabled by Pombo", "Failing", "Active"]
    )
    assert_read_only()
    page.get_by_text(f"410 {HTML_PAYLOAD}").click()
    get_button(page, "email.sent").click()
    expect(page.get_by_text("Only owners with write access can see payloads")).to_be_visible()
    assert_read_only()
    page.keyboard.press("Escape")
    get_link(page, "Settings").click()
    expect(get_heading(page, "Signing")).to_be_visible()
    assert_read_only()
    page.get_by_label("Sections").get_by_text("Attempts").click()
    expect(get_button(page, "email.sent")).to_have_count(3)
    assert_read_only()


def test_endpoint_can_be_added_and_tested_with_keyboard_only(page, workspace):
    def tab_to(control):
        expect(control).to_be_visible()
        for _ in range(50):
            if control.evaluate("(element) => element === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {control}")

    def activate_control(control):
        tab_to(control)
        page.keyboard.press("Enter")

    page.goto(workspace.create_console_url())
    activate_control(get_link(page, "Add endpoint"))
    expect(get_heading(page, "Add endpoint")).to_be_focused()
    tab_to(get_by_label(page, "Endpoint URL"))
    page.keyboard.insert_text(f"{workspace.site.url}/{workspace.id}")
    page.keyboard.press("Enter")
    activate_control(get_button(page, "I have saved it"))
    activate_control(get_button(page, "Send test"))
    expect(page.get_by_role("dialog")).to_contain_text("Delivered 200")
    page.keyboard.press("Escape")
    expect(get_button(page, "Send test")).to_be_focused()
    activate_control(get_button(page, "webhook.test"))
    expect(page.get_by_role("dialog")).to_contain_text("Delivered 200")
    page.keyboard.press("Escape")
    expect(get_button(page, "webhook.test")).to_be_focused()
