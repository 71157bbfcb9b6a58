"""The best paths of any Viterbi trellis, in order.

Read backwards from the end, any other path follows a better one for a while, takes a detour by one
arc, and follows back-pointers from there. So each path found proposes its own detours.
"""

import heapq
from collections.abc import Callable
from itertools import count

import numpy as np

from tagger.arrays import Doubles, Longs


def k_best(
    k: int,
    end: int,
    score: float,
    trace: Callable[[int], Longs],
    arcs_into: Callable[[Longs], tuple[Longs, Longs, Doubles]],
) -> list[tuple[Longs, float]]:
    """Up to k paths to the cell `end`, whose best has `score`: their cells, backwards, and scores.

    `trace` follows a cell's back-pointers to the start. `arcs_into` lists the arcs into some cells,
    in order: the place of each one's target among them, its source, and the score it arrives with.
    """
    found: list[tuple[Longs, float]] = []
    tie_breaker = count()
    # (cost, tie breaker, the cells shared with a better path, the detour's cell)
    queue = [(-score, -1, np.empty(0, np.int64), end)]
    while queue and queue[0][0] < np.inf:
        cost, _, shared, cell = heapq.heappop(queue)
        fresh = trace(cell)
        cells = np.concatenate([shared, fresh])
        found.append((cells, -float(cost)))
        if len(found) == k:
            break
        places, sources, arrivals = arcs_into(fresh[:-1])
        taken = sources == fresh[1:][places]
        losses = np.where(taken, np.inf, arrivals[taken][places] - arrivals)
        wanted = min(k - len(found), len(losses))
        for arc in np.argpartition(losses, wanted - 1)[:wanted]:
            kept = cells[: len(shared) + places[arc] + 1]
            heapq.heappush(queue, (cost + losses[arc], next(tie_breaker), kept, sources[arc]))
    return found
