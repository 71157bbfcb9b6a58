"""One ordered map that runs on this thread, on several, or on a Dask cluster."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from tagger.errors import TaggerError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")
# Waits for a result, and returns it or raises its error.
Promise = Callable[[], Any]
# What starts an item, and what says how many should be under way to keep all workers busy.
Pool = tuple[Callable[[Any], Promise], Callable[[], int]]

# Where the number of threads is left to us. More would wait for reading and writing.
MOST_AUTOMATIC_THREADS = 8
# Threads then start after this much work, on items that are slow enough to be worth handing over.
ALONE_SECONDS, SLOW_ITEM_SECONDS = 0.05, 0.001


def allowed_cores(root: str = "/") -> int:
    """The cores that the process may run on, or fewer if a container limits its processor time."""
    if not hasattr(os, "sched_getaffinity"):
        return os.cpu_count() or 1
    return min([len(os.sched_getaffinity(0)), *_cgroup_quotas(root)])


def _cgroup_quotas(root: str) -> Iterator[int]:
    """In whole cores, for the process's control groups and those above them, of version 1 or 2."""

    def read(*path: str) -> str:
        with suppress(OSError), open(os.path.join(root, *path), errors="surrogateescape") as file:
            return file.read()
        return ""

    for line in read("proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        names = group.split("/")[1:]
        for depth in range(len(names) + 1):
            at = "sys/fs/cgroup", controllers, *names[:depth]
            version_1 = read(*at, "cpu.cfs_quota_us") + read(*at, "cpu.cfs_period_us")
            match (read(*at, "cpu.max") or version_1).split():
                case [quota, period] if quota.isdecimal():
                    yield math.ceil(int(quota) / int(period))


class Workers(NamedTuple):
    """Who does the work: so many threads, or a Dask client's cluster.

    For `jobs`, 0 is a thread for each core, and None is as many as the work turns out to be worth.
    """

    jobs: int | None = 1
    client: Any = None

    @property
    def threads(self) -> int:
        """Threads beyond the number of cores would only take memory."""
        jobs = MOST_AUTOMATIC_THREADS if self.jobs is None else self.jobs
        if not hasattr(jobs, "__index__") or jobs < 0:
            raise TaggerError(f"jobs must be a number from 1 up, or 0 for all cores, not {jobs!r}")
        return 1 if jobs == 1 else min(jobs or sys.maxsize, allowed_cores())

    def map(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Iterable[Item],
        *,
        live: bool = False,
    ) -> Generator[Result, None, None]:
        """Yield `function(shared, item)` for each item in order, reading only a few items ahead.

        Errors come in order too, so the outcome is that of a plain loop. On a cluster everything
        must pickle, `shared` is sent once to each worker, and an item may be worked on twice.
        `live` items come from a source that may stall, such as a pipe, and no result then waits
        for the next item.
        """
        threads = self.threads
        pool: AbstractContextManager[Pool]
        if self.client is not None:
            from tagger.parallel.cluster import cluster_pool

            pool = cluster_pool(self.client, function, shared)
        elif threads > 1:
            if self.jobs is None:
                items = iter(items)
                if not (yield from _begin_alone(partial(function, shared), items)):
                    return
            pool = _thread_pool(threads, function, shared)
        else:
            yield from (function(shared, item) for item in items)
            return
        ahead = _read_ahead_apart if live else _read_ahead
        with pool as (start, window), closing(ahead(_started(start, items), window)) as promises:
            for promise in promises:
                yield promise()


THIS_THREAD = Workers()


def _begin_alone(
    work: Callable[[Any], Result], items: Iterator[Any]
) -> Generator[Result, None, bool]:
    """Work on this thread until more would gain. Return whether they would."""
    spent = 0.0
    for number, item in enumerate(items):
        began = perf_counter()
        result = work(item)
        # The first item also pays for whatever is loaded on first use.
        if number and (seconds := perf_counter() - began) >= SLOW_ITEM_SECONDS:
            spent += seconds
        yield result
        if spent >= ALONE_SECONDS:
            return True
    return False


@contextmanager
def _thread_pool(threads: int, function: Callable[[Any, Any], Any], shared: Any) -> Iterator[Pool]:
    from concurrent.futures import ThreadPoolExecutor

    executor = ThreadPoolExecutor(threads, "tagger")
    try:
        yield lambda item: executor.submit(function, shared, item).result, lambda: 2 * threads
    finally:
        executor.shutdown(cancel_futures=True)


def _started(start: Callable[[Any], Promise], items: Iterable[Any]) -> Iterator[Promise]:
    """Start each item. An error in reading them takes its turn behind those already started."""
    try:
        yield from map(start, items)
    except Exception as error:
        yield partial(_fail, error)


def _fail(error: BaseException) -> None:
    raise error


def _read_ahead(
    promises: Iterator[Promise], window: Callable[[], int]
) -> Generator[Promise, None, None]:
    waiting: deque[Promise] = deque()
    for promise in promises:
        waiting.append(promise)
        while len(waiting) > window():
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def _read_ahead_apart(
    promises: Iterator[Promise], window: Callable[[], int]
) -> Generator[Promise, None, None]:
    """Read on a thread of its own, which is left behind if the source never speaks again."""
    from queue import SimpleQueue
    from threading import Event, Thread

    waiting: SimpleQueue[Promise | None] = SimpleQueue()
    taken, stopped = Event(), Event()

    # Python aborts if, on its way out, it closes standard input while a thread is reading it.
    def read(kept_open: object) -> None:
        try:
            for promise in promises:
                waiting.put(promise)
                while waiting.qsize() >= window() and not stopped.is_set():
                    taken.wait()
                    taken.clear()
                if stopped.is_set():
                    return
        except BaseException as error:
            waiting.put(partial(_fail, error))
        waiting.put(None)

    Thread(target=read, args=[sys.stdin], daemon=True).start()
    try:
        while promise := waiting.get():
            taken.set()
            yield promise
    finally:
        stopped.set()
        taken.set()
