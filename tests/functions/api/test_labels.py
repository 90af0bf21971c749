"""References, metadata and channels, on endpoints, workspaces and events."""

import pytest

DAY_SECONDS = 86400


def build_event(**fields):
    return {"workspace": "acme", "type": "email.sent", "data": {}} | fields


def post_event(deployment, key=None, **fields):
    return deployment.admin.post("/events", build_event(**fields), key=key)


def list_outcomes(deployment, event_id):
    return [entry["outcome"] for entry in deployment.owner.get(f"/events/{event_id}").expect_success()["endpoints"]]


def test_endpoint_reference_is_unique_until_it_is_changed_or_its_endpoint_deleted(deployment, receiver):
    first_endpoint, other_endpoint = (
        deployment.create_endpoint(receiver, reference=" ep 1 "),
        deployment.create_endpoint(receiver, reference="EP 1"),
    )
    assert [item["id"] for item in deployment.owner.list_all("/webhooks", reference="ep 1")] == [first_endpoint["id"]]
    assert deployment.owner.list_all("/webhooks", reference="none") == []
    for response in (
        deployment.owner.post("/webhooks", {"url": receiver.url, "reference": "ep 1"}),
        deployment.owner.patch(f"/webhooks/{other_endpoint['id']}", {"reference": "ep 1"}),
    ):
        assert (response.status, response.error["code"], response.error["param"]) == (
            409,
            "reference_taken",
            "reference",
        )
    deployment.create_workspace("other").post("/webhooks", {"url": receiver.url, "reference": "ep 1"}).expect_success()

    deployment.owner.patch(
        f"/webhooks/{first_endpoint['id']}", {"reference": "ep 1", "description": "same reference"}
    ).expect_success()
    deployment.owner.patch(f"/webhooks/{first_endpoint['id']}", {"reference": None}).expect_success()
    deployment.owner.patch(f"/webhooks/{other_endpoint['id']}", {"reference": "ep 1"}).expect_success()
    deployment.owner.delete(f"/webhooks/{other_endpoint['id']}").expect_success()
    deployment.create_endpoint(receiver, reference="ep 1")
    deployment.create_endpoint(receiver, reference="EP 1")


def test_metadata_is_stored_unchanged_up_to_4_kib(deployment, receiver):
    metadata = {" k": "é" * 2046 + " \n"}
    endpoint = deployment.create_endpoint(receiver, metadata=metadata)
    assert deployment.get_endpoint(endpoint)["metadata"] == metadata
    assert deployment.admin.put("/workspaces/acme", {"metadata": metadata}).expect_success()["name"] == "Acme"
    assert deployment.admin.put("/workspaces/acme", {"name": "New"}).expect_success()["metadata"] == metadata
    assert deployment.admin.list_all("/workspaces")[0]["metadata"] == metadata
    assert deployment.create_member("ann", owner=True).get("/me").expect_success()["workspace"]["metadata"] == {}
    for invalid_value in (metadata | {"x": ""}, {"n": 1}, {"": "x"}, ["x"]):
        assert deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"metadata": invalid_value}).status == 422
        assert deployment.admin.put("/workspaces/acme", {"metadata": invalid_value}).status == 422
    assert deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"metadata": None}).expect_success()["metadata"] == {}
    assert deployment.admin.put("/workspaces/acme", {"metadata": {}}).expect_success()["metadata"] == {}


def test_endpoint_can_be_created_disabled(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver, enabled=False)
    assert (endpoint["enabled"], endpoint["disabled_by"]) == (False, "user")
    assert list_outcomes(deployment, deployment.publish_event()) == ["disabled"]
    assert [entry["type"] for entry in deployment.owner.list_all("/webhooks/activity")] == ["disabled", "created"]


def test_endpoint_with_channels_gets_only_events_that_share_one(deployment, receiver):
    for channels in ([], ["eu", "us"], ["EU"]):
        deployment.create_endpoint(receiver, channels=channels)
    labelled_event_id, plain_event_id = (
        post_event(deployment, channels=[" eu", "asia", "eu"]).expect_success()["id"],
        deployment.publish_event(),
    )
    deployment.run_pending()
    assert list_outcomes(deployment, labelled_event_id) == ["delivered", "delivered", "filtered"]
    assert list_outcomes(deployment, plain_event_id) == ["delivered", "filtered", "filtered"]
    assert deployment.owner.get(f"/events/{labelled_event_id}").expect_success()["channels"] == ["eu", "asia"]
    assert not any(b"asia" in request.body for request in receiver.requests)


def test_pending_events_and_recoveries_use_the_current_channels(deployment, make_receiver):
    endpoint = deployment.create_endpoint(make_receiver(503, 503, 200))
    path = f"/webhooks/{endpoint['id']}"
    eu_event_id, us_event_id = (post_event(deployment, channels=[name]).expect_success()["id"] for name in ("eu", "us"))
    deployment.run_pending()
    deployment.owner.patch(path, {"channels": ["eu"]}).expect_success()
    deployment.advance_and_run(120)
    assert {
        logged_attempt["event_id"]: logged_attempt["error"] for logged_attempt in deployment.list_attempts(endpoint)[2:]
    } == {eu_event_id: None, us_event_id: "event_filtered"}

    asia_event_id = post_event(deployment, channels=["asia"]).expect_success()["id"]
    deployment.owner.patch(path, {"channels": ["asia"]}).expect_success()
    deployment.owner.post(f"{path}/recover").expect_success()
    deployment.run_pending()
    deployment.advance_and_run(60)
    assert [attempt["event_id"] for attempt in deployment.list_attempts(endpoint)[4:]] == [asia_event_id]


@pytest.mark.parametrize("invalid_value", [list("abcdefghijk"), [" "], ["a,b"], ["a\nb"], ["x" * 129], "eu", [1]])
def test_invalid_channels_are_rejected_with_the_field_name(deployment, receiver, invalid_value):
    for response in (
        post_event(deployment, channels=invalid_value),
        deployment.owner.post("/webhooks", {"url": receiver.url, "channels": invalid_value}),
    ):
        assert response.status == 422
        assert response.error["param"].startswith("channels")


def test_event_reference_is_rejected_a_second_time_until_the_event_expires(deployment, receiver):
    deployment.create_endpoint(receiver)
    first_event_id = post_event(deployment, reference="order 1").expect_success()["id"]
    for data in ({}, {"other": 1}):
        response = post_event(deployment, reference=" order 1", data=data)
        assert (response.status, response.error["code"]) == (409, "reference_taken")
        assert first_event_id in response.error["message"]
    deployment.run_pending()
    deployment.advance_and_run(60)
    assert len(receiver.requests) == 1
    assert [
        (listed_event["id"], listed_event["reference"])
        for listed_event in deployment.owner.list_all("/events", reference="order 1")
    ] == [(first_event_id, "order 1")]
    assert deployment.owner.list_all("/events", reference="order 1", event_type="email.bounced") == []
    assert deployment.create_workspace("other").list_all("/events", reference="order 1") == []
    post_event(deployment, reference="order 1", workspace="other").expect_success()

    deployment.advance_clock(30 * DAY_SECONDS)
    assert deployment.owner.list_all("/events", reference="order 1") == []
    assert post_event(deployment, reference="order 1").expect_success()["id"] != first_event_id


def test_idempotent_repeat_does_not_reuse_the_reference_and_a_rejection_releases_the_key(deployment):
    first_event = post_event(deployment, "k", reference="a").expect_success()
    assert post_event(deployment, reference="a", idempotency_key="k").expect_success() == first_event | {
        "repeated": True
    }
    for changed_fields in ({"reference": "b"}, {"reference": "a", "channels": ["eu"]}):
        assert post_event(deployment, "k", **changed_fields).error["code"] == "idempotency_key_reused"
    assert post_event(deployment, "fresh", reference="a").error["code"] == "reference_taken"
    assert post_event(deployment, "fresh", reference="b").expect_success()["repeated"] is False
    assert post_event(deployment, "one", idempotency_key="another").error["code"] == "invalid_idempotency_key"


def test_first_use_of_a_reference_in_a_batch_wins_even_when_the_batch_is_repeated(deployment):
    batch = {
        "events": [
            build_event(reference="a", data=1),
            build_event(reference="a", data=2),
            build_event(reference="b"),
            build_event(),
        ]
    }
    responses = [deployment.admin.post("/events/batch", batch, key="k").expect_success()["data"] for _ in range(2)]
    for response in responses:
        assert [entry.get("error", {}).get("code") for entry in response] == [None, "reference_taken", None, None]
        assert response[0]["id"] == responses[0][0]["id"]
    assert [item["data"] for item in deployment.owner.list_all("/events")] == [{}, {}, 1]


def test_queue_and_bus_accept_references_and_channels(make_deployment):
    deployment = make_deployment(ingest={"queue": True, "event_bus": "default", "event_sources": ["shop"]})
    detail = {"workspace": "acme", "data": {}, "reference": "bus", "channels": ["us"]}
    deployment.send_message(build_event(reference="queue", channels=["eu"]))
    deployment.send_message({"id": "1", "source": "shop", "detail-type": "email.sent", "detail": detail})
    deployment.run_pending()
    assert {
        listed_event["reference"]: listed_event["channels"] for listed_event in deployment.owner.list_all("/events")
    } == {"queue": ["eu"], "bus": ["us"]}


def test_deleting_a_workspace_erases_its_references(deployment, receiver):
    deployment.create_endpoint(receiver, reference="a")
    post_event(deployment, reference="a").expect_success()
    deployment.admin.delete("/workspaces/acme").expect_success()
    deployment.run_pending()
    assert "reference" not in str(deployment.scan_rows())
