"""Runs API reads concurrently in a thread pool."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

THREAD_COUNT = 8
MAX_PENDING_READS = 8 * THREAD_COUNT


def prefetch_results[T, R](read: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield `read(item)` in order, with bounded prefetching. `Executor.map` would submit every item at once."""
    executor, futures = ThreadPoolExecutor(THREAD_COUNT), deque[Future[R]]()
    try:
        for item in items:
            futures.append(executor.submit(read, item))
            if len(futures) == MAX_PENDING_READS:
                yield futures.popleft().result()
        yield from (future.result() for future in futures)
    finally:
        executor.shutdown(cancel_futures=True)
