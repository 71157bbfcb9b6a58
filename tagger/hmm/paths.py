"""Best paths, read from Viterbi's table, and that table laid out for inspection."""

import heapq
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tagger.arrays import Doubles, Flags, Ints, Longs
from tagger.hmm.distributions import log
from tagger.hmm.graph import Graph
from tagger.hmm.names import Name

if TYPE_CHECKING:
    from tagger.hmm.model import HMM

# A notebook draws no larger trellis unless it is asked to.
NOTEBOOK_CELLS = 2_000


class Path(NamedTuple):
    """The states visited, silent ones too, and log P(states, sequence)."""

    states: list[Name]
    log_prob: float


@dataclass(frozen=True, eq=False)
class Trellis:
    """Viterbi's working, in natural logarithms, with one row for each symbol.

    A model with silent states or emissions on arcs has an extra first row, before any symbol.
    A cell's score is that of the cell it points to, plus a transition, plus its emission term.
    It points to the row before, or to its own row if its state is silent. A pointer of -1 marks
    a cell that no path reaches, or one that opens its path, with `log_start` as its transition.
    """

    states: tuple[Name, ...]
    symbols: tuple[Name, ...]  # [row]; None for the extra first row
    silent: Flags  # [state]
    scores: Doubles  # [row, state]
    back_pointers: Ints  # [row, state]
    log_start: Doubles  # [state]
    log_transitions: Doubles  # [from, to]
    log_emissions: Doubles  # [row, state]; on arcs, that of the winning arc; 0 if there is none
    log_end: Doubles | None  # [state]
    path: Path | None  # None if the sequence is impossible
    path_cells: list[tuple[int, int]]  # the (row, state number) of each state of the path

    def to_svg(self) -> str:
        """A drawing of every cell and back-pointer."""
        from tagger.hmm.drawing import draw_trellis

        return draw_trellis(self)

    def _repr_svg_(self) -> str | None:
        return self.to_svg() if self.scores.size <= NOTEBOOK_CELLS else None


def best_paths(graph: Graph, symbols: Ints, k: int) -> list[tuple[Ints, float]]:
    """The k most probable paths, or as many as there are: state numbers and log probability.

    Read backwards from END, any other path follows a better one for a while, takes a detour by
    one arc, and follows back-pointers from there. So each path found proposes its own detours.
    """
    scores, pointers = graph.viterbi(symbols)
    found: list[tuple[Ints, float]] = []
    tie_breaker = count()
    # (cost, tie breaker, the nodes shared with a better path, the detour's row and node)
    queue = [(-scores[-1, graph.end], -1, np.empty(0, np.int32), len(symbols), graph.end)]
    while queue and queue[0][0] < np.inf:
        cost, _, shared, row, node = heapq.heappop(queue)
        fresh = graph.sweeper.trace(pointers, row, node)
        nodes = np.concatenate([shared, fresh])
        found.append((nodes[nodes < graph.states][::-1], -float(cost)))
        if len(found) == k:
            break
        for loss, position, *cell in _detours(graph, scores, fresh, row, k - len(found)):
            shared_next = nodes[: len(shared) + position + 1]
            heapq.heappush(queue, (cost + loss, next(tie_breaker), shared_next, cell[0], cell[1]))
    return found


def _detours(
    graph: Graph, scores: Doubles, nodes: Ints, row: int, wanted: int
) -> list[tuple[float, int, int, int]]:
    """The cheapest other arcs into a traced path: loss, position, and the source's row and node."""
    first, sources, log_weights = graph.incoming.arrays()
    heads, taken = nodes[:-1], nodes[1:]
    source_rows = row - np.cumsum(~graph.silent[heads])
    degrees = first[heads + 1] - first[heads]
    positions = np.repeat(np.arange(len(heads)), degrees)
    arcs = np.arange(len(positions)) + (first[heads + 1] - np.cumsum(degrees))[positions]
    rows, tails = source_rows[positions], sources[arcs]
    arrivals = scores[rows, tails] + log_weights[arcs]
    on_path = tails == taken[positions]
    losses = np.where(on_path, np.inf, arrivals[on_path][positions] - arrivals)
    cheapest = np.argpartition(losses, min(wanted, len(losses)) - 1)[:wanted]
    return list(
        zip(losses[cheapest], *np.array([positions, rows, tails])[:, cheapest], strict=True)
    )


def trellis(model: "HMM", graph: Graph, symbols: Ints) -> Trellis:
    n = graph.states
    scores, pointers = graph.viterbi(symbols)
    log_emissions = graph.log_emissions[np.append([graph.any_symbol], symbols)]
    back_pointers = pointers[:, :n]
    if graph.on_arcs:  # look through the node in the middle of each arc
        log_emissions = np.take_along_axis(log_emissions, back_pointers, axis=1)
        back_pointers = np.take_along_axis(pointers, back_pointers, axis=1)
        back_pointers[pointers[:, :n] < 0] = -1
    else:
        log_emissions = np.where(graph.silent, 0, log_emissions)[:, :n]

    skip = graph.first_row
    path, cells = None, []
    if (log_prob := float(scores[-1, graph.end])) > -np.inf:
        nodes = graph.sweeper.trace(pointers, len(symbols), graph.end)[::-1]
        rows: Longs = np.cumsum(~graph.silent[nodes]) - skip
        cells = list(zip(rows[nodes < n].tolist(), nodes[nodes < n].tolist(), strict=True))
        path = Path([model.states[state] for _, state in cells], log_prob)
    return Trellis(
        states=model.states,
        symbols=(None, *(model.symbols[symbol] for symbol in symbols))[skip:],
        silent=graph.silent[:n] & (not graph.on_arcs),
        scores=scores[skip:, :n],
        back_pointers=np.where(back_pointers < n, back_pointers, -1)[skip:],
        log_start=log(model.start),
        log_transitions=log(model.transitions),
        log_emissions=log_emissions[skip:],
        log_end=None if model.end is None else log(model.end),
        path=path,
        path_cells=cells,
    )
