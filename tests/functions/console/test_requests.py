"""Tests the console's forms for templates, OAuth2 and client certificates."""

import json
import re
from datetime import UTC, datetime, timedelta

import trustme
from playwright.sync_api import expect

from tests.functions.console.harness import (
    HTML_PAYLOAD,
    assert_page_is_responsive,
    get_button,
    get_by_label,
    get_heading,
    get_link,
    open_edit_form,
    save_changes,
)


def open_advanced_settings(page, workspace, endpoint):
    open_edit_form(page, workspace, endpoint)
    page.get_by_text("Advanced").click()


def test_preview_reflects_template_and_filter_and_matches_sent_request(page, workspace, expected_errors):
    expected_errors.append("status of 422")
    data = f'{{"cents":9007199254740993,"note":"{HTML_PAYLOAD}"}}'
    workspace.publish("invoice.paid", data)
    open_advanced_settings(page, workspace, workspace.add_endpoint("hook"))
    preview = get_by_label(page, "Preview")
    get_by_label(page, "Body").select_option("Slack message")
    expect(get_by_label(preview, "Result")).to_contain_text('"text"')
    get_by_label(page, "Body").select_option("Your own template")
    get_by_label(page, "Template").fill('{"n": "{% if %}"}')
    expect(preview.locator(".warn")).to_be_visible()
    get_by_label(page, "Template").fill('{"n": "{{ data.cents }}", "note": "{{ data.note }}"}')
    expect(get_by_label(preview, "Result")).to_contain_text('"n": 9007199254740993')
    get_by_label(page, "Filter").fill('{"type": ["invoice.paid"]}')
    expect(preview).to_contain_text("The filter lets this event through.")
    assert_page_is_responsive(page)
    get_by_label(page, "Preview with").select_option("A test event")
    expect(preview).to_contain_text("The filter holds this event back.")

    save_changes(page)
    expect(get_by_label(page, "Template")).to_contain_text("{{ data.cents }}")
    workspace.publish("invoice.paid", data)
    workspace.wait_for_attempts(1)
    assert json.loads(workspace.list_received_requests()[0].body) == {"n": 9007199254740993, "note": HTML_PAYLOAD}

    get_link(page, "Edit").click()
    get_by_label(page, "Preview with").select_option("The example of invoice.paid")
    get_link(page, "Cancel").click()
    expect(get_heading(page, "Signing")).to_be_visible()


def test_attempt_with_template_error_shows_cause(page, dialog, workspace):
    endpoint = workspace.add_endpoint("hook", template={"n": "{{ 1 | divided_by: data.n }}"})
    workspace.publish("email.sent", '{"n":0}')
    workspace.wait_for_attempts(2)
    page.goto(workspace.create_console_url())
    get_link(page, endpoint["url"]).click()
    get_button(page, "email.sent").first.click()
    expect(dialog).to_contain_text(re.compile("Not sent.*template: .*The template gave no body to send."))


def test_oauth2_secret_survives_edit_and_token_server_error_is_shown(page, dialog, workspace):
    token_server = {"url": f"{workspace.site.url}/{workspace.id}/token"}
    workspace.set_response(token_server, 400, '{"error":"invalid_scope"}')
    open_advanced_settings(page, workspace, workspace.add_endpoint("hook"))
    get_by_label(page, "Authentication").select_option("OAuth2 client credentials")
    get_by_label(page, "Token URL").fill(f" {token_server['url']} ")
    get_by_label(page, "Client ID").fill("acme")
    get_by_label(page, "Client secret").fill("s3cret")
    get_by_label(page, "Send ID and secret").select_option("In the request's body")
    save_changes(page)
    get_button(page, "Send test").click()
    expect(get_by_label(dialog, "Answer from the token server")).to_contain_text("invalid_scope")
    get_button(dialog, "Close").click()

    workspace.set_response(token_server, 200, '{"access_token":"t0ken","token_type":"Bearer"}')
    get_link(page, "Edit").click()
    get_by_label(page, "Scope").fill("hooks")
    assert_page_is_responsive(page)
    get_button(page, "Save changes").click()
    expect(get_heading(page, "Signing")).to_be_visible()
    get_button(page, "Send test").click()
    expect(dialog).to_contain_text("Delivered 200")
    *_, token_request, delivery_request = workspace.list_received_requests()
    assert {b"client_secret=s3cret", b"scope=hooks"} <= set(token_request.body.split(b"&"))
    assert delivery_request.headers["Authorization"] == "Bearer t0ken"


def test_certificate_is_added_survives_edit_shows_warning_and_is_removed(page, workspace, expected_errors):
    expected_errors.append("status of 422")
    certificate_authority = trustme.CA()
    certificate = certificate_authority.issue_cert(
        "acme.example", common_name="Acme", not_after=datetime.now(UTC) + timedelta(days=9)
    )
    endpoint = workspace.call_api("POST", "webhooks", json={"url": workspace.site.url.replace("http:", "https:")})
    open_advanced_settings(page, workspace, endpoint)
    with page.expect_file_chooser() as chooser_info:
        get_button(page, "Choose certificate file").click()
    chooser_info.value.set_files(
        {"name": "a.pem", "mimeType": "text/plain", "buffer": certificate.cert_chain_pems[0].bytes()}
    )
    get_by_label(page, "Private key").fill(certificate_authority.private_key_pem.bytes().decode())
    get_button(page, "Save changes").click()
    expect(get_by_label(page, "Private key")).to_have_accessible_description(re.compile("does not match"))
    get_by_label(page, "Private key").fill(certificate.private_key_pem.bytes().decode())
    save_changes(page)
    expect(page.locator(".banner.warn")).to_contain_text("The client certificate expires in 9 days.")
    expect(page.get_by_text("CN=Acme")).to_be_visible()
    assert_page_is_responsive(page)

    get_link(page, "Replace it").click()
    get_by_label(page, "Description").fill("Bank")
    assert_page_is_responsive(page)
    get_button(page, "Save changes").click()
    get_link(page, "Replace it").click()
    get_by_label(page, "Send no certificate").check()
    get_button(page, "Save changes").click()
    expect(get_heading(page, "Signing")).to_be_visible()
    [saved_endpoint] = workspace.list_endpoints()
    assert (saved_endpoint["description"], saved_endpoint["client_certificate"]) == ("Bank", None)
