"""Runs AWS calls in parallel, and retries them with backoff."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from pombo_core.model.errors import UnavailableError

MAX_PARALLEL = 16


def map_in_parallel[T, R](function: Callable[[T], R], arguments: Iterable[T]) -> list[R]:
    items = list(arguments)
    if len(items) <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(MAX_PARALLEL) as executor:
        futures = [executor.submit(function, item) for item in items[:-1]]
        # Run the last item on the calling thread: starting a thread costs about half as much CPU as an AWS call.
        last_result = function(items[-1])
    return [*(future.result() for future in futures), last_result]


def iterate_with_backoff(max_tries: int = 12) -> Iterator[None]:
    """Yields once per try, with exponential backoff. Raises UnavailableError after `max_tries`."""
    for try_index in range(max_tries):
        if try_index:
            time.sleep(random.uniform(0, min(0.01 * 2**try_index, 0.5)))
        yield
    raise UnavailableError


def retry_unprocessed[T](process_batch: Callable[[Sequence[T]], Sequence[T]], items: Sequence[T]) -> None:
    """Calls `process_batch` again with the items that it returns, and raises only if it stops making progress."""
    while items:
        for _ in iterate_with_backoff():
            if len(unprocessed_items := process_batch(items)) < len(items):
                break
        items = unprocessed_items
