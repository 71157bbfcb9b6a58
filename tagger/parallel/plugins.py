"""What runs inside a Dask cluster.

This module travels by value, and needs nothing else of the package. So it works, and can say what
is wrong, on a machine with another version of the package or none.
"""

import pickle
from collections.abc import Callable
from importlib import import_module
from typing import Any

from distributed import SchedulerPlugin, WorkerPlugin


class Work(WorkerPlugin):
    """Dask hands a plugin once to each worker, even to one that joins or restarts later."""

    def __init__(self, function: Callable[[Any], Any], version: str) -> None:
        self.pickled, self.version = pickle.dumps(function), version

    def setup(self, worker: Any) -> None:
        # A worker that joins late only logs this error, and then takes tasks. So keep it for them.
        self.error: Exception | None = None
        try:
            if (installed := import_module("tagger").__version__) != self.version:
                raise ImportError(f"it has tagger {installed}")
            self.function = pickle.loads(self.pickled)
        except Exception as error:
            self.error = ImportError(f"the worker at {worker.address} cannot do the work: {error}")
            raise self.error from error

    def run(self, item: bytes) -> Any:
        if self.error:
            raise self.error
        return self.function(pickle.loads(item))


class Lease(SchedulerPlugin):
    """Takes the work off the workers when its client leaves, even if that client was killed."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self.client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            if self.name in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)
