"""What threads and a cluster have in common."""

from collections.abc import Callable
from typing import Any, NamedTuple

# Waits for a result, and returns it or raises its error.
Promise = Callable[[], Any]


class Pool(NamedTuple):
    """Workers that hold the function and its shared argument."""

    start: Callable[[Any], Promise]
    # How many items should be under way to keep them all busy.
    window: Callable[[], int]
