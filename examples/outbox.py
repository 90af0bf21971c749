"""Publishes from a transactional outbox: an event is published if and only if your own transaction commits.

`record_event` inserts the event into a table, in the transaction that makes the change. `relay_batch` publishes the
table's rows and then deletes them. No event is lost or duplicated if the relay crashes, or if two run concurrently.

Run the relay with `python outbox.py shop.db`, with POMBO_URL and POMBO_KEY set.
"""

import json
import logging
import sqlite3
import sys
import time
import uuid

import pombo

CREATE_TABLE_SQL = """
CREATE TABLE IF NOT EXISTS outbox (
    position  INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    workspace TEXT NOT NULL,
    type      TEXT NOT NULL,
    data      BLOB NOT NULL,
    refusal   TEXT  -- The error message if Pombo rejected the event. Fix the cause, and set this to NULL to retry.
)
"""
MAX_DATA_BYTES = 256 * 1024
MAX_BATCH_EVENTS = 100
MAX_BATCH_BYTES = 2_000_000


def record_event(database: sqlite3.Connection, workspace: str, event_type: str, data: object) -> None:
    """Inserts the event into the outbox without committing. Call it inside your transaction."""
    document = json.dumps(data, allow_nan=False).encode()
    if len(document) > MAX_DATA_BYTES:
        raise ValueError(f"`data` is {len(document):,} bytes; the limit is {MAX_DATA_BYTES:,} bytes.")
    database.execute(
        "INSERT INTO outbox (id, workspace, type, data) VALUES (?, ?, ?, ?)",
        (str(uuid.uuid4()), workspace, event_type, document),
    )


def relay_batch(database: sqlite3.Connection, client: pombo.Client) -> int:
    """Publishes one batch, and returns its size. If this raises, the rows remain for the next call."""
    rows = database.execute(
        "SELECT id, workspace, type, data FROM outbox WHERE refusal IS NULL ORDER BY position LIMIT ?",
        (MAX_BATCH_EVENTS,),
    ).fetchall()
    while sum(len(data) for *_, data in rows) > MAX_BATCH_BYTES:
        rows.pop()
    if not rows:
        return 0
    # `idempotency_key` deduplicates for 24 hours. `reference` deduplicates for as long as the event is retained.
    batch = client.events.publish_batch(
        pombo.NewEvent(event_type, data, workspace, idempotency_key=row_id, reference=row_id)
        for row_id, workspace, event_type, data in rows
    )
    with database:
        for (row_id, *_), entry in zip(rows, batch.data, strict=True):
            if entry.error is None or entry.error.code == "reference_taken":
                database.execute("DELETE FROM outbox WHERE id = ?", (row_id,))
            else:
                # Marking the row excludes it from later batches, so that it does not block other events.
                logging.error("Pombo rejected event %s: %s", row_id, entry.error.code)
                database.execute("UPDATE outbox SET refusal = ? WHERE id = ?", (entry.error.message, row_id))
    return len(rows)


def main(database_path: str) -> None:
    database = sqlite3.connect(database_path)
    database.execute(CREATE_TABLE_SQL)
    with pombo.Client() as client:
        while True:
            try:
                if not relay_batch(database, client):
                    time.sleep(1)
            except pombo.PomboError as error:
                if not error.is_transient:
                    raise
                logging.warning("Publishing failed; retrying in 10 s: %s", error)
                time.sleep(10)


if __name__ == "__main__":
    main(sys.argv[1])
