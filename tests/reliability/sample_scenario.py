"""A scenario that leaves a deployment with pending work and one instance of everything that Pombo stores."""

from datetime import UTC, datetime

from msgspec.structs import replace

from pombo_core.aws import jobs
from pombo_core.aws.revision_store import RevisionStore
from pombo_core.catalogue.event_type_store import EventTypeStore
from pombo_core.catalogue.overlay import EventTypeContent, EventTypeRecord
from pombo_core.delivery.queues import QueueEntry
from pombo_core.endpoints.endpoint_store import build_update_write
from pombo_core.model.attempt import Task
from pombo_functions.container import Container
from tests.reliability.fault_injection import PASSWORD
from tests.support.certificates import build_fixed_certificate
from tests.support.deployment import ApiClient
from tests.support.sources import build_event

CONFIG = {"retry_schedule": [600, 7200], "ingest": {"queue": True}, "max_endpoints": 50, "svix_api": True}
CUSTOM_FORMAT = {
    "envelope": False,
    "routing_headers": False,
    "webhook_id": "attempt_id",
    "headers": {"X-Signature": "{tokens}"},
    "signature": {
        "algorithm": "sha512",
        "content": "{body}",
        "encoding": "base64",
        "key": "base64",
        "separator": " ",
        "token": "s={signature}",
    },
}
SQS_DESTINATION = {
    "queue_url": "https://sqs.us-east-1.amazonaws.com/210987654321/webhooks",
    "role_arn": "arn:aws:iam::210987654321:role/webhooks",
}
TIME_RANGE_QUERY = "since=2027-03-01T12:00&until=2027-03-01T14:00"


class SampleScenario:
    """Builds the sample's state.

    It records requests whose responses later versions must reproduce. `secrets` holds the signing secrets by receiver.
    """

    def __init__(self, simulation):
        self.simulation = simulation
        self.recorded_requests = []
        self.secrets = {}
        self.paths = {}
        self.container = Container(simulation.settings, simulation.environment, simulation.session)
        self.extra_jobs = [jobs.ContinueRedrive(datetime.now(UTC)), jobs.FireTimers(period_start=0, shard=1)]
        """Jobs that are enqueued only under high load or after a fault."""
        self._seed_credentials()
        self._seed_endpoints()
        self._seed_event_types()
        self._seed_history()
        self._seed_rollups()
        self._seed_recoveries()
        self._seed_operator_activity()
        self._seed_ordering_and_cancellations()
        self._seed_other_destinations()
        self._seed_templates_and_auth()
        self._seed_svix_objects()
        self._seed_in_flight_work()
        self._seed_queued_jobs()
        self._record_read_requests()

    def record_request(self, client, path, method="GET", body=None, key=None):
        self.recorded_requests.append(
            {"credential": client.credential, "method": method, "path": path, "body": body, "key": key}
        )

    def post(self, client, path, body=None):
        """Posts with an idempotency key, so that a record is stored and later versions are sent the same request."""
        self.record_request(client, path, "POST", body, key := f"key {len(self.recorded_requests)}")
        return client.post(path, body, key=key).expect_success()

    def create_endpoint(self, name, event_type, *statuses, **fields):
        endpoint = self.simulation.create_endpoint(name, *statuses, event_types=[f"email.{event_type}"], **fields)
        self.paths[name] = f"/webhooks/{endpoint['id']}"
        self.secrets[name] = [endpoint.get("signing_secret")]
        return self.paths[name]

    def publish_event(self, event_type):
        return self.simulation.publish_event({"subject": "olá"}, f"email.{event_type}")

    def _seed_credentials(self):
        simulation = self.simulation
        admin = self.simulation.admin
        active_key, revoked_key = (self.post(admin, "/keys", {"scopes": ["events:publish"]}) for _ in range(2))
        admin.delete(f"/keys/{revoked_key['id']}").expect_success()
        reader_key = self.post(admin, "/workspaces/acme/keys", {"name": "reader", "scopes": ["webhooks:read"]})
        simulation.create_member("ana", owner=True)
        admin.put("/workspaces/globex", {"name": "Glob"}).expect_success()
        admin.put("/workspaces/globex", {"name": "Globex", "metadata": {"plan": "pro"}}).expect_success()
        token = self.post(admin, "/workspaces/acme/members/ana/tokens", {"ttl_seconds": 86400})["token"]
        for credential in (active_key["key"], revoked_key["key"], reader_key["key"], token):
            self.record_request(ApiClient(simulation, credential), "/me")

    def _seed_endpoints(self):
        simulation = self.simulation
        owner = self.simulation.owner
        self.post(owner, "/webhooks", {"url": "https://quiet.example/", "event_types": ["domain.deleted"]})
        for key_store in ("secrets-manager", "sealed"):
            simulation.configure(**CONFIG, key_store=key_store)
            auth = {"type": "basic", "username": "ana", "password": PASSWORD}
            path = self.create_endpoint(key_store, "sent", auth=auth, headers={"X-Key": PASSWORD}, description="Ação")
            owner.patch(
                path, {"url": f"https://{key_store}.example/b?c", "filter": {"type": ["email.sent"]}}
            ).expect_success()
            self.secrets[key_store].append(self.post(owner, f"{path}/rotate-secret")["signing_secret"])
        owner.post(self.create_endpoint("ed25519", "sent", signing="ed25519") + "/rotate-secret").expect_success()
        self.create_endpoint("flaky", "bounced", 503, 503, 200)
        labels = {"channels": ["eu"], "reference": "ours-1", "metadata": {"plan": "pro"}}
        self.create_endpoint("labelled", "sent", filter={"data": ["wanted"]}, **labels)
        self.create_endpoint("gone", "failed", 410)
        self.create_endpoint("slow", "clicked")
        self.create_endpoint("slow-and-down", "clicked", 503, 503, 200)
        self.create_endpoint("paused", "clicked", paused=True)
        self.create_endpoint("paced", "opened", rate_limit=0.01)
        self.create_endpoint("recovering", "queued", 400)

    def _seed_event_types(self):
        content = {"schema": {"type": "object"}, "example": {"n": 1}}
        attributes = {"label": "Paid", "description": "It was paid.", "default": False, "deprecated": True}
        self.simulation.admin.put("/event-types/invoice.paid", attributes | content).expect_success()
        self.simulation.admin.put("/event-types/invoice.voided", {}).expect_success()
        self.simulation.admin.delete("/event-types/invoice.voided").expect_success()
        self.record_request(self.simulation.admin, "/event-types/invoice.paid")
        event_type_store = EventTypeStore(
            self.container.database, RevisionStore(self.container.database, self.container.clock)
        )
        event_type_store.save(
            EventTypeRecord("invoice.split", "Split", feature_flag="beta", revision="1"), EventTypeContent(), None
        )

    def _seed_rollups(self):
        """Records enough failures to create a rollup, and to evict the first failure from the endpoint's row."""
        simulation = self.simulation
        path = self.create_endpoint("picky", "complained", 301)
        for _ in range(2):
            simulation.admin.post(
                "/events/batch", {"events": [build_event(type="email.complained")] * 26}
            ).expect_success()
            simulation.advance_and_run(100)
        log_key = self.container.workspace_store.find("acme").uid, path.rpartition("/")[2]
        self.container.job_queue.send(jobs.CountAttempts(*log_key))
        simulation.advance_and_run(100)
        attempt_id = simulation.owner.list_all(f"{path}/deliveries")[0]["id"]
        self.extra_jobs += [jobs.CountAttempts(*log_key), jobs.RecountAttempts(*log_key, [attempt_id])]

    def _seed_recoveries(self):
        simulation = self.simulation
        owner = self.simulation.owner
        path = self.create_endpoint("behind", "delivered", 503, 503, 200)
        self.publish_event("delivered")
        simulation.run_pending()
        for _ in range(2):
            owner.post(f"{path}/recover").expect_success()
            simulation.run_for(10)
        simulation.run_for(300)
        self.publish_event("delivered")
        simulation.run_pending()
        owner.post(f"{path}/recover").expect_success()
        simulation.run_for(10)
        stopped_recovery = owner.post(f"{path}/recover").expect_success()
        self.post(owner, f"{path}/recoveries/{stopped_recovery['id']}/stop")
        simulation.run_pending()
        self.record_request(owner, f"{path}/recoveries")

    def _seed_operator_activity(self):
        simulation = self.simulation
        admin = self.simulation.admin
        token = self.post(admin, "/operator-tokens")["token"]
        ApiClient(simulation, token, **{"X-Workspace": "acme"}).get("/webhooks").expect_success()
        path = self.create_endpoint("mended", "delivery_delayed", 400)
        for status in (400, 200):
            simulation.external.statuses["mended"] = [status]
            self.publish_event("delivery_delayed")
            simulation.advance_and_run(1)
        simulation.owner.post(f"{path}/test", {"event_type": "invoice.paid"}).expect_success()
        # Only a deployment upgraded from 0.1.0, which lacks this row, runs the health backfill.
        backfill_key = {"pk": {"S": "health#backfill"}, "sk": {"S": "-"}}
        simulation.dynamodb.delete_item(TableName=simulation.get_resource("registry", "table"), Key=backfill_key)
        simulation.run_scheduled_worker()
        workspace_uid = self.container.workspace_store.find("acme").uid
        now = datetime.now(UTC)
        self.extra_jobs.append(jobs.NotifyFailing(workspace_uid, self.paths["picky"].rpartition("/")[2], now, now))

    def _seed_ordering_and_cancellations(self):
        simulation = self.simulation
        admin = self.simulation.admin
        owner = self.simulation.owner
        path = self.create_endpoint("ordered", "suppressed", 503, 200, ordered=True)
        first_event, *_ = [
            admin.post("/events", build_event(n, type="email.suppressed", ordering_key="k")).expect_success()
            for n in range(3)
        ]
        simulation.run_for(10)
        self.post(owner, f"{path}/blocking/{first_event['id']}/skip")
        simulation.run_for(10)
        admin.post("/events", build_event(deliver_at="2027-03-02T12:00:00Z")).expect_success()
        cancelled_event_id, erased_event_id = (simulation.publish_event(n, workspace="globex") for n in range(2))
        self.post(admin, "/cancellations", {"event_ids": [cancelled_event_id]})
        time_range = {"since": "2027-03-01T00:00:00Z", "until": "2027-03-01T01:00:00Z"}
        admin.post("/cancellations", {**time_range, "types": ["email.sent"], "workspaces": ["globex"]}).expect_success()
        admin.delete(f"/events/{erased_event_id}/data", headers={"X-Workspace": "globex"}).expect_success()
        simulation.run_pending()

    def _seed_svix_objects(self):
        simulation = self.simulation
        admin = self.simulation.admin
        self.post(admin, "/api/v1/app", {"name": "Initech", "uid": "initech", "metadata": {"plan": "pro"}})
        self.post(admin, "/api/v1/event-type", {"name": "invoice.sent", "description": "", "schemas": {"1": {}}})
        endpoint = self.post(admin, "/api/v1/app/initech/endpoint", {"url": "https://initech.example/"})
        admin.get(f"/api/v1/app/initech/endpoint/{endpoint['id']}/secret").expect_success()
        portal_path = "/api/v1/auth/app-portal-access/initech"
        active_client, logged_out_client = (
            ApiClient(simulation, self.post(admin, portal_path, {"featureFlags": ["beta"]})["token"]) for _ in range(2)
        )
        assert logged_out_client.post("/api/v1/auth/logout").status == 204
        for client in (active_client, logged_out_client):
            self.record_request(client, "/me")

    def _seed_other_destinations(self):
        simulation = self.simulation
        owner = self.simulation.owner
        pull_endpoint = owner.post("/webhooks", {"type": "pull", "event_types": ["email.received"]}).expect_success()
        self.publish_event("received")
        simulation.run_pending()
        path = f"/webhooks/{pull_endpoint['id']}/messages"
        self.ack_request = f"{path}/ack", "POST", {"ids": [message["id"] for message in owner.list_all(path)]}

        # The SQS endpoint is written directly to the store, because the API requires a role in a customer's account.
        idle_endpoint = owner.post("/webhooks", {"type": "pull", "event_types": ["domain.deleted"]}).expect_success()
        stored_endpoint = self.container.endpoint_store.find(
            self.container.workspace_store.find("acme").uid, idle_endpoint["id"]
        )
        self.container.database.commit(
            build_update_write(stored_endpoint, replace(stored_endpoint, type="sqs", destination=SQS_DESTINATION))
        )

    def _seed_templates_and_auth(self):
        simulation = self.simulation
        owner = self.simulation.owner
        template_endpoint = simulation.create_endpoint(
            "templated", event_types=["domain.deleted"], template={"kind": "{{ type }}"}
        )
        path = f"/webhooks/{template_endpoint['id']}"
        self.record_request(owner, f"{path}/deliveries/{owner.post(f'{path}/test').expect_success()['id']}")
        self.post(owner, "/webhooks/preview", {"template": {"kind": "{{ type }}"}, "event_type": "webhook.test"})
        simulation.configure(**CONFIG, key_store="secrets-manager")
        auth = {"type": "oauth2", "token_url": "https://tokens.example/", "client_id": "id", "client_secret": PASSWORD}
        mtls_endpoint = simulation.create_endpoint(
            "mutual", event_types=["domain.deleted"], auth=auth, client_certificate=build_fixed_certificate()
        )
        workspace_uid = self.container.workspace_store.find("acme").uid
        now = datetime.now(UTC)
        self.extra_jobs.append(jobs.NotifyExpiring(workspace_uid, mtls_endpoint["id"], now, now))
        simulation.configure(**CONFIG, key_store="sealed")

    def _seed_history(self):
        simulation = self.simulation
        admin = self.simulation.admin
        owner = self.simulation.owner
        simulation.external.latencies |= {"slow": 4, "slow-and-down": 4}
        self.post(admin, "/events", build_event({"n": 1}))
        self.post(admin, "/events", build_event("unwanted", channels=["eu"], reference="order-1"))
        self.post(admin, "/events/batch", {"events": [build_event(2), build_event(3, idempotency_key="own")]})
        for event_type in ("bounced", "failed", "clicked", "queued"):
            self.publish_event(event_type)
        simulation.send_message(build_event(workspace="nobody"))
        simulation.run_pending()
        path = self.paths["sealed"]
        self.post(owner, f"{path}/test")
        self.post(owner, f"{path}/test", {"event_type": "email.bounced"})
        self.post(owner, f"{path}/deliveries/{owner.list_all(f'{path}/deliveries')[-1]['id']}/replay")
        self.post(owner, f"{self.paths['recovering']}/recover", {"since": "2027-03-01"})
        self.post(admin, "/dead-letters/redrive", {"queue": "first"})
        for delay_seconds in (0, 2, 700):
            simulation.advance_and_run(delay_seconds)

    def _seed_in_flight_work(self):
        simulation = self.simulation
        admin = self.simulation.admin
        owner = self.simulation.owner
        for event_type in ("bounced", "opened", "opened"):
            self.publish_event(event_type)
        for _ in range(2):
            simulation.publish_event(type="email.opened", key="repeated behind a backlog")
        simulation.admin.post("/events/batch", {"events": [build_event(type="email.opened")] * 12}).expect_success()
        simulation.run_for(20)
        self.post(admin, "/imports", {"lines": [{"workspace": "imported"}]})
        self.post(admin, "/keyrings/move", {"dry_run": True})
        self.post(admin, "/root-key/rotate")
        simulation.create_workspace("erased")
        admin.delete("/workspaces/erased").expect_success()
        owner.delete(self.create_endpoint("erased", "replied")).expect_success()
        simulation.run_pending()

        simulation.external.statuses["recovering"] = [200]
        owner.post(f"{self.paths['recovering']}/recover", {"since": "2027-03-01"}).expect_success()
        for _ in range(2):
            simulation.run_streams()
            simulation.process_batch("chores", simulation.receive_batch("chores"))

    def _seed_queued_jobs(self):
        simulation = self.simulation
        admin = self.simulation.admin
        simulation.configure(**CONFIG, key_store="secrets-manager")
        self.create_endpoint("unread", "replied")
        self.create_endpoint("going", "cancelled", 410)
        self.publish_event("cancelled")
        simulation.process_batch("first", simulation.receive_batch("first"))
        simulation.stale_secrets.lag_seconds = 5
        self.publish_event("replied")
        simulation.process_batch("first", simulation.receive_batch("first"))
        simulation.stale_secrets.lag_seconds = 0
        admin.post("/root-key/rotate").expect_success()
        simulation.run_streams()

        simulation.owner.delete(self.create_endpoint("doomed", "replied")).expect_success()
        simulation.configure(**CONFIG, format={"time_field": "occurredAt"})
        self.publish_event("sent")
        simulation.configure(**CONFIG, format=CUSTOM_FORMAT)
        self.create_endpoint("bare", "downloaded", filter={"n": [1]})
        simulation.create_endpoint("bare", event_types=["domain.deleted"], filter={"n": [1]})
        simulation.publish_event(workspace="globex")
        simulation.configure(**CONFIG)
        self.publish_event("sent")
        self.publish_event("clicked")
        simulation.send_message(build_event(4))
        for job in self.extra_jobs:
            self.container.job_queue.send(job)
        # `limiter_index` is set only in a burst at a high rate limit, and a task with `is_skipped` is normally recorded
        # immediately, so this task is enqueued directly. Its attempt is already delivered, so it has no effect.
        delivered_attempt = simulation.owner.list_all(f"{self.paths['sealed']}/deliveries")[-1]
        task = Task.for_first_attempt(
            self.container.workspace_store.find("acme").uid,
            delivered_attempt["endpoint_id"],
            delivered_attempt["event_id"],
            "email.sent",
        )
        self.container.delivery_queues.send(
            [QueueEntry(replace(task, slot_at=task.due_at, limiter_index=1, is_skipped=True), "retry")]
        )

    def _record_read_requests(self):
        simulation = self.simulation
        admin = self.simulation.admin
        owner = self.simulation.owner
        for path in (
            "workspaces",
            "keys",
            "workspaces/acme/keys",
            "workspaces/acme/members",
            "dead-letters?queue=ingest",
        ):
            self.record_request(admin, f"/{path}")
        cursor = owner.get("/events?limit=1").expect_success()["next_cursor"]
        retried_attempt = owner.list_all(f"{self.paths['flaky']}/deliveries")[-1]
        for path in (
            "/webhooks",
            "/webhooks/activity",
            "/webhooks/deliveries",
            f"/webhooks/stats?{TIME_RANGE_QUERY}&grain=hour",
            "/webhooks/stats?since=2027-03-01T12:19&until=2027-03-01T12:22&grain=minute",
            f"/events?cursor={cursor}",
            f"/events/{retried_attempt['event_id']}",
            f"{self.paths['flaky']}/deliveries/{retried_attempt['id']}",
            f"{self.paths['recovering']}/recoveries",
            f"{self.paths['sealed']}/activity",
        ):
            self.record_request(owner, path)
        # Without this acknowledgement, a job would monitor the inbox for the event's whole retention period. It changes
        # the attempt log, so it is replayed last.
        self.record_request(owner, *self.ack_request, key="ack")
        self.statuses = simulation.external.statuses
