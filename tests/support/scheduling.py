"""Distributes the tests over pytest-xdist's workers, so that they finish at about the same time."""

from xdist.scheduler import LoadFileScheduling

_SLOW_PATHS = (
    "tests/functions/console/",
    "tests/infra/test_upgrade_in_place.py",
    "tests/infra/test_taking_over.py",
    "tests/infra/",
    "tests/cli/",
)
"""Each is one unit of work, so that its deployments, browsers or servers start once. They start in this order."""


class DirectoryScheduling(LoadFileScheduling):
    """A unit of work is the first of `_SLOW_PATHS` that a test is under, or else the test's file."""

    def _split_scope(self, nodeid):
        return next(filter(nodeid.startswith, _SLOW_PATHS), super()._split_scope(nodeid))


def get_start_rank(item):
    """Returns a sort key that puts the longest units of work first, and tests/functions and tests/core last."""
    if item.nodeid.startswith(_SLOW_PATHS):
        return next(rank for rank, path in enumerate(_SLOW_PATHS) if item.nodeid.startswith(path))
    return len(_SLOW_PATHS) + item.nodeid.startswith(("tests/functions/", "tests/core/"))
