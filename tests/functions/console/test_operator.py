"""Tests the operator page."""

import json
import re

import boto3
import pytest
from playwright.sync_api import expect

from tests.functions.console.harness import (
    HTML_PAYLOAD,
    Workspace,
    assert_page_is_responsive,
    get_button,
    get_by_label,
    get_heading,
    get_link,
    get_section_link,
)
from tests.support.polling import wait_until


@pytest.fixture(scope="module")
def config():
    return "retry_schedule = [4000]\n[ingest]\nqueue = true"


@pytest.fixture
def open_operator_page(page, operator_client):
    def open_page(*scopes):
        page.goto(operator_client.post("/v1/operator-tokens", json={"scopes": scopes}).json()["console_url"])
        expect(page.get_by_label("Sections")).to_be_visible()

    return open_page


def test_operator_finds_failing_workspace_and_opens_it_as_reader(page, open_operator_page, operator_client, site):
    workspace = Workspace(operator_client, site, name=f"Café {HTML_PAYLOAD}")
    workspace.add_endpoint("private", 400)
    workspace.publish("email.sent")
    wait_until(lambda: workspace.list_endpoints()[0]["failing_since"])
    open_operator_page("support")
    assert "token" not in page.url
    expect(page.get_by_label("Sections").get_by_role("link")).to_have_text(["Workspaces", "Failing"])
    get_by_label(page, "Name or ID").fill(" CAFE")
    page.keyboard.press("Enter")
    expect(page.locator("tbody code")).to_have_text([workspace.id])
    assert_page_is_responsive(page)

    get_section_link(page, "Failing").click()
    expect(page.locator("tbody tr", has_text="Café")).to_contain_text("failing since")
    assert_page_is_responsive(page)
    get_link(page, f"Café {HTML_PAYLOAD}").click()
    expect(get_button(page, "See the last failure")).to_be_visible()
    page.reload()
    expect(get_by_label(page, "Operator's visit")).to_contain_text(f"You are in {workspace.id}, as a reader")
    expect(get_button(page, "See the last failure")).to_be_visible()
    expect(page.locator("body")).not_to_contain_text(re.compile("private|Edit"))
    assert_page_is_responsive(page)
    get_section_link(page, "Activity").click()
    expect(page.get_by_text("Opened this workspace's console")).to_have_count(1)

    get_link(page, "Back to the operator's page").click()
    expect(get_heading(page, "Workspaces")).to_be_visible()
    page.go_back()
    expect(get_heading(page, "Activity")).to_be_visible()


def test_deleted_workspace_returns_to_operator_page(page, open_operator_page, workspace, expected_errors):
    expected_errors.append("status of 404")
    open_operator_page("support")
    row = page.locator("tbody tr", has_text=workspace.id)
    expect(row).to_be_visible()
    workspace.call_api("DELETE", f"workspaces/{workspace.id}")
    row.click()
    expect(page.get_by_text("That workspace does not exist.")).to_be_visible()
    expect(get_heading(page, "Workspaces")).to_be_visible()


def test_api_key_is_rejected(page, dev_server):
    page.goto(f"{dev_server['url']}/console/#token={dev_server['admin_key']}")
    expect(page.get_by_role("alert")).to_contain_text("never a key")


def test_event_type_is_added_changed_and_archived(page, dialog, open_operator_page, operator_client, expected_errors):
    expected_errors.append("status of 422")
    open_operator_page("event_types:write")
    get_link(page, "Add type").click()
    get_by_label(page, "Name").fill("Email.Sent")
    get_button(page, "Add type").click()
    expect(get_by_label(page, "Name")).to_have_accessible_description(re.compile("email.sent exists already"))
    get_by_label(page, "Name").fill(" order.paid ")
    get_by_label(page, "Label").fill(HTML_PAYLOAD)
    get_by_label(page, "Schema").fill('{"required": ["cents"]}')
    get_by_label(page, "Example").fill("{}")
    get_button(page, "Add type").click()
    expect(get_by_label(page, "Example")).to_have_accessible_description(re.compile("cents"))
    assert_page_is_responsive(page)
    get_by_label(page, "Example").fill('{"cents": 9007199254740993}')
    get_button(page, "Add type").click()

    entry = page.locator("a.type-line", has_text="order.paid")
    entry.click()
    page.get_by_label("Deprecated").check()
    get_button(page, "Save changes").click()
    expect(entry).to_contain_text("Deprecated")
    saved_event_type = operator_client.get("/v1/event-types/order.paid").json()
    assert (saved_event_type["label"], saved_event_type["example"]) == (HTML_PAYLOAD, {"cents": 9007199254740993})
    entry.click()
    page.get_by_label("Deprecated").uncheck()
    get_button(page, "Archive").click()
    get_button(dialog, "Archive").click()
    expect(entry).to_contain_text("Archived")
    assert_page_is_responsive(page)


def test_events_are_counted_and_then_cancelled(page, dialog, open_operator_page, workspace):
    workspace.add_endpoint("hook", paused=True)
    cancelled_ids = [event["id"] for event in workspace.publish_batch(3)]
    other_type_id = workspace.publish("email.bounced")["id"]

    def get_outcome(event):
        return workspace.call_api("GET", f"events/{event}")["endpoints"][0]["outcome"]

    open_operator_page("admin")
    get_section_link(page, "Cancellations").click()
    get_link(page, "Cancel events").click()
    get_by_label(page, "From date").fill("2020-01-01")
    get_by_label(page, "Event types").fill("email.sent, ")
    get_by_label(page, "Workspaces").fill(workspace.id)
    assert_page_is_responsive(page)
    get_button(page, "Count events").click()
    expect(dialog).to_contain_text("3 events in 1 workspace")
    assert workspace.call_api("GET", "cancellations")["data"] == []
    later_event_id = workspace.publish("email.sent")["id"]
    assert_page_is_responsive(page)
    get_button(dialog, "Cancel them").click()
    expect(page.locator("tbody tr")).to_contain_text(workspace.id)
    wait_until(lambda: {get_outcome(event) for event in cancelled_ids} == {"cancelled"})
    assert [get_outcome(other_type_id), get_outcome(later_event_id)] == ["paused", "paused"]
    assert_page_is_responsive(page)

    get_button(page, "Remove").click()
    get_button(dialog, "Remove").click()
    expect(page.get_by_text("No cancellations")).to_be_visible()


def test_admin_erases_an_events_data(page, dialog, open_operator_page, workspace):
    workspace.set_response(workspace.add_endpoint("hook", 503), 503, "private")
    workspace.publish("email.sent", '"private"')
    workspace.wait_for_attempts(1)
    open_operator_page("admin")
    page.locator("tbody tr", has_text=workspace.id).click()
    get_section_link(page, "Events").click()
    get_button(page, "email.sent").click()
    get_button(dialog, "Erase data").click()
    get_button(dialog, "Erase").click()
    expect(dialog).to_contain_text(re.compile("Cancelled.*The data of this event has been erased."))
    assert_page_is_responsive(page)
    get_button(dialog, "1 of 2").click()
    expect(dialog).to_contain_text("The event's data was erased.")
    expect(dialog).not_to_contain_text(re.compile("private|Only owners|no body"))


def test_one_dead_letter_is_discarded_and_another_redriven(page, dialog, open_operator_page, dev_server, workspace):
    sqs = boto3.client("sqs", endpoint_url=dev_server["aws_endpoint_url"])
    for event_type in ("late.wanted", "late.unwanted"):
        message = {"workspace": workspace.id, "type": event_type, "data": HTML_PAYLOAD}
        sqs.send_message(QueueUrl=dev_server["ingest_queue_url"], MessageBody=json.dumps(message))
    wait_until(lambda: workspace.call_api("GET", "dead-letters?queue=ingest")["counts"]["ingest"] == 2)
    open_operator_page("admin")
    get_section_link(page, "Dead letters").click()
    expect(page.locator("tbody tr")).to_have_count(2)
    assert_page_is_responsive(page)
    page.locator("tbody tr", has_text="late.unwanted").click()
    expect(get_by_label(dialog, "Message")).to_contain_text(HTML_PAYLOAD)
    get_button(dialog, "Discard").click()
    expect(page.locator("tbody tr")).to_have_count(1)

    workspace.call_api("PUT", "event-types/late.wanted", json={})
    get_button(page, "Redrive").click()
    get_button(dialog, "Redrive").click()
    expect(page.get_by_text("Sent 1 message back.")).to_be_visible()
    assert [event["type"] for event in wait_until(lambda: workspace.call_api("GET", "events")["data"])] == [
        "late.wanted"
    ]
