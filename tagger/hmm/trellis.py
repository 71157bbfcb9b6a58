"""The table of Viterbi's, the forward or the backward algorithm, laid out for inspection."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from tagger.arrays import Doubles, Flags, Ints, Longs
from tagger.errors import HMMError
from tagger.hmm.definition import Definition
from tagger.hmm.display import (
    BEST,
    OTHER,
    RULED_OUT,
    Arrow,
    Box,
    Place,
    as_logarithm,
    as_probability,
    draw,
    legible,
    text_table,
)
from tagger.hmm.names import Name
from tagger.hmm.tables import log

# A notebook draws no larger trellis unless it is asked to.
NOTEBOOK_ARROWS = 2_000


class Path(NamedTuple):
    """The states visited, silent ones too, and log P(states, sequence)."""

    states: list[Name]
    log_prob: float


@dataclass(frozen=True, eq=False)
class Trellis:
    """An algorithm's working, in natural logarithms, with one row for each symbol.

    A model with silent states or emissions on arcs has an extra first row, before any symbol.
    For Viterbi, a cell's score is that of the cell it points to, a transition and its emission.
    It points to the row before, or to its own row if its state is silent. A pointer of -1 marks
    a cell that no path reaches, or one that opens its path, with `log_start` as its transition.
    The forward and backward algorithms sum over paths, so they have no pointers and no path.
    """

    kind: str
    states: tuple[Name, ...]
    symbols: tuple[Name, ...]  # [row]; None for the extra first row
    silent: Flags  # [state]
    scores: Doubles  # [row, state]
    back_pointers: Ints  # [row, state]
    log_start: Doubles  # [state]
    log_transitions: Doubles  # [from, to]
    log_emissions: Doubles  # [row, state]; on arcs, that of the winning arc; 0 if there is none
    log_end: Doubles | None  # [state]
    log_prob: float  # of the best path, or of all paths
    path: Path | None
    path_cells: list[tuple[int, int]]  # the (row, state number) of each state of the path

    def to_text(self, *, probabilities: bool = False) -> str:
        """A row for each state and a column for each symbol: scores, and where they came from."""
        number, on_path = as_probability if probabilities else as_logarithm, set(self.path_cells)

        def cell(state: int, row: int) -> str:
            pointer = self.back_pointers[row, state]
            source = f" ← {legible(self.states[pointer])}" if pointer >= 0 else ""
            return "*" * ((row, state) in on_path) + number(self.scores[row, state]) + source

        scale = "probability" if probabilities else "log probability"
        table = text_table(scale, self.states, self._headings(), cell)
        if self.log_prob == -np.inf:
            return f"{table}\nno path: the sequence is impossible"
        end = "" if self.log_end is None else " and its end"
        what = f"* the best path{end}" if self.path else f"{self.kind}, over all paths"
        return f"{table}\n{what}: {number(self.log_prob)}"

    def to_svg(self, *, probabilities: bool = False) -> str:
        """A drawing of every cell and the arcs into it, in logarithms or in `probabilities`."""
        number = as_probability if probabilities else as_logarithm
        path = [(0, 0), *((row + 1, state) for row, state in self.path_cells)]
        on_path, steps = set(path), set(pairwise(path))
        headings = [("", ""), *((heading, "") for heading in self._headings())]
        boxes, arrows = {(0, 0): Box("start", BEST if self.path else OTHER)}, []
        for row, state in product(*map(range, self.scores.shape)):
            score = self.scores[row, state]
            place, reached = (row + 1, state), score > -np.inf
            if self.symbols[row] is None and not reached:
                continue
            role = BEST if place in on_path else OTHER if reached else RULED_OUT
            terms = [("emission", number(self.log_emissions[row, state]))] * (
                self.kind == "viterbi"
            )
            terms.append(("score" if terms else self.kind, number(score)))
            boxes[place] = Box(str(self.states[state]), role, terms=terms)
            for source, weight in self._arcs_into(row, state) if reached else ():
                role = BEST if (source, place) in steps else OTHER
                arrows.append(
                    Arrow(role, source, place, number(weight) if self.kind == "viterbi" else "")
                )
        if self.log_end is not None and len(path) > 1:
            end = (len(headings), 0)
            headings.append(("", ""))
            boxes[end] = Box("end", BEST)
            arrows.append(Arrow(BEST, path[-1], end, number(self.log_end[path[-1][1]])))
        return draw(headings, boxes, arrows)

    def __str__(self) -> str:
        return self.to_text()

    def _arcs_into(self, row: int, state: int) -> Iterator[tuple[Place, float]]:
        """The back-pointer, or all the arcs that are summed: where from, and the transition."""
        before = row - (not self.silent[state])
        if self.kind == "viterbi":
            sources = [pointer] if (pointer := int(self.back_pointers[row, state])) >= 0 else []
            opens = not sources
        else:
            arriving = self.scores[before] + self.log_transitions[:, state]
            sources = np.flatnonzero(arriving > -np.inf).tolist() if before >= 0 else []
            opens = before == self.silent.any() - 1 and self.log_start[state] > -np.inf
        if opens:
            yield (0, 0), self.log_start[state]
        for source in sources:
            yield (before + 1, source), self.log_transitions[source, state]

    def _headings(self) -> list[str]:
        return ["" if symbol is None else str(symbol) for symbol in self.symbols]

    def _repr_svg_(self) -> str | None:
        arrows = self.scores.size * (1 if self.kind == "viterbi" else len(self.states))
        return self.to_svg() if arrows <= NOTEBOOK_ARROWS else None


def fill_trellis(model: Definition, symbols: Ints, kind: str) -> Trellis:
    graph, n = model._graph, len(model.states)
    if kind == "viterbi":
        scores, pointers = graph.viterbi(symbols)
        log_prob = float(scores[-1, graph.end])
    elif kind in ("forward", "backward"):
        scores = (graph.forward if kind == "forward" else graph.recurrences.backward)(symbols)
        pointers, log_prob = np.full(scores.shape, -1, np.int32), graph.log_likelihood(symbols)
    else:
        raise HMMError(f"kind: expected 'viterbi', 'forward' or 'backward', got {kind!r:.60}")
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
    if kind == "viterbi" and log_prob > -np.inf:
        nodes = graph.recurrences.trace(pointers, scores.size - 1)[::-1] % scores.shape[1]
        rows: Longs = np.cumsum(~graph.silent[nodes]) - skip
        cells = list(zip(rows[nodes < n].tolist(), nodes[nodes < n].tolist(), strict=True))
        path = Path([model.states[state] for _, state in cells], log_prob)
    return Trellis(
        kind=kind,
        states=model.states,
        symbols=(None, *(model.symbols[symbol] for symbol in symbols))[skip:],
        silent=graph.silent[:n] & (not graph.on_arcs),
        scores=scores[skip:, :n],
        back_pointers=np.where(back_pointers < n, back_pointers, -1)[skip:],
        log_start=log(model.start),
        log_transitions=log(model.transitions),
        log_emissions=log_emissions[skip:],
        log_end=None if model.end is None else log(model.end),
        log_prob=log_prob,
        path=path,
        path_cells=cells,
    )
