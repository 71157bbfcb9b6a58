"""Tied parameters: groups of emission rows, or of transitions, that are learnt as one."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from tagger.arrays import Doubles
from tagger.hmm.distributions import normalised
from tagger.hmm.errors import HMMError
from tagger.hmm.names import Name, Names, as_rows, listing


class Ties:
    """Disjoint groups of states, or of (from, to) arcs, that have the same values in `table`."""

    def __init__(
        self,
        title: str,
        groups: Iterable[Iterable[Name]],
        states: Names,
        table: Doubles,
        arcs: bool,
    ) -> None:
        # Each group as an index into the table: (states,) or (sources, targets).
        self.cells: list[tuple[Any, ...]] = []
        named = []
        for group in as_rows(groups, "tied member"):
            members = as_rows(group, "state") if arcs else [[state] for state in group]
            if not members or any(len(member) != 1 + arcs for member in members):
                wanted = "(from, to) pairs" if arcs else "states"
                raise HMMError(f"{title}: expected groups of {wanted}, got {group!r:.80}")
            codes = states.encode_all(members)[0].reshape(len(members), -1)
            names = [tuple(states.decode(row)) if arcs else states.names[row[0]] for row in codes]
            values = table[tuple(codes.T)]
            if not np.allclose(values, values[0], rtol=1e-4, atol=0):
                raise HMMError(f"{title}: expected equal probabilities for {listing(names)}")
            self.cells.append(tuple(codes.T))
            named.append(tuple(names))
        self.groups = tuple(named)
        uses = Counter(member for group in named for member in group)
        if repeated := [member for member, count in uses.items() if count > 1]:
            raise HMMError(f"{title}: expected each member once, but not {listing(repeated)}")


def check_transition_ties(ties: Ties) -> None:
    """Accept only the ties for which the most likely values have a closed form."""
    partners: dict[Name, set[Name]] = {}
    for group in ties.groups:
        shares = Counter(source for source, _ in group)
        if len(set(shares.values())) > 1 or any(
            partners.setdefault(source, set(shares)) != set(shares) for source in shares
        ):
            raise HMMError(
                f"tied_transitions: cannot tie {listing(group)}: a group must take equally many "
                "arcs from each of its states, and two groups must leave the same states or "
                "have none in common"
            )


def estimate_emissions(counts: Doubles, old: Doubles, ties: Ties) -> Doubles:
    """Relative frequencies, with the rows of each group pooled."""
    pooled = counts.copy()
    for rows in ties.cells:
        pooled[rows] = counts[rows].sum(axis=0)
    return normalised(pooled, old)


def estimate_transitions(counts: Doubles, old: Doubles, ties: Ties) -> Doubles:
    """Tied arcs get their pooled frequency, and the other arcs of a row share what is left."""
    if not ties.cells:
        return normalised(counts, old)
    tied, free = np.zeros_like(old), np.ones(old.shape, np.bool_)
    for arcs in ties.cells:
        free[arcs] = False
    left = np.ones(len(old))
    for arcs in ties.cells:
        sources = arcs[0]
        # The remainder comes from counts, as 1 - tied would round a small one to zero.
        basis = counts if counts[sources].any() else old
        total = basis[sources].sum()
        tied[arcs] = basis[arcs].sum() / total
        left[sources] = (basis[sources] * free[sources]).sum() / total
    return tied + left[:, None] * normalised(counts * free, normalised(old * free, 0))
