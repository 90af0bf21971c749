"""SQS fair queues share a delivery queue among message groups, at a cost.

Only an idle workspace's messages have no group.
"""

from pombo_core.delivery.queues import IDLE_TIMEOUT


def receive_group_ids(deployment, queue_name="first"):
    return [record["attributes"].get("MessageGroupId") for record in deployment.receive_batch(queue_name)]


def test_burst_is_one_message_group_from_its_second_event_for_its_whole_duration(deployment, receiver):
    deployment.create_endpoint(receiver)
    group_ids = []
    for _ in range(5):
        deployment.publish_event()
        group_ids += receive_group_ids(deployment)
        deployment.advance_clock(IDLE_TIMEOUT.total_seconds() - 10)
    assert group_ids == [None, *[group_ids[1]] * 4]
    assert group_ids[1].startswith("ws_")


def test_idle_workspace_has_no_message_group(deployment, receiver):
    deployment.create_endpoint(receiver)
    deployment.publish_event()
    deployment.publish_event()
    deployment.run_pending()
    deployment.advance_clock(IDLE_TIMEOUT.total_seconds() + 1)
    deployment.publish_event()
    assert receive_group_ids(deployment) == [None]


def test_batch_of_events_has_a_message_group_from_the_first_event(deployment, receiver):
    deployment.create_endpoint(receiver)
    deployment.admin.post(
        "/events/batch", {"events": [{"workspace": "acme", "type": "email.sent", "data": {}}] * 2}
    ).expect_success()
    [group] = receive_group_ids(deployment, "bulk")
    assert group.startswith("ws_")
