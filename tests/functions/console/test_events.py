"""Tests looking up an event's outcomes and its event type in the console."""

import json
import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.functions.console.browsers import in_both_browsers
from tests.functions.console.harness import (
    HTML_PAYLOAD,
    assert_page_is_responsive,
    assert_page_is_valid,
    get_button,
    get_by_label,
    get_link,
    get_section_link,
    modify_responses,
    open_endpoint,
    trigger_visibility_change,
)


@in_both_browsers
def test_event_is_found_by_id_and_shows_outcome_per_endpoint(page, dialog, workspace):
    workspace.add_endpoint("up")
    workspace.add_endpoint("down", 503)
    workspace.add_endpoint("other", event_types=["invoice.paid"])
    workspace.add_endpoint("picky", filter={"data": {"n": [1]}})
    event_id = workspace.publish("email.sent")["id"]
    workspace.publish("email.replied")
    workspace.wait_for_attempts(3)
    page.goto(workspace.create_console_url())
    get_section_link(page, "Events").click()
    get_by_label(page, "Event ID").fill(f" {event_id.upper()} ")
    expect(page.locator("tbody tr")).to_have_count(1)
    get_button(page, "email.sent").click()
    for name, text in [("up", "Delivered 200"), ("down", "Retrying"), ("other", "not subscribed"), ("picky", "filter")]:
        expect(dialog.locator(".outcome", has_text=f"/{name}")).to_contain_text(text)
    assert_page_is_valid(page)

    get_button(dialog, "2 of 3").click()
    expect(dialog).to_contain_text("HTTP 503")
    page.keyboard.press("Escape")
    expect(get_button(dialog, "2 of 3")).to_be_focused()


def test_event_with_no_attempt_is_found_from_the_attempt_log(page, dialog, workspace):
    endpoint = workspace.update_endpoint(workspace.add_endpoint("off"), enabled=False)
    event_id = workspace.publish("email.sent")["id"]
    open_endpoint(page, workspace, endpoint)
    get_by_label(page, "Event ID").fill(event_id)
    get_button(page, "See what became of this event").click()
    expect(dialog).to_contain_text("The endpoint was disabled. A recovery sends it.")


def test_clearing_event_id_field_restores_full_list(page, workspace):
    event_id = workspace.publish_batch(2)[0]["id"]
    page.goto(workspace.create_console_url())
    get_section_link(page, "Events").click()
    search_input = get_by_label(page, "Event ID")
    search_input.fill(event_id)
    expect(page.locator("tbody tr")).to_have_count(1)
    bounding_box = search_input.bounding_box()
    search_input.click(position={"x": bounding_box["width"] - 16, "y": bounding_box["height"] / 2})
    expect(search_input).to_be_empty()
    expect(page.locator("tbody tr")).to_have_count(2)


def test_null_data_is_distinguished_from_hidden_data(page, dialog, workspace):
    workspace.publish("email.sent", "null")
    page.goto(workspace.create_console_url())
    get_section_link(page, "Events").click()
    get_button(page, "email.sent").click()
    expect(get_by_label(dialog, "Data")).to_have_text("null")
    workspace.set_member("owner", owner=False)
    trigger_visibility_change(page)
    expect(dialog).to_contain_text("Only owners with write access can see an event's data.")


def test_largest_and_deepest_data_is_shown_in_full(page, workspace):
    data = '{"a":' * 90 + '["' + "\\n" * 60_000 + '"' + ",1.0" * 30_000 + "]" + "}" * 90
    workspace.publish("email.sent", data)
    page.goto(workspace.create_console_url())
    get_link(page, "Events").click()
    get_button(page, "email.sent").click()
    assert get_by_label(page, "Data").text_content() == data


def test_catalogue_shows_a_types_example_and_schema(page, workspace):
    page.goto(workspace.create_console_url())
    get_link(page, "Event types").click()
    page.locator("summary").click()
    expect(get_by_label(page, "Example data")).to_contain_text('"cents": 9007199254740993')
    expect(get_by_label(page, "Schema")).to_contain_text('"required"')
    assert_page_is_valid(page)
    get_by_label(page, "Search types").fill(" BOUNCE")
    expect(page.locator(".type code")).to_have_text(["email.bounced"])


def test_type_shows_its_label_beside_its_description_and_is_found_by_its_family(page, workspace):
    page.goto(workspace.create_console_url())
    get_section_link(page, "Event types").click()
    get_by_label(page, "Search types").fill("Invoice.* ")
    expect(page.locator(".type-line")).to_have_text([re.compile("invoice.paidPaid · Money arrived.")])


def test_types_are_listed_without_their_schemas_and_an_example_can_be_sent(page, dialog, workspace):
    workspace.call_api("PUT", "event-types/order.old", json={"deprecated": True, "default": False})
    workspace.add_endpoint("hook", event_types=["email.sent"])
    responses = []
    page.on("response", lambda response: "/v1/webhooks/events" in response.url and responses.append(response))
    page.goto(workspace.create_console_url())
    get_section_link(page, "Event types").click()
    expect(page.locator(".type", has_text="order.old")).to_contain_text("Deprecated")
    assert {"cents" in response.text() for response in responses} == {False}

    page.locator("summary").click()
    get_button(page, "Send example").click()
    expect(get_by_label(dialog, "Example data")).to_contain_text("9007199254740993")
    assert_page_is_responsive(page)
    get_button(dialog, "Send").click()
    expect(dialog).to_contain_text("Delivered 200")
    [request] = workspace.list_received_requests()
    assert (request.headers["X-Pombo-Test"], json.loads(request.body)["type"]) == ("true", "invoice.paid")


def test_events_and_attempts_are_found_by_type_and_an_event_by_its_reference(page, dialog, workspace):
    workspace.add_endpoint("hook")
    workspace.publish("email.sent", reference=HTML_PAYLOAD, channels=["eu"], ordering_key="order-7")
    workspace.publish("invoice.paid", '{"cents":1}')
    workspace.publish("email.bounced", deliver_at=(datetime.now(UTC) + timedelta(days=2)).isoformat())
    workspace.wait_for_attempts(2)
    page.goto(workspace.create_console_url())
    get_section_link(page, "Attempts").click()
    get_by_label(page, "Event type").fill(" Invoice.* ")
    page.keyboard.press("Enter")
    expect(page.locator("tbody .opener")).to_have_text(["invoice.paid"])

    get_section_link(page, "Events").click()
    expect(page.locator("tbody tr").first).to_contain_text("email.bouncedScheduled for")
    assert_page_is_responsive(page)
    get_by_label(page, "Reference").fill(HTML_PAYLOAD)
    page.keyboard.press("Enter")
    expect(page.locator("tbody .opener")).to_have_text(["email.sent"])
    get_button(page, "email.sent").click()
    expect(dialog.locator(".facts")).to_contain_text(f"Reference{HTML_PAYLOAD}ChannelseuOrdering keyorder-7")


def test_timed_out_search_does_not_report_empty_result(page, workspace):
    modify_responses(page, "**/v1/events?*", lambda response: response.update(has_more=True, next_cursor="further"))
    page.goto(workspace.create_console_url())
    get_section_link(page, "Events").click()
    expect(page.get_by_text("Nothing found so far")).to_be_visible()
    expect(get_button(page, "Older")).to_be_visible()
