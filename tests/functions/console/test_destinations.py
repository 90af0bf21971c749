"""Tests the console with endpoints that have no URL: pull endpoints and AWS destinations."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.functions.console.harness import (
    assert_page_is_responsive,
    get_button,
    get_by_label,
    get_heading,
    get_link,
    get_section_link,
    modify_responses,
    save_changes,
    trigger_visibility_change,
)
from tests.support.polling import wait_until

QUEUE_URL = "https://sqs.us-east-1.amazonaws.com/210987654321/hooks"
ROLE_ARN = "arn:aws:iam::210987654321:role/hooks"


@pytest.fixture(scope="module")
def config():
    return 'destinations = ["http", "pull", "sqs", "eventbridge"]'


def open_add_endpoint_form(page, workspace):
    page.goto(workspace.create_console_url())
    get_link(page, "Add endpoint").click()


def test_pull_endpoint_is_added_and_messages_remain_until_acknowledged(page, dialog, workspace):
    open_add_endpoint_form(page, workspace)
    get_by_label(page, "Endpoint URL").fill("https://left.behind.example/")
    page.get_by_role("radio", name="Pull").check()
    get_button(page, "Add endpoint").click()
    get_button(dialog, "I have saved it").click()
    [endpoint] = workspace.list_endpoints()
    assert (endpoint["type"], endpoint["url"]) == ("pull", None)
    get_link(page, "Edit").click()
    get_by_label(page, "Description").fill("Laptop")
    save_changes(page)

    workspace.publish("email.sent")
    path = f"webhooks/{endpoint['id']}/messages"
    [message] = wait_until(lambda: workspace.call_api("GET", path)["data"])
    get_section_link(page, "Diagnosis").click()
    expect(page.locator(".finding")).to_contain_text("Not fetched")
    get_link(page, f"Laptop · Pull endpoint {endpoint['id'][-6:]}").click()
    get_link(page, "Inbox").click()
    expect(get_by_label(page, "Waiting messages")).to_contain_text(message["event_id"])
    assert_page_is_responsive(page)

    workspace.call_api("POST", f"{path}/ack", json={"ids": [message["id"]]})
    trigger_visibility_change(page)
    expect(page.get_by_text("Nothing to fetch")).to_be_visible()
    get_link(get_by_label(page, "Endpoint"), "Attempts").click()
    expect(page.locator("tbody .pill")).to_have_text("Delivered")
    get_button(page, "email.sent").click()
    expect(dialog).to_contain_text("Your consumer acknowledged it.")
    expect(page.locator("body")).not_to_contain_text(re.compile("null|undefined|No HTTP status"))
    get_button(dialog, "Close").click()
    get_button(page, "Send test").click()
    expect(dialog).to_contain_text("It was put in the inbox")


def test_form_shows_trust_policy_and_displays_error_beside_field(page, workspace, expected_errors):
    expected_errors.append("status of 422")
    open_add_endpoint_form(page, workspace)
    page.get_by_role("radio", name="Amazon SQS").check()
    get_button(page, "Copy trust policy").click()
    copied_policy = json.loads(page.evaluate("navigator.clipboard.readText()"))
    assert copied_policy == workspace.call_api("GET", "webhooks/destinations")["trust_policy"]

    role_input = page.get_by_role("textbox", name="Role ARN")
    get_by_label(page, "Queue URL").fill("https://example.com/hooks")
    role_input.fill(f" {ROLE_ARN} ")
    get_button(page, "Add endpoint").click()
    expect(get_by_label(page, "Queue URL")).to_have_accessible_description(re.compile("as AWS shows it"))
    assert_page_is_responsive(page)
    get_by_label(page, "Queue URL").fill(QUEUE_URL)
    get_button(page, "Add endpoint").click()
    get_button(page, "I have saved it").click()
    [endpoint] = workspace.call_api("GET", "webhooks")["data"]
    assert (endpoint["destination"]["queue_url"], endpoint["destination"]["role_arn"]) == (QUEUE_URL, ROLE_ARN)


def test_settings_of_a_bus_show_its_role_and_the_trust_policy(page, workspace):
    endpoint = workspace.call_api("POST", "webhooks", json={"type": "pull"})
    bus_arn = "arn:aws:events:us-east-1:210987654321:event-bus/default"
    external_id = workspace.call_api("GET", "webhooks/destinations")["external_id"]
    destination = {"event_bus_arn": bus_arn, "role_arn": ROLE_ARN, "external_id": external_id}
    modify_responses(
        page, f"**/{endpoint['id']}", lambda body: body.update(type="eventbridge", destination=destination)
    )
    page.goto(workspace.create_console_url())
    page.locator("tbody tr").click()
    get_link(page, "Settings").click()
    expect(get_heading(page, bus_arn)).to_be_visible()
    expect(get_by_label(page, "Trust policy")).to_contain_text(external_id)
    assert_page_is_responsive(page)
    get_link(page, "Edit").click()
    expect(get_by_label(page, "Event bus ARN")).to_have_value(bus_arn)
    get_button(page, "Save changes").click()
    expect(page.get_by_text("Nothing was changed.")).to_be_visible()
