"""Witten-Bell smoothing: transition probabilities from trigram counts.

A history trusts its own counts less, the more kinds of outcome it has had:

    reserved = backoff * kinds(history)
    P(outcome | history) =
        (count(history, outcome) + reserved * P(outcome | shorter history))
        / (count(history) + reserved)

A transition picks a tag, from the previous state and the tag before that, and then a state of
that tag, from the previous state.
"""

import numpy as np

from tagger.arrays import Doubles, Floats, Ints, Longs
from tagger.lattice.search import Automaton
from tagger.model.counts import Counts, totals
from tagger.model.settings import Settings

# Rare second-order histories add nothing but cache misses, so unless there are few in all, only
# those seen this often get a row. The rarest of them go without once the table is full.
HISTORY_COUNT, FEW_HISTORIES = 3, 1_000
MAX_CELLS = 32_000_000
# Added to each state's count, so that a state nobody was seen in can still be entered.
STATE_PSEUDOCOUNT = 0.5
# However large the counts are, no probability underflows to 0, so every sentence has a path.
LEAST_PROBABILITY = np.float32(1e-30)


def witten_bell(
    rows: Floats, histories: Ints | Longs, outcomes: Ints, seen: Doubles, backoff: float
) -> None:
    """Turn `rows` from the distributions to back off to into the smoothed ones, in place.

    Counts whose history is negative have no row, and are passed over.
    """
    width, has_row = rows.shape[1], histories >= 0
    cells = histories[has_row].astype(np.int64) * width + outcomes[has_row]
    cells, cell_counts = _add_up(cells, seen[has_row], rows.size)
    cell_rows = cells // width
    # An expected count under 1 is only that much of a new kind of successor.
    reserved = backoff * totals(cell_rows, np.minimum(cell_counts, 1), len(rows))
    reserved[reserved == 0] = 1
    mass = totals(cell_rows, cell_counts, len(rows)) + reserved
    rows *= (reserved / mass).astype(np.float32)[:, None]
    rows[cell_rows, cells % width] += cell_counts / mass[cell_rows]
    np.maximum(rows, LEAST_PROBABILITY, out=rows)


def state_priors(counts: Counts) -> Doubles:
    """P(state), with the end of the sentence last."""
    seen = counts.state_totals() + STATE_PSEUDOCOUNT
    return seen / seen.sum()


def estimate_transitions(counts: Counts, settings: Settings) -> Automaton:
    """Histories 0 to S are the previous state alone; the rest also know the tag before it."""
    earlier, previous, state, seen = counts.trigrams
    tag_of = np.append(counts.states.tags, [len(counts.tags)]).astype(np.int32)
    tag_count, state_count = len(counts.tags) + 1, len(tag_of)
    previous_tag, tag = tag_of[previous], tag_of[state]
    priors = state_priors(counts)
    tag_priors = totals(tag_of, priors, tag_count)

    # Each table backs off to the one before: P(tag | previous tag), P(state | previous tag), and
    # P(state | previous state), which is then factored.
    tag_bigram = np.tile(tag_priors.astype(np.float32), (tag_count, 1))
    witten_bell(tag_bigram, previous_tag, tag, seen, settings.backoff)
    after_tag = tag_bigram.take(tag_of, axis=1) * (priors / tag_priors[tag_of]).astype(np.float32)
    witten_bell(after_tag, previous_tag, state, seen, settings.backoff)
    to_state = after_tag[tag_of]
    witten_bell(to_state, previous, state, seen, settings.backoff)
    by_tag = np.argsort(tag_of, kind="stable")
    firsts = np.searchsorted(tag_of[by_tag], np.arange(tag_count))
    after_state = np.add.reduceat(to_state.take(by_tag, axis=1), firsts, axis=1)
    to_state /= after_state.take(tag_of, axis=1)

    successors = np.tile(np.arange(state_count, dtype=np.int32), (tag_count, 1))
    if settings.order == 1:
        return Automaton(tag_of, after_state, to_state, successors)

    # The tag two back: a row backs off to its state's, lifted by tag trigram over tag bigram.
    row_tags, row_states = _frequent_histories(counts, state_count)
    successors[row_tags, row_states] = state_count + np.arange(len(row_tags))
    pairs, pair_of_row = np.unique(row_tags * tag_count + tag_of[row_states], return_inverse=True)
    pair_of = np.full((tag_count, tag_count), -1, np.int32)
    pair_of.flat[pairs] = np.arange(len(pairs))
    lift = tag_bigram[pairs % tag_count]
    witten_bell(lift, pair_of[earlier, previous_tag], tag, seen, settings.backoff)
    lift /= tag_bigram[pairs % tag_count]
    lift **= settings.trigram_power

    to_tag = after_state[np.concatenate([np.arange(state_count), row_states])]
    rows = to_tag[state_count:]
    rows *= lift[pair_of_row]
    rows /= rows.sum(axis=1, keepdims=True)
    history = successors[earlier, previous] - state_count
    witten_bell(rows, history, tag, seen, settings.backoff)
    return Automaton(tag_of, to_tag, to_state, successors)


def _frequent_histories(counts: Counts, state_count: int) -> tuple[Longs, Longs]:
    """The (tag two back, previous state) pairs that get a row, commonest first."""
    earlier, previous, _, seen = counts.trigrams
    frequency = totals(earlier.astype(np.int64) * state_count + previous, seen, 0)
    histories = np.flatnonzero(frequency)
    histories = histories[np.argsort(-frequency[histories], kind="stable")]
    wanted = max(np.count_nonzero(frequency >= HISTORY_COUNT), FEW_HISTORIES)
    return np.divmod(histories[: min(wanted, MAX_CELLS // (len(counts.tags) + 1))], state_count)


def _add_up(cells: Longs, seen: Doubles, size: int) -> tuple[Longs, Doubles]:
    """The cells that have counts, and their sums. Sorting is slower, but needs no full table."""
    if size < 16 * len(cells):
        sums = totals(cells, seen, 0)
        [used] = np.nonzero(sums > 0)
        return used, sums[used]
    used, cell_of = np.unique(cells, return_inverse=True)
    return used, totals(cell_of, seen, 0)
