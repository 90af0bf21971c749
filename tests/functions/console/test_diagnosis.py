"""Tests the runbook's procedure for missing events: one console page identifies each possible cause."""

import re

import pytest
from playwright.sync_api import expect

from tests.functions.console.harness import assert_page_is_responsive, get_button, get_by_label, get_section_link


@pytest.fixture(scope="module")
def config():
    return 'events = "any"'


def get_finding(page, name):
    return page.locator(".finding", has=page.locator(".card-head", has_text=name))


def open_diagnosis_page(page, console_url):
    page.goto(console_url)
    get_section_link(page, "Diagnosis").click()


def test_each_cause_is_shown_for_its_endpoint(page, workspace):
    workspace.add_endpoint("off", enabled=False)
    workspace.add_endpoint("resting", paused=True)
    workspace.add_endpoint("picky", filter={"data": {"n": [9007199254740993]}})
    workspace.add_endpoint("other", event_types=["invoice.*"])
    workspace.add_endpoint("down", 400)
    workspace.add_endpoint("fine")
    workspace.publish("email.sent")
    workspace.wait_for_attempts(2)

    open_diagnosis_page(page, workspace.create_console_url())
    for name, cause, detail in [
        ("/off", "Disabled", "No events are sent or queued for it."),
        ("/resting", "Paused", "Events wait"),
        ("/picky", "Filtered", "9007199254740993"),
        ("/other", "Not subscribed", "Subscribes toinvoice.*"),
        ("/down", "Failing", "HTTP 400"),
        ("/fine", "Delivered", "It has accepted"),
    ]:
        expect(get_finding(page, name).locator(".card-head .pill")).to_have_text(cause)
        expect(get_finding(page, name)).to_contain_text(detail)
    assert_page_is_responsive(page)

    get_button(get_finding(page, "/resting"), "Resume").click()
    expect(get_finding(page, "/resting").locator(".card-head .pill")).to_have_text(re.compile("Waiting|Delivered"))


def test_reader_sees_that_no_event_was_published(page, workspace):
    workspace.add_endpoint("hook", description="Billing")
    workspace.publish("email.sent")
    open_diagnosis_page(page, workspace.create_console_url("reader", owner=False))
    get_by_label(page, "Event type").fill("invoice.paid")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No invoice.paid event was published in the last")).to_be_visible()

    get_by_label(page, "Event type").clear()
    get_by_label(page, "Since date").fill("2999-01-01")
    expect(page.locator(".banner")).to_contain_text(re.compile("Nothing was published since.*The last one was"))
    expect(get_finding(page, "Billing")).to_contain_text("Nothing to send")
    assert_page_is_responsive(page)


def test_frequent_type_does_not_hide_outcome_of_rare_type(page, workspace):
    workspace.add_endpoint("rare", 400, event_types=["invoice.paid"])
    workspace.publish("invoice.paid", '{"cents":1}')
    workspace.publish_batch(10)
    workspace.wait_for_attempts(1)
    open_diagnosis_page(page, workspace.create_console_url())
    expect(get_finding(page, "/rare").locator(".card-head .pill")).to_have_text("Failing")
