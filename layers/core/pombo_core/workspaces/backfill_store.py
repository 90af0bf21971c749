"""Stores the progress of the backfill in `health.legacy`.

The row is in the registry, so it stays with the data when a deployment adopts existing tables.
"""

from datetime import datetime

from msgspec import Struct, field

from pombo_core.aws.database import Database
from pombo_core.aws.rows import RowKey, build_put, decode_value
from pombo_core.model.ids import EPOCH

REQUIRED_SCAN_COUNT = 2
_PROGRESS_KEY = RowKey("registry", "health#backfill")


class BackfillProgress(Struct, frozen=True):
    completed_scans: int = field(default=0, name="scans_done")
    not_before: datetime = EPOCH
    after: RowKey | None = None


class BackfillStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get_progress(self) -> BackfillProgress:
        row = self._database.get(_PROGRESS_KEY)
        return decode_value(row, BackfillProgress) if row else BackfillProgress()

    def save_progress(self, progress: BackfillProgress) -> None:
        self._database.write(build_put(_PROGRESS_KEY, progress))

    def mark_complete(self) -> None:
        self.save_progress(BackfillProgress(REQUIRED_SCAN_COUNT))
