"""States that nothing tells apart. Baum-Welch gives them equal counts, so it cannot part them."""

import numpy as np

from tagger.arrays import Doubles
from tagger.hmm.definition import Definition
from tagger.hmm.distributions import reachable

# Rows that differ by less than this in all are drawn apart too slowly for a round to show a gain.
ALIKE = 0.01


def symmetric_states(model: Definition) -> list[list[int]]:
    """The groups of states that emit alike, and move alike to each group (they are lumpable)."""
    emissions = model.emissions
    if emissions.ndim == 3:
        emissions = np.einsum("ij,ijk->ik", model.transitions, emissions)
    used = np.flatnonzero(reachable(model.transitions > 0, model.start > 0))
    groups, count = _split(used.tolist(), emissions), 0
    while count < len(groups) < len(used):
        count = len(groups)
        onward = np.column_stack([model.transitions[:, group].sum(axis=1) for group in groups])
        groups = [part for group in groups for part in _split(group, onward)]
    return sorted(group for group in groups if len(group) > 1)


def _split(states: list[int], rows: Doubles) -> list[list[int]]:
    groups, rest = [], np.array(states)
    while len(rest):
        alike = np.abs(rows[rest] - rows[rest[0]]).sum(axis=1) < ALIKE
        groups.append(rest[alike].tolist())
        rest = rest[~alike]
    return groups
