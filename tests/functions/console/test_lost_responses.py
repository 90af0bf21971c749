"""Tests requests that succeed but whose response is lost, and requests that the API rejects."""

import pytest
from playwright.sync_api import expect

from tests.functions.console.harness import (
    HTML_PAYLOAD,
    get_button,
    get_by_label,
    get_link,
    has_valid_signature,
    open_edit_form,
    open_endpoint,
    save_changes,
)

UNREACHABLE_MESSAGE = "The server could not be reached"


@pytest.fixture
def expected_errors():
    return ["ERR_FAILED", "status of 409", "status of 410"]


def drop_responses(page, method, count):
    """Forwards the next `count` requests with `method` to the API and drops their responses."""
    dropped_responses = []

    def handle_route(route):
        if route.request.method != method or len(dropped_responses) == count:
            return route.fallback()
        dropped_responses.append(route.fetch())
        return route.abort()

    page.route("**/v1/**", handle_route)


def get_displayed_secret(page):
    return page.locator("dialog.kept .copyable code").text_content()


def test_saving_old_url_after_lost_response_restores_it(page, workspace):
    endpoint = workspace.add_endpoint("hook")
    open_edit_form(page, workspace, endpoint)
    drop_responses(page, "PATCH", 1)
    get_by_label(page, "Endpoint URL").fill(f"{workspace.site.url}/wrong")
    get_button(page, "Save changes").click()
    expect(page.get_by_text(UNREACHABLE_MESSAGE)).to_be_visible()
    get_by_label(page, "Endpoint URL").fill(endpoint["url"])
    save_changes(page)
    assert workspace.list_endpoints()[0]["url"] == endpoint["url"]


@pytest.mark.parametrize("dropped_count", [1, 2])
def test_rotation_with_lost_response_shows_new_secret_and_keeps_deployed_secret(page, dialog, workspace, dropped_count):
    endpoint = workspace.add_endpoint("hook")
    open_endpoint(page, workspace, endpoint)
    get_link(page, "Settings").click()
    get_button(page, "Rotate secret").click()
    drop_responses(page, "POST", dropped_count)
    get_button(dialog, "Rotate").click()
    if dropped_count == 2:
        expect(dialog).to_contain_text(UNREACHABLE_MESSAGE)
        get_button(dialog, "Rotate").click()
    secret, request = get_displayed_secret(page), workspace.send_test_request(endpoint)
    assert has_valid_signature(request, secret)
    assert has_valid_signature(request, endpoint["signing_secret"])


def test_retrying_create_after_lost_response_adds_no_duplicate_even_after_edit(page, dialog, workspace):
    page.goto(workspace.create_console_url())
    get_link(page, "Add endpoint").click()
    get_by_label(page, "Endpoint URL").fill(f"{workspace.site.url}/{workspace.id}")
    drop_responses(page, "POST", 2)
    get_button(page, "Add endpoint").click()
    expect(page.get_by_text(UNREACHABLE_MESSAGE)).to_be_visible()
    get_by_label(page, "Description").fill("second thoughts")
    get_button(page, "Add endpoint").click()
    expect(dialog).to_contain_text("Your earlier try had added the endpoint")
    [endpoint] = workspace.list_endpoints()
    assert has_valid_signature(workspace.send_test_request(endpoint), get_displayed_secret(page))


def test_retrying_test_send_after_lost_response_sends_one_request(page, workspace):
    open_endpoint(page, workspace, workspace.add_endpoint("hook"))
    page.route("**/test", lambda route: route.fetch() and route.abort(), times=1)
    get_button(page, "Send test").click()
    expect(page.get_by_text(UNREACHABLE_MESSAGE)).to_be_visible()
    get_button(page, "Send test").click()
    expect(page.get_by_role("dialog")).to_contain_text("Delivered 200")
    assert len(workspace.list_received_requests()) == 1


def test_page_load_failure_is_shown_and_can_be_retried(page, workspace, expected_errors):
    expected_errors.append("status of 502")
    page.route("**/v1/webhooks?*", lambda route: route.fulfill(status=502, body=HTML_PAYLOAD), times=1)
    page.goto(workspace.create_console_url())
    expect(page.get_by_role("alert")).to_contain_text("The server answered 502")
    get_button(page, "Try again").click()
    expect(page.get_by_text("No endpoints yet")).to_be_visible()


@pytest.mark.parametrize(
    ("status", "code", "expected_text"),
    [(429, "rate_limited", "too many requests. Try again in 7 seconds."), (503, "unavailable", "The service is busy.")],
)
def test_client_error_is_shown_as_user_facing_message(page, workspace, expected_errors, status, code, expected_text):
    expected_errors.append(f"status of {status}")
    open_endpoint(page, workspace, workspace.add_endpoint("hook"))
    body = f'{{"error":{{"code":"{code}","message":"Use the same idempotency key."}}}}'
    page.route("**/test", lambda route: route.fulfill(status=status, headers={"Retry-After": "7"}, body=body))
    get_button(page, "Send test").click()
    expect(page.locator(".toast")).to_contain_text(expected_text)
