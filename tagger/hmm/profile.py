"""Profile HMMs: a family of sequences, as match, insert and delete states for each column."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from tagger.arrays import Doubles
from tagger.errors import HMMError
from tagger.hmm.model import HMM
from tagger.hmm.names import names_in
from tagger.hmm.tables import check_size, log, normalised

GAPS = "-."


class Alignment(NamedTuple):
    """A sequence set against a profile, and the best path, which says so."""

    text: str  # upper case for a match, lower case for an insertion, "-" for a deletion
    states: list[str]
    log_prob: float


class ProfileHMM(HMM):
    """An HMM with the states I0, M1, D1, I1, M2, D2, I2 and so on, over upper-case letters.

    Delete states are silent. Insert states all emit the background distribution.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.columns = len(self.states) // 3
        if list(self.states) != _state_names(self.columns):
            raise HMMError("expected the states of a profile: build one with from_alignment()")

    @classmethod
    def from_alignment(
        cls,
        alignment: Iterable[str],
        *,
        alphabet: str | None = None,
        max_gaps: float = 0.5,
        smoothing: float = 1,
    ) -> Self:
        """Estimate a profile from rows of equal length, in either case, with "-" or "." for gaps.

        A column is a match column unless its share of gaps is above `max_gaps`. `smoothing` is
        added to every count. The alphabet defaults to the letters seen.
        """
        rows = _checked_rows(alignment)
        is_gap = np.array([[letter in GAPS for letter in row] for row in rows])
        is_match = (is_gap.mean(axis=0) <= max_gaps) & ~is_gap.all(axis=0)
        if not is_match.any():
            raise HMMError(f"every column has too many gaps: raise max_gaps from {max_gaps}")
        sequences = [[letter for letter in row if letter not in GAPS] for row in rows]
        symbols = names_in(sequences) if alphabet is None else list(alphabet.upper())
        paths = [_path(gaps, is_match.tolist()) for gaps in is_gap.tolist()]
        blank = cls._blank(int(is_match.sum()), symbols)
        profile = blank.reestimate(sequences, paths, smoothing=smoothing)

        letters, _ = profile._symbols.encode_all(sequences)
        emissions = profile.emissions.copy()
        counts = np.bincount(letters, minlength=len(symbols)) + smoothing
        emissions[::3] = counts / counts.sum()
        return profile.replace(emissions=emissions)

    @property
    def background(self) -> Doubles:
        return self.emissions[0]

    @property
    def consensus(self) -> str:
        """The most probable letter of each match state."""
        return "".join(self._symbols.decode(self.emissions[1::3].argmax(axis=1)))

    def score(self, sequence: str) -> float:
        """The log odds of the profile against letters drawn one by one from the background."""
        letters = sequence.upper()
        log_likelihood = self.log_likelihood(letters)
        if log_likelihood == -np.inf:
            return log_likelihood
        return log_likelihood - float(log(self.background[self._symbols.encode(letters)]).sum())

    def align(self, sequence: str) -> Alignment:
        """The most probable alignment of the whole sequence to the whole profile."""
        states, log_prob = self.viterbi(sequence.upper())
        letters = {"M": str.upper, "I": str.lower}
        rest = iter(sequence)
        text = "".join(
            "-" if state[0] == "D" else letters[state[0]](next(rest)) for state in states
        )
        return Alignment(text, states, log_prob)

    @classmethod
    def _blank(cls, columns: int, symbols: list[str]) -> Self:
        """The topology, with even odds."""
        states = _state_names(columns)
        n = len(states)
        check_size(n)
        # Any state of column c leads to Ic, Mc+1 and Dc+1, which stand side by side.
        # After the last column, the end takes the place of the next match state.
        allowed = np.zeros((n, n + 1))
        for state in range(n):
            insert = (state + 2) // 3 * 3
            allowed[state, insert : insert + 3] = 1
        moves = normalised(allowed, 0)
        emissions = normalised(np.ones((n, len(symbols))), 0)
        emissions[2::3] = 0
        return cls(
            moves[0, :n],
            moves[:, :n],
            emissions,
            states,
            symbols,
            moves[:, n],
            silent=states[2::3],
            tied_emissions=[states[::3]],
        )


def _state_names(columns: int) -> list[str]:
    return ["I0", *(f"{kind}{column}" for column in range(1, columns + 1) for kind in "MDI")]


def _path(gaps: list[bool], is_match: list[bool]) -> list[str]:
    """The states that one row of an alignment passes through."""
    states, column = [], 0
    for gap, match in zip(gaps, is_match, strict=True):
        if match:
            column += 1
            states.append(f"D{column}" if gap else f"M{column}")
        elif not gap:
            states.append(f"I{column}")
    return states


def _checked_rows(alignment: Iterable[str]) -> list[str]:
    rows = list(alignment)
    if isinstance(alignment, str) or not rows or not all(isinstance(row, str) for row in rows):
        raise HMMError("expected an alignment as a list of strings, one for each sequence")
    rows = [row.strip().upper() for row in rows]
    for number, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise HMMError(
                f"row {number} of the alignment has {len(row)} columns: expected {len(rows[0])}, "
                "like the first. Pad it with '-'"
            )
    return rows
