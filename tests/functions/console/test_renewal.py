"""Tests that an embedded console renews its token through the host page without interrupting the user."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.functions.console.browsers import in_both_browsers
from tests.functions.console.harness import (
    get_button,
    get_by_label,
    get_heading,
    get_link,
    save_changes,
    trigger_visibility_change,
)

BLOCK_STORAGE_SCRIPT = """for (const name of ["sessionStorage", "localStorage"])
    Object.defineProperty(window, name, { get() { throw new DOMException("denied", "SecurityError"); } })"""

RENEWAL_SCRIPTS = {
    "replace": "(frame, address) => frame.contentWindow.location.replace(address)",
    "src": "(frame, address) => { frame.src = address }",
}


@pytest.fixture(scope="module")
def config(site):
    return f'[console]\nframe_origins = ["{site.url}"]'


@pytest.fixture
def expected_errors():
    return ["status of 401"]


def open_in_frame(page, workspace, console_url):
    page.goto(f"{workspace.site.url}/?{quote(console_url)}")
    return page.frame_locator("iframe")


def renew_token(page, console_url, renewal_method="replace"):
    page.locator("iframe").evaluate(RENEWAL_SCRIPTS[renewal_method], console_url)


def wait_for_renewal_request(page):
    page.wait_for_function("messageTypes.includes('pombo.token_expired')")


def expire_token(page, console_url):
    """Responds with 401 `token_expired` to all further API requests that use the token in `console_url`."""
    authorization = f"Bearer {console_url.partition('#token=')[2]}"

    def handle_route(route):
        if route.request.headers["authorization"] != authorization:
            return route.fallback()
        return route.fulfill(status=401, body='{"error":{"code":"token_expired","message":"It has expired."}}')

    page.route("**/v1/**", handle_route)


def edit_description(frame, endpoint):
    get_link(frame, endpoint["url"]).click()
    get_link(frame, "Edit").click()
    get_by_label(frame, "Description").fill("half typed")


@in_both_browsers
@pytest.mark.parametrize("renewal_method", RENEWAL_SCRIPTS)
def test_renewal_preserves_dialog_input_focus_scroll_and_history(page, workspace, renewal_method):
    endpoint = workspace.add_endpoint("hook")
    frame = open_in_frame(page, workspace, workspace.create_console_url())
    get_link(frame, endpoint["url"]).click()
    get_link(frame, "Settings").click()
    get_button(frame, "Rotate secret").click()
    secret_input = get_by_label(frame, "Your own signing secret")
    secret_input.fill("half typed")

    def get_input_state():
        return secret_input.evaluate(
            "(input) => [input.value, document.activeElement === input, scrollY, location.hash]"
        )

    initial_state, history_length, console_url = (
        get_input_state(),
        page.evaluate("history.length"),
        workspace.create_console_url(ttl=7200),
    )
    with page.expect_response(
        lambda response: console_url.endswith(response.request.headers.get("authorization", "?")[7:])
    ):
        renew_token(page, console_url, renewal_method)
    assert initial_state[2] > 0
    assert get_input_state() == initial_state
    assert page.evaluate("history.length") == history_length


def test_renewal_is_requested_before_token_expires(page, workspace):
    page.clock.install()
    frame = open_in_frame(page, workspace, workspace.create_console_url())
    expect(frame.get_by_text("No endpoints yet")).to_be_visible()
    page.clock.fast_forward("58:00")
    assert page.evaluate("messageTypes") == []
    page.clock.fast_forward("01:10")
    wait_for_renewal_request(page)
    expect(frame.get_by_text("This link has expired")).to_have_count(0)


def test_save_with_expired_token_is_retried_with_new_token(page, workspace):
    endpoint, console_url = workspace.add_endpoint("hook"), workspace.create_console_url()
    frame = open_in_frame(page, workspace, console_url)
    edit_description(frame, endpoint)
    expire_token(page, console_url)
    get_button(frame, "Save changes").click()
    wait_for_renewal_request(page)
    renew_token(page, workspace.create_console_url(ttl=7200))
    expect(frame.get_by_text("Changes saved.")).to_be_visible()
    assert workspace.list_endpoints()[0]["description"] == "half typed"


def test_pending_save_is_not_sent_as_another_member(page, workspace):
    endpoint, console_url = workspace.add_endpoint("hook"), workspace.create_console_url()
    frame = open_in_frame(page, workspace, console_url)
    edit_description(frame, endpoint)
    expire_token(page, console_url)
    get_button(frame, "Save changes").click()
    wait_for_renewal_request(page)
    renew_token(page, workspace.create_console_url("colleague"))
    expect(frame.get_by_role("banner")).to_contain_text("colleague@example.com")
    expect(get_by_label(frame, "Description")).to_be_empty()
    assert workspace.list_endpoints()[0]["description"] is None


def test_late_renewal_restores_form_with_error_visible(page, workspace):
    endpoint, console_url = workspace.add_endpoint("hook"), workspace.create_console_url()
    page.clock.install()
    frame = open_in_frame(page, workspace, console_url)
    edit_description(frame, endpoint)
    expire_token(page, console_url)
    get_button(frame, "Save changes").click()
    wait_for_renewal_request(page)
    page.clock.fast_forward(10_000)
    expect(get_heading(frame, "This link has expired")).to_be_visible()
    renew_token(page, workspace.create_console_url(ttl=7200))
    expect(get_heading(frame, "This link has expired")).to_have_count(0)
    expect(frame.get_by_text("The link had to be renewed, so this was not done.")).to_be_in_viewport()
    expect(get_button(frame, "Save changes")).to_be_focused()
    assert workspace.list_endpoints()[0]["description"] is None
    save_changes(frame)


def test_secret_stays_readable_when_the_link_expires(page, dialog, workspace):
    console_url = workspace.create_console_url()
    page.goto(console_url)
    get_link(page, "Add endpoint").click()
    get_by_label(page, "Endpoint URL").fill(f"{workspace.site.url}/hook")
    get_button(page, "Add endpoint").click()
    expect(dialog).to_contain_text("Copy it now")
    expire_token(page, console_url)
    trigger_visibility_change(page)
    expect(get_heading(page, "This link has expired")).to_be_visible()
    get_button(page, "I have saved it").click()
    expect(page.locator("dialog")).to_have_count(1)


def test_frame_without_storage_survives_a_reload_and_an_expired_link(page, workspace):
    page.add_init_script(BLOCK_STORAGE_SCRIPT)
    open_in_frame(page, workspace, workspace.wait_for_token_expiry(workspace.create_console_url(ttl=1)))
    frame = page.frames[1]
    wait_for_renewal_request(page)
    renew_token(page, workspace.create_console_url(), "src")
    get_link(frame, "Add endpoint").click()
    with frame.expect_navigation():
        frame.evaluate("location.reload()")
    expect(get_heading(frame, "Add endpoint")).to_be_visible()
