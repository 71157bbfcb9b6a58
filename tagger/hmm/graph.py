"""Any HMM as a graph of emitting and silent nodes, for the log-space kernels.

The variants differ only in how the graph is drawn. Start and end probabilities are arcs from a
BEGIN node and to an END node. With emissions on arcs every state is silent, and each transition
passes through an emitting node of its own.
"""

import heapq
from collections.abc import Callable
from functools import partial
from graphlib import TopologicalSorter
from itertools import count, pairwise

import numpy as np

from tagger.arrays import Doubles, Flags, Ints, Longs
from tagger.errors import ImpossibleSequenceError
from tagger.hmm.graph_kernels import Arcs, Recurrences
from tagger.hmm.tables import SufficientStatistics, log, softmax

_NO_POINTERS = np.empty((0, 1), np.int32)


def silent_order(transitions: Doubles, silent: Flags) -> list[int]:
    """The silent states, each after those that lead to it. A loop raises `CycleError`."""
    sources = {
        state: np.flatnonzero(silent & (transitions[:, state] > 0)).tolist()
        for state in np.flatnonzero(silent).tolist()
    }
    return list(TopologicalSorter(sources).static_order())


class Graph:
    """Inference on valid tables and symbols. Nodes 0 to `states` - 1 are the states.

    `emissions` is [symbol, state] or [symbol, from, to]. Tables are [time + 1, node].
    """

    def __init__(
        self,
        start: Doubles,
        transitions: Doubles,
        emissions: Doubles,
        end: Doubles | None,
        silent: Flags,
    ) -> None:
        self.states = n = len(start)
        self.on_arcs = emissions.ndim == 3
        self._sources, self._targets = sources, targets = np.nonzero(transitions)
        weights = transitions[sources, targets]
        begin = n + len(sources) * self.on_arcs
        self.end = begin + 1
        self.silent = np.ones(begin + 2, np.bool_)
        # One more symbol, which every emitting node emits for sure, stands for the unseen future.
        self.any_symbol = len(emissions)
        self.log_emissions = np.zeros((len(emissions) + 1, begin + 2))
        if self.on_arcs:
            middles = np.arange(n, begin)
            arcs = [(sources, middles, weights), (middles, targets, np.ones_like(weights))]
            self.silent[middles] = False
            self.log_emissions[:-1, middles] = log(emissions[:, sources, targets])
            order = [*middles, *range(n)]
        else:
            arcs = [(sources, targets, weights)]
            self.silent[:n] = silent
            self.log_emissions[:-1, :n] = log(emissions)
            order = [*np.flatnonzero(~silent), *silent_order(transitions, silent)]
        # Row 0 is worth showing only if some state can be visited before the first symbol.
        self.first_row = 0 if self.silent[:n].any() else 1
        # Without an end state, a path stops as soon as its last symbol is out.
        stops = np.where(silent, 0.0, 1.0) if end is None else end
        arcs.append((np.full(n, begin), np.arange(n), start))
        arcs.append((np.arange(n), np.full(n, self.end), stops))
        if end is None and not self.on_arcs:
            arcs.append((np.array([begin]), np.array([self.end]), np.ones(1)))

        tails, heads, weights = map(np.concatenate, zip(*arcs, strict=True))
        tails, heads = (ends[weights > 0].astype(np.int32) for ends in (tails, heads))
        log_weights = log(weights[weights > 0])
        self._incoming = Arcs(heads, tails, log_weights, begin + 2)
        self._outgoing = Arcs(tails, heads, log_weights, begin + 2)
        self.recurrences = Recurrences(
            self._incoming,
            self._outgoing,
            self.log_emissions,
            self.silent,
            np.array([*order, self.end], np.int32),
        )

    def forward(self, symbols: Ints) -> Doubles:
        table = self._blank(len(symbols) + 1)
        self.recurrences.forward(symbols, table, _NO_POINTERS)
        return table

    def last_forward(self, symbols: Ints) -> Doubles:
        """The last row of `forward`, in constant memory."""
        table = self._blank(2)
        self.recurrences.forward(symbols, table, _NO_POINTERS)
        return table[len(symbols) % 2]

    def log_likelihood(self, symbols: Ints) -> float:
        return float(self.last_forward(symbols)[self.end])

    def log_likelihoods(self, symbols: Ints, bounds: Longs) -> Doubles:
        return np.array([self.log_likelihood(symbols[low:high]) for low, high in pairwise(bounds)])

    def viterbi(self, symbols: Ints) -> tuple[Doubles, Ints]:
        """The score of the best path to each cell, and the node before it on that path."""
        scores = self._blank(len(symbols) + 1)
        pointers = np.full(scores.shape, -1, np.int32)
        self.recurrences.forward(symbols, scores, pointers)
        return scores, pointers

    def best_paths(self, symbols: Ints, k: int) -> list[tuple[Longs, float]]:
        """The k most probable paths, or as many as there are: states and log probability."""
        scores, pointers = self.viterbi(symbols)
        first, tails, log_weights = self._incoming.arrays()
        width = len(self.silent)

        def arcs_into(cells: Longs) -> tuple[Longs, Longs, Doubles]:
            rows, heads = np.divmod(cells, width)
            degrees = first[heads + 1] - first[heads]
            places = np.repeat(np.arange(len(heads)), degrees)
            arcs = np.arange(len(places)) + (first[heads + 1] - np.cumsum(degrees))[places]
            sources = (rows - ~self.silent[heads])[places] * width + tails[arcs]
            return places, sources, scores.take(sources) + log_weights[arcs]

        trace = partial(self.recurrences.trace, pointers)
        found = k_best(k, scores.size - 1, scores[-1, self.end], trace, arcs_into)
        paths = ((cells[::-1] % width, score) for cells, score in found)
        return [(nodes[nodes < self.states], score) for nodes, score in paths]

    def occupancy(self, log_weights: Doubles) -> Doubles:
        """Normalise a table to [time, state]: who emits each symbol, or who is between arcs."""
        rows = log_weights[:, : self.states]
        if not self.on_arcs:
            rows = np.where(self.silent[: self.states], -np.inf, rows[1:])
        if np.isneginf(rows).all(axis=1).any():
            raise ImpossibleSequenceError
        return softmax(rows)

    def posteriors(self, symbols: Ints) -> Doubles:
        return self.occupancy(self.forward(symbols) + self.recurrences.backward(symbols))

    def predict(self, symbols: Ints, steps: int) -> Doubles:
        """The probability of each node `steps` symbols later, given `symbols`."""
        now = self.last_forward(symbols)[~self.silent]
        log_prefix = np.logaddexp.reduce(now) if len(symbols) else 0.0
        if log_prefix == -np.inf:
            raise ImpossibleSequenceError
        future = np.full(steps, self.any_symbol, np.int32)
        return np.exp(self.last_forward(np.concatenate([symbols, future])) - log_prefix)

    def expected_counts(self, symbols: Ints, bounds: Longs) -> SufficientStatistics:
        """Counts summed over the sequences that are possible."""
        first, heads, _ = self._outgoing.arrays()
        arc_counts, emitted = np.zeros(len(heads)), np.zeros_like(self.log_emissions)
        log_likelihoods = np.empty(len(bounds) - 1)
        for number, (low, high) in enumerate(pairwise(bounds)):
            sequence = symbols[low:high]
            alpha = self.forward(sequence)
            log_likelihoods[number] = alpha[-1, self.end]
            if alpha[-1, self.end] > -np.inf:
                beta = self.recurrences.backward(sequence)
                self.recurrences.count(sequence, alpha, beta, arc_counts, emitted)

        n = self.states
        tails = np.repeat(np.arange(len(self.silent)), np.diff(first))
        starting = (tails == self.end - 1) & (heads < n)
        ending = (tails < n) & (heads == self.end)
        start, transitions, end = np.zeros(n), np.zeros((n, n)), np.zeros(n)
        start[heads[starting]] = arc_counts[starting]
        end[tails[ending]] = arc_counts[ending]
        transitions[self._sources, self._targets] = arc_counts[(tails < n) & ~ending]
        emissions = emitted[:-1, :n]
        if self.on_arcs:
            emissions = np.zeros((self.any_symbol, n, n))
            emissions[:, self._sources, self._targets] = emitted[:-1, n:-2]
        return SufficientStatistics(start, transitions, emissions, end, log_likelihoods)

    def _blank(self, rows: int) -> Doubles:
        return np.full((rows, len(self.silent)), -np.inf)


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

    Read backwards from the end, any other path follows a better one for a while, takes a detour by
    one arc, and follows back-pointers from there. So each path found proposes its own detours.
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
