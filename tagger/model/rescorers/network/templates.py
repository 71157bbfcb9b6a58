"""What the context network looks at. None of it belongs to one language.

A trait is one fact about a word. A template joins up to three traits, each of the word at some
distance, into a feature. Saved models hold these numbers, so a trait may be added but never
redefined.
"""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np

from tagger.arrays import Ints, Longs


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
