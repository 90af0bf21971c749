"""Tests that every page fits a 320 px viewport."""

from playwright.sync_api import expect

from tests.functions.console.browsers import in_both_browsers
from tests.functions.console.harness import (
    CLIPPED_CONTROLS_SCRIPT,
    assert_page_is_valid,
    get_button,
    get_heading,
    get_section_link,
    open_endpoint,
)


@in_both_browsers
def test_no_tab_filter_or_button_is_clipped(page, dialog, workspace):
    def assert_no_clipping():
        assert_page_is_valid(page)
        assert page.evaluate(CLIPPED_CONTROLS_SCRIPT) == []

    endpoint = workspace.add_endpoint("hook")
    workspace.publish("email.sent")
    workspace.wait_for_attempts(1)
    page.set_viewport_size({"width": 320, "height": 640})
    open_endpoint(page, workspace, endpoint)
    assert_no_clipping()
    get_button(page, "Recover").click()
    assert_no_clipping()
    get_button(dialog, "Cancel").click()
    for name in ("Attempts", "Activity", "Events"):
        get_section_link(page, name).click()
        expect(get_heading(page, name)).to_be_visible()
        assert_no_clipping()
    get_button(page, "email.sent").click()
    assert_no_clipping()
