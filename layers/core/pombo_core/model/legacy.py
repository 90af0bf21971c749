"""Recognises the tasks that version 0.1.0 queued."""

from pombo_core.model.attempt import Task


def is_legacy_task(task: Task) -> bool:
    """True for a task of version 0.1.0, whose failure is stored only as a log row, with no attempt record."""
    return task.format_name is None
