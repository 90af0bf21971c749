"""The rate limit of a workspace's credentials."""

import pytest

from pombo_core.workspaces.request_limits import LIMITS_PER_MINUTE
from tests.support.deployment import ApiClient

PUBLIC_URL = "https://hooks.example.com/in"


@pytest.fixture(autouse=True)
def low_rate_limits(monkeypatch):
    monkeypatch.setitem(LIMITS_PER_MINUTE, "sends", 3)
    monkeypatch.setitem(LIMITS_PER_MINUTE, "secrets", 3)


def test_sends_are_counted_over_credentials_and_instances_until_the_minute_ends(deployment, receiver):
    ana_client, path = (
        deployment.create_member("ana", owner=True),
        f"/webhooks/{deployment.create_endpoint(receiver)['id']}",
    )
    replay_path = f"{path}/deliveries/{deployment.owner.post(f'{path}/test').expect_success()['id']}/replay"
    deployment.restart()
    ana_client.post(replay_path).expect_success()
    ana_client.post(f"{path}/recover").expect_success()

    responses = [deployment.owner.post(route, key="k") for route in (f"{path}/test", replay_path, f"{path}/recover")]
    assert [(response.status, response.error["type"]) for response in responses] == [(429, "rate_limit_error")] * 3
    assert len(receiver.requests) == 2
    deployment.advance_clock(int(responses[0].headers["Retry-After"]))
    assert deployment.owner.post(f"{path}/test", key="k").expect_success()["delivery"]["status"] == "delivered"


def test_secret_requests_are_rate_limited_and_other_requests_are_not(deployment):
    path = f"/webhooks/{deployment.create_endpoint(PUBLIC_URL)['id']}"
    limited_requests = [
        ("POST", f"{path}/rotate-secret", {}),
        ("PATCH", path, {"headers": {"X-A": "1"}}),
        ("POST", "/webhooks", {"url": PUBLIC_URL}),
    ]
    assert [deployment.owner.request(*request).status for request in limited_requests * 2] == [
        200,
        200,
        429,
        429,
        429,
        429,
    ]
    assert len(deployment.list_keyrings()) == 1

    deployment.owner.patch(path, {"enabled": False}).expect_success()
    deployment.create_workspace("other").post("/webhooks", {"url": PUBLIC_URL}).expect_success()
    admin = ApiClient(deployment, deployment.admin_key, **{"x-workspace": "acme"})
    assert all(admin.request(*request).expect_success() for request in limited_requests * 2)
    deployment.owner.delete(path).expect_success()
