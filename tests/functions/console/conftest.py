import json
from functools import cache, partial

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from pombo_local.background import run_dev_in_background
from tests.functions.console.browsers import CONTEXT_OPTIONS, launch_browser, skip_missing_dependency
from tests.functions.console.harness import AXE_SCRIPT_PATH, CATALOGUE, Workspace, run_site


# Not session-scoped: Playwright's running event loop prevents other tests from starting their own event loops.
@pytest.fixture(scope="package")
def get_browser():
    if not AXE_SCRIPT_PATH.exists():
        skip_missing_dependency("axe-core, from `npm ci`")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield cache(partial(launch_browser, playwright))


@pytest.fixture
def browser(request, get_browser):
    return get_browser(getattr(request, "param", "chromium"))


@pytest.fixture(scope="package")
def site():
    with run_site() as server:
        yield server


@pytest.fixture(scope="package")
def shared_dev_server(tmp_path_factory):
    """Runs `pombo dev` with a custom catalogue. The first retry is after a second, the next after more than an hour."""
    directory = tmp_path_factory.mktemp("dev")
    catalogue_file = directory / "events.json"
    catalogue_file.write_text(json.dumps({"events": CATALOGUE}), encoding="utf-8")
    with run_dev_in_background(
        directory, f"events = '{catalogue_file}'\nmax_endpoints = 4\nretry_schedule = [1, 4000]"
    ) as connection_info:
        yield connection_info


@pytest.fixture(scope="module")
def config():
    """A module overrides this with the text of a pombo.toml to get a dedicated server. The default is None."""


@pytest.fixture(scope="module")
def dev_server(get_browser, config, request, tmp_path_factory):
    """Yields the connection info of a server with the module's `config`, or `shared_dev_server` if it is None."""
    if config is None:
        yield request.getfixturevalue("shared_dev_server")
    else:
        with run_dev_in_background(tmp_path_factory.mktemp("dev"), config) as connection_info:
            yield connection_info


@pytest.fixture(scope="module")
def operator_client(dev_server):
    """An HTTP client with the admin key."""
    headers = {"Authorization": f"Bearer {dev_server['admin_key']}", "Content-Type": "application/json"}
    with httpx.Client(base_url=dev_server["url"], headers=headers, timeout=30, trust_env=False) as http_client:
        yield http_client


@pytest.fixture
def workspace(operator_client, site):
    return Workspace(operator_client, site)


@pytest.fixture
def expected_errors():
    """Substrings of browser console errors that the test causes intentionally, such as the report of a 422 response."""
    return []


@pytest.fixture
def time_zone():
    return "Asia/Kolkata"


@pytest.fixture
def page(browser, time_zone, expected_errors):
    """Yields a page. The test fails if the browser console logs an error that is not in `expected_errors`."""
    errors = []
    context_options = CONTEXT_OPTIONS[browser.browser_type.name]
    with browser.new_context(locale="en-US", timezone_id=time_zone, **context_options) as context:
        context.on("console", lambda message: message.type == "error" and errors.append(message.text))
        context.on("weberror", lambda web_error: errors.append(str(web_error.error)))
        page = context.new_page()
        yield page
        # Closing the context fails a route handler that is still running, and Playwright raises that in the next test.
        page.unroute_all(behavior="ignoreErrors")
    assert [error for error in errors if not any(expected_text in error for expected_text in expected_errors)] == []


@pytest.fixture
def dialog(page):
    """Returns the locator of the most recently opened dialog."""
    return page.get_by_role("dialog").last
