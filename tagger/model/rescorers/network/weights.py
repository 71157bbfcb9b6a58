"""The context network, which the accurate preset adds to the HMM.

Each feature of a token picks a row of one table. The rows are added up, negative sums are cut to
0, and the result's dot product with a tag's vector is that tag's score. Two such networks lie
side by side in the table and the vectors, so one pass gives the mean of their scores.

A trait is one fact about a word. A template joins up to three traits, each of the word at some
distance, into a feature. None belongs to one language. Saved models hold the traits' numbers, so a
trait may be added but never redefined.
"""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tagger.arrays import CACHE_LINE, Bytes, Doubles, Floats, Ints, Longs, aligned_zeros
from tagger.lattice.search import Automaton
from tagger.model.words.vocabulary import Vocabulary

MAX_TEMPLATES = 128
NEVER_SURE = 1e9


class Network(NamedTuple):
    # From `compile_templates`.
    templates: Ints
    # [row, unit] and [tag, unit].
    table: Bytes
    tag_vectors: Floats
    # It is not asked about a word whose other tags have less than this of P(tag | word).
    least_doubt: float = 0.0
    # A first opinion stands if its best tag leads by so many nats. With NEVER_SURE, no candidate is
    # dropped either.
    sure_lead: float = NEVER_SURE


class ContextTables(NamedTuple):
    vocabulary: Vocabulary
    # How often each word was seen with a tag.
    frequency: Doubles
    tag_of_state: Ints
    state_priors: Doubles


def tempered(automaton: Automaton, power: float) -> Automaton:
    """The transitions that go with rescored emissions."""
    return automaton._replace(
        to_group=automaton.to_group ** np.float32(power),
        to_state=automaton.to_state ** np.float32(power),
    )


def aligned(network: Network) -> Network:
    """The same network, with each row of its table in one line of the processor's cache."""
    if network.table.ctypes.data % CACHE_LINE == 0:
        return network
    table = aligned_zeros(network.table.shape, np.int8)
    table[:] = network.table
    return network._replace(table=table)


class Trait(IntEnum):
    """In the order that `Context.describe` writes them."""

    NOTHING = 0
    # In lower case. All words that were never seen with a tag count as one.
    WORD = 1
    # The rounded logarithm of how often it was seen with a tag.
    FREQUENCY = 2
    CASING = 3
    SHAPE = 4
    LAST_LETTER = 5
    LAST_TWO = 6
    LAST_THREE = 7
    # Out of context: its likeliest tag, that with its odds, the next with its odds, and the top 3.
    TAG = 8
    TAG_ODDS = 9
    RIVAL_ODDS = 10
    TAGS = 11
    # Of the whole sentence: its share of capitals, length and last word.
    CAPITALS = 12
    SENTENCE_LENGTH = 13
    LAST_WORD = 14


PARTS = 3
MAX_DISTANCE = 3
# Templates are written as `trait` or `trait@distance`, joined by +.
OWN = """
    nothing word word+casing frequency frequency+casing tag tag+casing tag_odds rival_odds tags
"""
NEIGHBOURS = """
    word@-2 word@-1 word@1 word@2 shape@-1 shape@1 casing@-1+casing+casing@1
    last_letter@-1 last_two@-1 last_three@-1 last_letter@1 last_two@1 last_three@1
    tag@-3 tag@-2 tag@-1 tag@1 tag@2 tag@3 tags@-1 tags@1 tags@2
    tag_odds@-1 tag_odds@1 rival_odds@-1 rival_odds@1
    last_two@-2 last_two@2 casing@-2 casing@2 frequency@-1 frequency@1
"""
PAIRS = """
    word@-1+word word+word@1 word@-1+word@1 tag@-1+word word+tag@1
    tag@-2+tag@-1 tag@-1+tag@1 tag@1+tag@2 tag@-1+last_two last_two+tag@1
    word@-1+last_three last_three+word@1 last_two@-1+last_two last_two+last_two@1
    word@-2+word word+word@2 word@-2+word@-1 word@1+word@2 tag@-2+word word+tag@2
    tag@-1+word+tag@1 word@-1+tags tags+word@1 last_two@-1+word word+last_two@1
"""
SENTENCE = "capitals+casing capitals+casing+frequency sentence_length last_word"
ALL = OWN, NEIGHBOURS, PAIRS, SENTENCE


def compile_templates(groups: Iterable[str] = ALL) -> Ints:
    """[template, part, (trait, distance)]."""
    templates = " ".join(groups).upper().split()
    table = np.zeros((len(templates), PARTS, 2), np.int32)
    for row, template in zip(table, templates, strict=True):
        for number, part in enumerate(template.split("+")):
            trait, _, distance = part.partition("@")
            row[number] = Trait[trait], int(distance or 0)
    return table


def by_distance(templates: Ints, reach: int) -> tuple[Ints, Longs]:
    """The templates' numbers in groups, and the bounds of the groups.

    Each distance from -reach to reach has a group, of those that read nothing but the word there.
    The last group has the rest, the joint ones.
    """
    traits, distances = templates.T
    unused = (traits == Trait.NOTHING) & (distances == 0)
    single = ((unused | (distances == distances[0])) & (traits < Trait.CAPITALS)).all(axis=0)
    groups = np.where(single & (abs(distances[0]) <= reach), distances[0] + reach, 2 * reach + 1)
    order = np.argsort(groups, kind="stable")
    return order.astype(np.int32), np.searchsorted(groups[order], np.arange(2 * reach + 3))
