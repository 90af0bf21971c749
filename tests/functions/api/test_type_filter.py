"""The filter by event type, on the event list and the attempt log."""

import random
from datetime import timedelta

import pytest

from pombo_core.aws import search

TYPES = ["email.sent", "email.bounced", "domain.deleted"]


@pytest.fixture
def published_events(deployment, make_receiver):
    """The ids of 40 events by type, newest first. Their data and responses contain a rare type's name."""
    data_with_type_field = {"type": "domain.deleted"}
    deployment.create_endpoint(make_receiver((200, {}, b'{"type":"domain.deleted"}')), event_types=TYPES)
    types = random.Random(3).choices(TYPES, [30, 6, 3], k=40)
    batch = {"events": [{"workspace": "acme", "type": name, "data": data_with_type_field} for name in types]}
    entries = deployment.admin.post("/events/batch", batch).expect_success()["data"]
    deployment.run_pending()
    return [(entry["id"], entry["type"]) for entry in reversed(entries)]


def list_id_pages(deployment, path, **query):
    page = deployment.owner.get(path, **query).expect_success()
    ids = [entry.get("event_id", entry["id"]) for entry in page["data"]]
    return [
        ids,
        *(list_id_pages(deployment, path, **query | {"cursor": page["next_cursor"]}) if page["has_more"] else []),
    ]


def test_pages_are_full_unless_last(deployment, published_events):
    filters = {
        " Domain.Deleted": ["domain.deleted"],
        "email.bounced, domain.deleted": TYPES[1:],
        "EMAIL.*": TYPES[:2],
        "email.sen": [],
    }
    for filter_text, types in filters.items():
        expected_ids = [event_id for event_id, event_type in published_events if event_type in types]
        for path in ("/events", "/webhooks/deliveries"):
            expected = [expected_ids[start : start + 3] for start in range(0, len(expected_ids), 3)] or [[]]
            assert list_id_pages(deployment, path, event_type=filter_text, limit=3) == expected
    event_id, event_type = published_events[0]
    assert list_id_pages(deployment, "/webhooks/deliveries", event_id=event_id, event_type=event_type) == [[event_id]]
    assert list_id_pages(deployment, "/webhooks/deliveries", event_id=event_id, event_type="no.such") == [[]]
    assert deployment.owner.get("/events", event_type='a"b').error["param"] == "event_type"


def test_search_that_times_out_resumes_from_its_cursor(deployment, published_events, monkeypatch):
    monkeypatch.setattr(search, "SEARCH_TIME_BUDGET", timedelta(seconds=-1))
    expected_ids = [event_id for event_id, event_type in published_events if event_type == "domain.deleted"]
    for path in ("/events", "/webhooks/deliveries"):
        id_pages = list_id_pages(deployment, path, event_type="domain.deleted", limit=len(expected_ids) + 1)
        assert len(id_pages) > 1
        assert [event_id for page in id_pages for event_id in page] == expected_ids
