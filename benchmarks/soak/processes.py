"""Kills dispatchers, and samples the memory and socket usage of the processes of `pombo dev`."""

import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import httpx
import psutil

ResourceSample = dict[str, tuple[float, int]]
"""Maps a process name to the highest resident memory in MB, and the highest socket count, among its processes."""


@dataclass
class ProcessMonitor:
    http: httpx.Client
    rng: random.Random
    kill_times: list[float] = field(default_factory=list)
    samples: list[ResourceSample] = field(default_factory=list)

    def kill_random_dispatcher(self) -> None:
        """Never kills the oldest dispatcher of a delivery queue, so that a leak has time to become visible in it."""
        processes_by_queue = defaultdict(list)
        with suppress(psutil.NoSuchProcess):
            for name, queue, process in self._list_processes():
                if name == "dispatcher":
                    processes_by_queue[queue].append(process)
            if candidates := [
                process
                for processes in processes_by_queue.values()
                for process in sorted(processes, key=psutil.Process.create_time)[1:]
            ]:
                self.rng.choice(candidates).kill()
                self.kill_times.append(time.time())

    def record_sample(self) -> None:
        peaks: ResourceSample = {}
        for name, _, process in self._list_processes():
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                megabytes, socket_count = peaks.get(name, (0, 0))
                peaks[name] = (
                    max(megabytes, process.memory_info().rss / 2**20),
                    max(socket_count, len(process.net_connections("tcp"))),
                )
        self.samples.append(peaks)

    def _list_processes(self) -> Iterator[tuple[str, str | None, psutil.Process]]:
        for entry in self.http.get("/_dev/processes").json():
            with suppress(psutil.NoSuchProcess):
                yield entry["name"], entry["source"], psutil.Process(entry["pid"])


@contextmanager
def repeat_in_background(action: Callable[[], object], get_interval: Callable[[], float]) -> Iterator[None]:
    """Calls `action` repeatedly on a thread until the `with` block exits, and then re-raises any exception from it."""
    stop_event = threading.Event()

    def repeat() -> None:
        while not stop_event.wait(get_interval()):
            action()

    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(repeat)
        try:
            yield
        finally:
            stop_event.set()
        future.result()
