"""Tests console links and iframe embedding, with custom branding and an open catalogue."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.functions.console.harness import (
    HTML_PAYLOAD,
    Workspace,
    assert_page_is_valid,
    get_button,
    get_by_label,
    get_heading,
    get_link,
    run_site,
)


@pytest.fixture(scope="module")
def config(site):
    return f"""
        brand = "Acme"
        events = "any"
        [console]
        accent_color = "#ffdd00"
        frame_origins = ["{site.url}"]
    """


def test_token_is_removed_from_url_and_sent_only_in_header(page, workspace):
    console_url, requests = workspace.create_console_url(), []
    page.on("request", lambda request: requests.append(request))
    page.goto(console_url)
    get_link(page, "Activity").click()
    expect(page.get_by_text("No activity yet")).to_be_visible()
    page.reload()
    expect(page.get_by_text("No activity yet")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("No endpoints yet")).to_be_visible()

    base_url, token = console_url.split("#token=")
    assert page.url == f"{base_url}#/"
    for request in requests:
        assert request.url.startswith(base_url.removesuffix("console/"))
        assert token not in request.url
        assert not request.headers.get("referer")


def test_console_works_behind_a_path_prefix(page, workspace):
    paths = []

    def strip_prefix(route):
        paths.append(route.request.url.split("/")[3])
        route.fulfill(response=route.fetch(url=route.request.url.replace("/prefix/", "/")))

    page.route("**/*", strip_prefix)
    page.goto(workspace.create_console_url().replace("/console/", "/prefix/console/"))
    expect(page.get_by_text("No endpoints yet")).to_be_visible()
    assert paths == ["prefix"] * 6


def test_invalid_link_shows_reason_and_remedy(page, workspace, expected_errors):
    expected_errors.append("status of 401")
    expired_url = workspace.wait_for_token_expiry(workspace.create_console_url(ttl=1))
    base_url = expired_url.partition("#")[0]
    for console_url, title in [
        (base_url, "This page needs a link"),
        (f"{base_url}#token={quote('é' + HTML_PAYLOAD)}", "This link is not valid"),
        (workspace.create_console_url("reader", owner=False, scopes=[]), "You have no access to webhooks"),
        (expired_url, "This link has expired"),
    ]:
        page.goto(console_url)
        expect(get_heading(page, title)).to_be_visible()
    expect(page.get_by_text("Open Webhooks again from your Acme settings")).to_be_visible()
    assert_page_is_valid(page)


def test_link_to_another_workspace_clears_previous_workspace_state(page, workspace):
    endpoint = workspace.add_endpoint("first")
    page.goto(workspace.create_console_url())
    get_link(page, endpoint["url"]).click()
    expect(get_heading(page, endpoint["url"])).to_be_visible()
    page.goto(Workspace(workspace.http_client, workspace.site, "Second").create_console_url())
    expect(page.get_by_text("No endpoints yet")).to_be_visible()
    expect(page.get_by_role("banner")).to_contain_text("Second")
    expect(page.locator("body")).not_to_contain_text(workspace.id)


def test_origin_that_is_not_listed_cannot_frame_the_console(page, workspace, expected_errors):
    expected_errors.append("frame-ancestors")
    with run_site() as unlisted_site:
        with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.goto(f"{unlisted_site.url}/?{quote(workspace.create_console_url())}")
        expect(page.frame_locator("iframe").locator("#app")).to_have_count(0)


@pytest.mark.parametrize(("theme", "system_theme"), [("light", "dark"), ("dark", "light")])
def test_branding_is_readable_in_theme_requested_by_link(page, workspace, theme, system_theme):
    page.emulate_media(color_scheme=system_theme)
    page.goto(f"{workspace.create_console_url()}&theme={theme}")
    get_link(page, "Add endpoint").click()
    expect(get_button(page, "Add endpoint")).to_have_css("background-color", "rgb(255, 221, 0)")
    expect(page.locator("html")).to_have_css("color-scheme", theme)
    expect(page).to_have_title("Endpoints · Acme webhooks")
    assert_page_is_valid(page)


def test_owner_enters_event_types_and_selects_public_key_signing(page, workspace, expected_errors):
    expected_errors.append("status of 422")
    page.goto(workspace.create_console_url())
    get_link(page, "Add endpoint").click()
    get_by_label(page, "Endpoint URL").fill(f"{workspace.site.url}/hook")
    get_by_label(page, "Add a type or family").fill("invoice.*, <b>")
    page.get_by_text("Advanced").click()
    page.get_by_role("radio", name="Ed25519").check()
    get_button(page, "Add endpoint").click()
    expect(page.get_by_role("group", name="Events to send")).to_have_accessible_description(
        re.compile("joined by dots")
    )
    get_button(page, "Remove <b>").click()
    get_by_label(page, "Add a type or family").fill("user.created")
    page.keyboard.press("Enter")
    get_button(page, "Add endpoint").click()
    expect(get_heading(page, "Your public key")).to_be_visible()
    [endpoint] = workspace.list_endpoints()
    assert endpoint["event_types"] == ["invoice.*", "user.created"]
    get_button(page, "Done").click()
    get_link(page, "Settings").click()
    expect(page.get_by_text(endpoint["public_key"])).to_be_visible()
