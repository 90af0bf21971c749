"""Tests examples/outbox.py against the real handlers."""

import sqlite3
from contextlib import closing, suppress

import httpx
import pytest

import pombo
from examples.outbox import CREATE_TABLE_SQL, record_event, relay_batch
from pombo.testing import FakeClient


@pytest.fixture
def database():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(CREATE_TABLE_SQL)
        yield database


def create_client(deployment, *, returns_response=True):
    def handle_request(request):
        response = deployment.admin.post(request.url.path, request.content, key=request.headers["idempotency-key"])
        if not returns_response:
            raise httpx.ReadTimeout("The response was lost.")
        return httpx.Response(response.status, text=response.text)

    return pombo.Client("https://pombo.test", "key", transport=httpx.MockTransport(handle_request), max_retries=0)


def test_event_of_a_transaction_that_is_rolled_back_is_never_published(deployment, database, receiver):
    deployment.create_endpoint(receiver)
    with suppress(LookupError), database:
        record_event(database, "acme", "email.sent", "rolled back")
        raise LookupError
    with database:
        record_event(database, "acme", "email.sent", "committed")
    assert [relay_batch(database, create_client(deployment)) for _ in range(2)] == [1, 0]
    deployment.run_pending()
    assert [request.json["data"] for request in receiver.requests] == ["committed"]


@pytest.mark.parametrize("hours", [0, 48])
def test_relay_crash_after_publishing_creates_no_duplicates(deployment, database, receiver, hours):
    deployment.create_endpoint(receiver)
    with database:
        record_event(database, "acme", "email.sent", 1)
    with pytest.raises(pombo.ApiConnectionError):
        relay_batch(database, create_client(deployment, returns_response=False))
    deployment.run_pending()
    deployment.advance_clock(hours * 3600)
    assert relay_batch(database, create_client(deployment)) == 1
    deployment.advance_and_run(60)
    assert (len(receiver.requests), database.execute("SELECT * FROM outbox").fetchall()) == (1, [])


def test_rejected_event_is_kept_with_reason_and_blocks_no_other_event(database):
    fake_client = FakeClient("email")
    with database:
        record_event(database, "acme", "email.snet", 0)
        for _ in range(10):
            record_event(database, "acme", "email.sent", "x" * 250_000)
    assert [relay_batch(database, fake_client) for _ in range(3)] == [8, 3, 0]
    assert len(fake_client.published) == 10
    [(rejection_reason,)] = database.execute("SELECT refusal FROM outbox")
    assert "Did you mean email.sent?" in rejection_reason
