"""A Dask cluster as the workers of `ordered_map`. Dask does all scheduling and recovery."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from typing import Any
from uuid import uuid4

from tagger.errors import TaggerError
from tagger.integrations import needs_extra
from tagger.parallel import Pool, Promise

with needs_extra("dask"):
    from distributed import Client, WorkerPlugin, get_worker

CONNECT_SECONDS = 3


@contextmanager
def connect(address: str) -> Iterator[Client]:
    """A client for a running scheduler."""
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TaggerError(
            f"{address}: cannot reach a Dask scheduler ({error}); start one with "
            "`dask scheduler`, and give the address that it prints"
        ) from error
    with client:
        yield client


class _Work(WorkerPlugin):
    """Dask hands a plugin once to each worker, even to one that joins or restarts later."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function


def _run(name: str, item: bytes) -> Any:
    work: Any = get_worker().plugins[name]
    return work.function(pickle.loads(item))


@contextmanager
def cluster_pool(
    client: Client, function: Callable[[Any, Any], Any], shared: Any
) -> Iterator[Pool]:
    name, numbers = f"tagger{uuid4().hex}", count()

    def start(item: Any) -> Promise:
        # As bytes, the item is neither searched for futures nor rebuilt on the scheduler.
        return client.submit(_run, name, pickle.dumps(item), key=f"{name}-{next(numbers)}").result

    client.register_plugin(_Work(partial(function, shared)), name)
    try:
        window = 4 * max(sum(client.nthreads().values()), 1)
        yield Pool(start, lambda: window)
    finally:
        with suppress(OSError):
            client.unregister_worker_plugin(name)
