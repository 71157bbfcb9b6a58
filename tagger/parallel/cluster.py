"""A Dask cluster as the workers of `Workers.map`. Dask does all scheduling and recovery."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache, partial
from itertools import count
from time import monotonic
from typing import Any
from uuid import uuid4

from tagger.constants import __version__
from tagger.errors import TaggerError, needs_extra

with needs_extra("dask"):
    import cloudpickle
    import dask
    from distributed import Client, Future, KilledWorker, get_worker
    from distributed.comm import get_address_host_port

    from tagger.parallel import plugins

cloudpickle.register_pickle_by_value(plugins)

CONNECT_SECONDS = 4
FIRST_WORKER_SECONDS = 20
# The client holds the items that are under way: a few for each thread, up to this many bytes.
WINDOW_BYTES = 16 << 20
LEAST_WINDOW = 8
BROADCAST_RETRIES = 2
_CLUSTER_ERRORS = KilledWorker, CancelledError, OSError, ImportError, RuntimeError


@contextmanager
def connect(address: str) -> Iterator[Client]:
    """The command line's client, for a running scheduler that has at least one worker."""
    with ExitStack() as stack:
        # Dask would log tracebacks for what we report, and keep the last thousand items sent.
        logging.disable(logging.CRITICAL)
        stack.callback(logging.disable, logging.NOTSET)
        stack.enter_context(dask.config.set({"distributed.admin.low-level-log-length": 0}))
        try:
            get_address_host_port(address)
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, NotImplementedError, TypeError) as error:
            raise TaggerError(
                f"{address}: cannot reach a Dask scheduler ({error}); start one with "
                "`dask scheduler`, and give the address that it prints"
            ) from error
        stack.callback(client.close)
        with _reported(client):
            try:
                client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
            except TimeoutError:
                raise TaggerError(
                    f"{address}: the scheduler has no workers; "
                    f"start some with `dask worker {address}`"
                ) from None
        yield client


def _checked(client: object) -> Client:
    if not isinstance(client, Client):
        raise TypeError(f"client must be a distributed.Client, not {type(client).__name__}")
    return client


def true_everywhere(client: Client, question: Callable[..., bool], *arguments: Any) -> bool:
    """Whether there are workers, and each of them answers yes."""
    answers = _broadcast(_checked(client), lambda: client.run(question, *arguments))
    return bool(answers) and all(answers.values())


@contextmanager
def cluster_pool(
    client: Client, function: Callable[[Any, Any], Any], shared: Any
) -> Iterator[tuple[Callable[[Any], Any], Callable[[], int]]]:
    """A function that starts an item, and one that says how many should be under way."""
    _checked(client)
    name, numbers = f"tagger{uuid4().hex}", count()
    unfinished: set[Future] = set()
    largest = 1

    # A local function travels by value too.
    def run(item: bytes) -> Any:
        work: Any = get_worker().plugins[name]
        return work.run(item)

    def start(item: Any) -> Callable[[], Any]:
        nonlocal largest
        # As bytes, the item is neither searched for futures nor rebuilt on the scheduler.
        pickled = pickle.dumps(item)
        largest = max(largest, len(pickled))
        with _reported(client):
            future = client.submit(run, pickled, key=f"{name}-{next(numbers)}")
        unfinished.add(future)
        return partial(finish, future)

    def finish(future: Future) -> Any:
        unfinished.remove(future)
        with _reported(client):
            return future.result()

    @lru_cache(maxsize=1)
    def threads_during(second: int) -> int:
        with _reported(client):
            return sum(client.nthreads().values())

    def window() -> int:
        return max(min(8 * threads_during(int(monotonic())), WINDOW_BYTES // largest), LEAST_WINDOW)

    def hand_out(work: plugins.Work) -> None:
        with _reported(client):
            client.register_plugin(plugins.Lease(name, client.id), name)
        _broadcast(client, partial(client.register_plugin, work, name))

    try:
        # On a thread that Ctrl-C waits for, or the work could arrive after its withdrawal.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(hand_out, plugins.Work(partial(function, shared), __version__)).result()
        yield start, window
    finally:
        if client.status == "running":
            with suppress(*_CLUSTER_ERRORS, ValueError):
                client.cancel(list(unfinished))
                client.unregister_worker_plugin(name)
                client.unregister_scheduler_plugin(name)


def _broadcast(client: Client, call: Callable[[], Any]) -> Any:
    """Dask repeats a task whose worker dies, but not a call that goes to every worker."""
    with _reported(client):
        for _ in range(BROADCAST_RETRIES):
            with suppress(OSError):
                return call()
        return call()


@contextmanager
def _reported(client: Client) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not isinstance(error, _CLUSTER_ERRORS) and client.status == "running":
            raise
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        raise TaggerError(
            f"the Dask cluster failed: {cause}. Check that its scheduler and workers are running, "
            f"and that each has tagger {__version__} installed"
        ) from error
