"""Helpers for the browser tests: a webhook receiver, a test workspace and page assertions."""

import json
import threading
import uuid
from contextlib import contextmanager
from functools import cache
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.support.polling import wait_until

HTML_PAYLOAD = "<img src=x onerror=alert(1)><b>&amp;</b>"
AXE_SCRIPT_PATH = Path(__file__).parents[3] / "node_modules/axe-core/axe.min.js"
CATALOGUE = [
    {"id": "email.sent", "description": HTML_PAYLOAD},
    {"id": "email.bounced", "label": HTML_PAYLOAD},
    {"id": "email.replied", "default": False},
    {
        "id": "invoice.paid",
        "label": "Paid",
        "description": "Money arrived.",
        "example": {"cents": 9007199254740993},
        "schema": {"required": ["cents"]},
    },
]
CLIPPED_CONTROLS_SCRIPT = """[...document.querySelectorAll(
    ".tabs a, .button, .filters input, .filters select, .time-bound input")]
    .filter((control) => control.checkVisibility())
    .filter((control) => {
        const { left, right, width } = control.getBoundingClientRect();
        const unconstrainedCopy = control.cloneNode(true);
        unconstrainedCopy.style.cssText = "position: absolute; width: auto";
        control.after(unconstrainedCopy);
        const requiredWidth = control.matches("[type=date], [type=time]") ? unconstrainedCopy.offsetWidth : 0;
        unconstrainedCopy.remove();
        return left < 0 || right > innerWidth || width + 1 < requiredWidth;
    })
    .map((control) => control.outerHTML)"""


class _SiteHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        self.send_html(self.server.statuses.get(self.path, 200), self.server.bodies.get(self.path, HTML_PAYLOAD))

    def do_GET(self):
        frame_url = escape(unquote(self.path.partition("?")[2]))
        listener_script = "<script>messageTypes = []; onmessage = ({data}) => messageTypes.push(data.type)</script>"
        self.send_html(
            200, f'<link rel=icon href=data:,>{listener_script}<iframe src="{frame_url}" width=900 height=600>'
        )

    def send_html(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Location", "https://moved.example/hook")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def run_site():
    """Runs a third-party site. It responds to webhooks from `statuses` and `bodies`; `/?<link>` embeds the link."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _SiteHandler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests = []
        server.statuses = {}
        server.bodies = {}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


class Workspace:
    """A new workspace, accessed through the API with the admin key."""

    def __init__(self, http_client, site, name=HTML_PAYLOAD):
        self.http_client = http_client
        self.site = site
        self.id = f"ws-{uuid.uuid4().hex[:8]}"
        self.call_api("PUT", f"workspaces/{self.id}", json={"name": name})

    def call_api(self, method, path, **options):
        response = self.http_client.request(method, f"/v1/{path}", headers={"X-Workspace": self.id}, **options)
        assert response.is_success, response.text
        return response.json()

    def set_member(self, name, *, owner=True, scopes=("webhooks:read", "webhooks:write")):
        fields = {"email": f"{name}@example.com", "owner": owner, "scopes": scopes}
        self.call_api("PUT", f"workspaces/{self.id}/members/{name}", json=fields)

    def create_console_url(self, member_name="owner", *, ttl=3600, **permissions):
        self.set_member(member_name, **permissions)
        path = f"workspaces/{self.id}/members/{member_name}/tokens"
        return self.call_api("POST", path, json={"ttl_seconds": ttl})["console_url"]

    def wait_for_token_expiry(self, console_url):
        auth_headers = {"Authorization": f"Bearer {console_url.partition('#token=')[2]}"}
        wait_until(lambda: self.http_client.get("/v1/me", headers=auth_headers).status_code == 401)
        return console_url

    def add_endpoint(self, name, status=200, **fields):
        path = f"/{self.id}/{name}"
        self.site.statuses[path] = status
        return self.call_api("POST", "webhooks", json={"url": self.site.url + path, **fields})

    def update_endpoint(self, endpoint, **fields):
        return self.call_api("PATCH", f"webhooks/{endpoint['id']}", json=fields)

    def set_response(self, endpoint, status, body=HTML_PAYLOAD):
        path = endpoint["url"].removeprefix(self.site.url)
        self.site.statuses[path] = status
        self.site.bodies[path] = body

    def publish_batch(self, count):
        events = [{"workspace": self.id, "type": "email.sent", "data": {}}] * count
        return self.call_api("POST", "events/batch", json={"events": events})["data"]

    def send_test_request(self, endpoint):
        """Sends a test event to `endpoint` and returns the request that its receiver recorded."""
        self.call_api("POST", f"webhooks/{endpoint['id']}/test")
        return self.list_received_requests()[-1]

    def wait_for_attempts(self, count):
        wait_until(lambda: len(self.list_attempts()) == count)
        return self.list_attempts()

    def publish(self, event_type, data="{}", **fields):
        """Publishes an event. `data` is JSON text and is sent unmodified."""
        envelope_json = json.dumps({"workspace": self.id, "type": event_type, **fields})
        return self.call_api("POST", "events", content=f'{envelope_json[:-1]},"data":{data}}}')

    def list_endpoints(self):
        return self.call_api("GET", "webhooks")["data"]

    def list_attempts(self):
        return self.call_api("GET", "webhooks/deliveries?limit=100")["data"]

    def list_received_requests(self):
        return [request for request in self.site.requests if self.id in request.path]


def get_button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def get_link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def get_heading(scope, name):
    return scope.get_by_role("heading", name=name, exact=True)


def get_by_label(scope, label):
    return scope.get_by_label(label, exact=True)


def open_endpoint(page, workspace, endpoint):
    page.goto(workspace.create_console_url())
    get_link(page, endpoint["url"]).click()
    expect(get_heading(page, endpoint["url"])).to_be_visible()


def has_valid_signature(request, secret):
    return Webhook(secret).verify(request.body, dict(request.headers)) is not None


def open_edit_form(page, workspace, endpoint):
    open_endpoint(page, workspace, endpoint)
    get_link(page, "Edit").click()
    expect(get_heading(page, "Edit endpoint")).to_be_visible()


def save_changes(page):
    get_button(page, "Save changes").click()
    expect(page.get_by_text("Changes saved.")).to_be_visible()


def get_section_link(page, name):
    return get_link(page.get_by_label("Sections"), name)


def trigger_visibility_change(page):
    """Triggers the refresh that the console also runs periodically."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def modify_responses(page, url_pattern, modify):
    """Modifies the JSON of responses that match `url_pattern`, to simulate a state that is too brief to observe."""

    def handle_route(route):
        response = route.fetch()
        body = response.json()
        modify(body)
        route.fulfill(response=response, json=body)

    page.route(url_pattern, handle_route)


@cache
def _read_axe_source():
    return AXE_SCRIPT_PATH.read_text(encoding="utf-8")


def assert_page_is_valid(page):
    """Asserts that the loaded page has no injected markup, no horizontal scrolling and no serious axe violation."""
    expect(page.locator(".skeleton:visible")).to_have_count(0)
    assert page.locator("img, b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if not page.evaluate("'axe' in window"):
        page.evaluate(_read_axe_source())
    violations = page.evaluate(
        "axe.run({ preload: false, resultTypes: ['violations'] }).then((result) => result.violations)"
    )
    assert [
        (violation["id"], node["html"], node["failureSummary"])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ] == []


def assert_page_is_responsive(page):
    """Validates the page at the current viewport width and again at 320 px."""
    original_size = page.viewport_size
    assert_page_is_valid(page)
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate(CLIPPED_CONTROLS_SCRIPT) == []
    page.set_viewport_size(original_size)
