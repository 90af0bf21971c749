"""Every route, with every kind of credential."""

from datetime import UTC, datetime

import pytest

from pombo_core.model.ids import generate_id
from pombo_functions.api.naming_conventions import NAMING_CONVENTIONS
from pombo_functions.api.routes import ROUTES
from tests.support.deployment import ApiClient
from tests.support.sources import disable_long_polling, list_dead_letters

ADMIN = {"admin"}
OPERATORS = {"admin", "admin's token"}
SUPPORT = OPERATORS | {"support", "support's token"}
PUBLISHERS = {"admin", "publisher"}
WRITERS = OPERATORS | {"full key", "write key", "owner", "owner who only writes"}
READERS = SUPPORT | {"full key", "read key", "owner", "member", "owner who only reads"}
TYPE_WRITERS = OPERATORS | {"type writer"}
EVERYONE = PUBLISHERS | TYPE_WRITERS | WRITERS | READERS | {"owner with no scope"}

CREDENTIALS_BY_ROUTE = {
    "GET /me": EVERYONE,
    "POST /events": PUBLISHERS,
    "POST /events/batch": PUBLISHERS,
    "PUT /event-types/<type>": TYPE_WRITERS,
    "DELETE /event-types/<type>": TYPE_WRITERS,
    "GET /event-types": READERS | PUBLISHERS | TYPE_WRITERS,
    "GET /event-types/<type>": READERS | PUBLISHERS | TYPE_WRITERS,
    "POST /operator-tokens": {"admin", "support", "type writer"},
    "GET /endpoints": SUPPORT,
    "GET /workspaces": SUPPORT,
    "PUT /workspaces/<id>": ADMIN,
    "GET /workspaces/<id>": SUPPORT,
    "DELETE /workspaces/<id>": ADMIN,
    "GET /workspaces/<id>/members": ADMIN,
    "PUT /workspaces/<id>/members/<member>": ADMIN,
    "GET /workspaces/<id>/members/<member>": ADMIN,
    "DELETE /workspaces/<id>/members/<member>": ADMIN,
    "POST /workspaces/<id>/members/<member>/tokens": ADMIN,
    "POST /workspaces/<id>/keys": ADMIN,
    "GET /workspaces/<id>/keys": ADMIN,
    "DELETE /workspaces/<id>/keys/<key>": ADMIN,
    "POST /keys": ADMIN,
    "GET /keys": ADMIN,
    "DELETE /keys/<key>": ADMIN,
    "POST /root-key/rotate": ADMIN,
    "POST /imports": ADMIN,
    "POST /keyrings/move": ADMIN,
    "POST /cancellations": OPERATORS,
    "GET /cancellations": OPERATORS,
    "GET /cancellations/<id>": OPERATORS,
    "DELETE /cancellations/<id>": OPERATORS,
    "DELETE /events/<id>/data": OPERATORS,
    "GET /dead-letters": OPERATORS,
    "POST /dead-letters/redrive": OPERATORS,
    "DELETE /dead-letters/<id>": OPERATORS,
    "POST /webhooks": WRITERS,
    "POST /webhooks/preview": WRITERS,
    "PATCH /webhooks/<id>": WRITERS,
    "DELETE /webhooks/<id>": WRITERS,
    "POST /webhooks/<id>/rotate-secret": WRITERS,
    "POST /webhooks/<id>/regenerate-secret": WRITERS,
    "POST /webhooks/<id>/test": WRITERS,
    "POST /webhooks/<id>/deliveries/<delivery>/replay": WRITERS,
    "POST /webhooks/<id>/recover": WRITERS,
    "POST /webhooks/<id>/recoveries/<recovery>/stop": WRITERS,
    "POST /webhooks/<id>/blocking/<event>/skip": WRITERS,
    "GET /webhooks/<id>/blocking": READERS,
    "GET /webhooks/<id>/messages": WRITERS,
    "POST /webhooks/<id>/messages/ack": WRITERS,
    "GET /webhooks/destinations": READERS,
    "GET /webhooks": READERS,
    "GET /webhooks/<id>": READERS,
    "GET /webhooks/<id>/deliveries": READERS,
    "GET /webhooks/<id>/deliveries/<delivery>": READERS,
    "GET /webhooks/<id>/activity": READERS,
    "GET /webhooks/<id>/recoveries": READERS,
    "GET /webhooks/<id>/recoveries/<recovery>": READERS,
    "GET /webhooks/deliveries": READERS,
    "GET /webhooks/activity": READERS,
    "GET /webhooks/stats": READERS,
    "GET /webhooks/events": READERS,
    "GET /events": READERS,
    "GET /events/<id>": READERS,
}


def test_permission_table_covers_every_route():
    assert set(CREDENTIALS_BY_ROUTE) == {f"{route.method} {route.path}" for route in ROUTES}


class ResourceSet:
    """A workspace with one resource of each type. Values that a reader must not see contain a marker."""

    def __init__(self, deployment, make_receiver):
        self.deployment, self.receiver = deployment, make_receiver((200, {}, b"PRIVATE"))
        self.endpoint_id = deployment.create_endpoint(self.receiver.url + "?PRIVATE")["id"]
        deployment.owner.patch(
            f"/webhooks/{self.endpoint_id}", {"url": self.receiver.url + "/PRIVATE"}
        ).expect_success()
        self.event_id = deployment.publish_event("PRIVATE")
        deployment.run_pending()
        self.delivery_id = deployment.list_attempts({"id": self.endpoint_id})[0]["id"]
        self.recovery_id = deployment.owner.post(
            f"/webhooks/{self.endpoint_id}/recover", {"since": "2027-01-01"}
        ).expect_success()["id"]
        self.pull_endpoint_id = deployment.owner.post("/webhooks", {"type": "pull"}).expect_success()["id"]
        deployment.create_member("guest")
        self.cancellation_id = self._create_cancellation()
        self.ordered_endpoint_id = deployment.create_endpoint(
            make_receiver(503), ordered=True, event_types=["domain.verified"]
        )["id"]
        ordered_event = {"workspace": "acme", "type": "domain.verified", "data": {}, "ordering_key": "PRIVATE"}
        self.blocking_event_id, _ = (
            deployment.admin.post("/events", ordered_event).expect_success()["id"] for _ in range(2)
        )
        deployment.run_pending()

    def _create_cancellation(self):
        return self.deployment.admin.post(
            "/cancellations", {"event_ids": [generate_id("evt", datetime.now(UTC))]}
        ).expect_success()["id"]

    def create_key(self, path, *scopes):
        return self.deployment.admin.post(f"{path}/keys", {"scopes": scopes}).expect_success()

    def create_clients(self):
        deployment, read_scope, write_scope = self.deployment, "webhooks:read", "webhooks:write"
        support_client = ApiClient(deployment, self.create_key("", "support")["key"], **{"x-workspace": "acme"})
        return {
            "support": support_client,
            "support's token": ApiClient(
                deployment, support_client.post("/operator-tokens").expect_success()["token"], **{"x-workspace": "acme"}
            ),
            "admin's token": ApiClient(
                deployment,
                deployment.admin.post("/operator-tokens").expect_success()["token"],
                **{"x-workspace": "acme"},
            ),
            "nobody": ApiClient(deployment, None),
            "made-up key": ApiClient(deployment, "pombo_op_" + "0" * 48),
            "made-up token": ApiClient(deployment, "e30.e30.e30"),
            "publisher": ApiClient(deployment, self.create_key("", "events:publish")["key"], **{"x-workspace": "acme"}),
            "type writer": ApiClient(
                deployment, self.create_key("", "event_types:write")["key"], **{"x-workspace": "acme"}
            ),
            "full key": deployment.owner,
            "read key": ApiClient(deployment, self.create_key("/workspaces/acme", read_scope)["key"]),
            "write key": ApiClient(deployment, self.create_key("/workspaces/acme", write_scope)["key"]),
            "owner": deployment.create_member("a", owner=True),
            "member": deployment.create_member("b"),
            "owner who only reads": deployment.create_member("c", owner=True, scopes=[read_scope]),
            "owner who only writes": deployment.create_member("d", owner=True, scopes=[write_scope]),
            "owner with no scope": deployment.create_member("e", owner=True, scopes=[]),
            "admin": ApiClient(deployment, deployment.admin_key, **{"x-workspace": "acme"}),
        }

    def call_route(self, client, route_name, prefix="/v1", use_disposable=False):
        """Calls the route. A DELETE can be given a disposable resource, so that the shared one remains."""
        method, path = route_name.replace("GET /endpoints", "GET /endpoints?health=failing").split()
        values = {"<delivery>": self.delivery_id, "<recovery>": self.recovery_id, "<member>": "guest", "<key>": "key_0"}
        values["<type>"] = "email.queued"
        values["<id>"] = {"webhooks": self.endpoint_id, "events": self.event_id}.get(path.split("/")[1], "acme")
        if "/blocking" in path:
            values |= {"<id>": self.ordered_endpoint_id, "<event>": self.blocking_event_id}
        if "/messages" in path:
            values["<id>"] = self.pull_endpoint_id
        if path.startswith("/cancellations"):
            values["<id>"] = self.cancellation_id
        if use_disposable and method == "DELETE":
            values |= self._create_disposable(path)
        event = {"workspace": "acme", "type": "domain.deleted", "data": {}}
        bodies = {
            "POST /events": event,
            "POST /events/batch": {"events": [event]},
            "PUT /workspaces/<id>/members/<member>": {"email": "guest@example.com"},
            "POST /workspaces/<id>/keys": {"scopes": ["webhooks:read"]},
            "POST /cancellations": {"since": "2020-01-01", "until": "2020-01-02"},
            "POST /imports": {"lines": []},
            "POST /webhooks/preview": {"event_type": "email.sent"},
            "POST /keys": {"scopes": ["admin"]},
            "POST /webhooks/<id>/messages/ack": {"ids": []},
            "POST /webhooks": {"url": self.receiver.url},
            "POST /webhooks/<id>/recover": {"since": "2027-01-01"},
        }
        return client.request(
            method, prefix + "/".join(values.get(part, part) for part in path.split("/")), bodies.get(route_name)
        )

    def _create_disposable(self, path):
        if path.startswith("/cancellations"):
            return {"<id>": self._create_cancellation()}
        if path.startswith("/events"):
            return {"<id>": self.deployment.publish_event(type="domain.deleted")}
        if path.startswith("/dead-letters"):
            self.deployment.send_message("spare", "chores", "dlq")
            return {"<id>": list_dead_letters(self.deployment, "chores")[0]["id"]}
        if path.endswith("<key>"):
            is_operator_key = path.startswith("/keys")
            return {
                "<key>": (
                    self.create_key("", "admin")
                    if is_operator_key
                    else self.create_key("/workspaces/acme", "webhooks:read")
                )["id"]
            }
        if path.endswith("<member>"):
            self.deployment.create_member("spare")
            return {"<member>": "spare"}
        if path.startswith("/workspaces"):
            self.deployment.create_workspace("spare")
            return {"<id>": "spare"}
        return {"<id>": self.deployment.create_endpoint(self.receiver)["id"]}


@pytest.fixture
def resources(make_deployment, make_receiver):
    return ResourceSet(disable_long_polling(make_deployment(max_endpoints=30)), make_receiver)


@pytest.mark.parametrize("convention", NAMING_CONVENTIONS, ids=lambda spelling: spelling.prefix)
def test_each_credential_may_call_its_routes_and_no_other(resources, convention):
    for credential_name, client in resources.create_clients().items():
        for name, allowed_credentials in CREDENTIALS_BY_ROUTE.items():
            if convention.supports_path(name.split()[1]):
                response = resources.call_route(
                    client, name, convention.prefix, use_disposable=credential_name in allowed_credentials
                )
                expected = (
                    (200, 201, 202)
                    if credential_name in allowed_credentials
                    else (403,)
                    if credential_name in EVERYONE
                    else (401,)
                )
                assert response.status in expected, (credential_name, name, response.text)
                assert credential_name in WRITERS or "PRIVATE" not in response.text, (credential_name, name)


def test_writer_sees_the_fields_that_are_null_for_a_reader(resources):
    reader, name = resources.deployment.create_member("b"), "GET /webhooks/<id>/deliveries/<delivery>"
    unmasked_detail, masked_detail = (
        resources.call_route(resources.deployment.owner, name).expect_success(),
        resources.call_route(reader, name).expect_success(),
    )
    assert (unmasked_detail["payload"]["data"], unmasked_detail["response_body"]) == ("PRIVATE", "PRIVATE")
    url = {"url": unmasked_detail["url"].replace("hook/PRIVATE", "***")}
    assert masked_detail == unmasked_detail | url | {
        "payload": None,
        "response_body": None,
        "attempts": [unmasked_detail["attempts"][0] | url],
    }
    assert resources.call_route(reader, "GET /events/<id>").expect_success()["data"] is None


def test_other_workspace_cannot_access_the_resources(resources):
    deployment = resources.deployment
    foreign_clients = [
        deployment.create_workspace("other"),
        deployment.create_member("a", owner=True, workspace="other"),
    ]
    foreign_clients.append(ApiClient(deployment, deployment.admin_key, **{"x-workspace": "other"}))
    for name in (
        name for name, allowed_credentials in CREDENTIALS_BY_ROUTE.items() if allowed_credentials in (READERS, WRITERS)
    ):
        for foreign_client in foreign_clients:
            response = resources.call_route(foreign_client, name)
            assert (response.status == 404) == ("<id>" in name), name
            assert resources.endpoint_id not in response.text
            assert resources.event_id not in response.text
    assert foreign_clients[0].get("/webhooks", headers={"X-Workspace": "acme"}).status == 404
    assert foreign_clients[0].get("/webhooks/stats", endpoint_ids=resources.endpoint_id).status == 404
    assert (
        foreign_clients[0].get("/webhooks/activity", endpoint_ids=resources.endpoint_id).expect_success()["data"] == []
    )
    foreign_endpoint_id = foreign_clients[0].get("/webhooks").expect_success()["data"][0]["id"]
    assert foreign_clients[0].get(f"/webhooks/{foreign_endpoint_id}/deliveries/{resources.delivery_id}").status == 404
