"""Build many results without paying for garbage collection, and without touching its settings."""

from typing import TypeVar

import cython
from cython.cimports.tagger.native import (
    PyObject_GC_IsTracked,
    PyObject_GC_Track,
    PyObject_GC_UnTrack,
)

Container = TypeVar("Container")


@cython.final
@cython.cclass
class Uncollected:
    """Within the block, the collector does not visit the new lists and tuples given to `hide`.

    Making millions of them starts thousands of collections that can free nothing. Turning the
    collector off would do so for every thread of the host program.
    """

    hidden: list

    def __enter__(self) -> "Uncollected":
        self.hidden = []
        return self

    def hide(self, container: Container) -> Container:
        if PyObject_GC_IsTracked(container):
            self.hidden.append(container)
            PyObject_GC_UnTrack(container)
        return container

    def __exit__(self, *error: object) -> None:
        for container in self.hidden:
            if not PyObject_GC_IsTracked(container):
                PyObject_GC_Track(container)
        self.hidden = []
