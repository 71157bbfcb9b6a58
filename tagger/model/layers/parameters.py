"""What a model file holds of the layers.

Words stand there as hashes of their letters in lower case, so the hash functions and the features
of the predictors are part of the format.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagger.arrays import Bytes, Ints, Longs
from tagger.corpus.batch import Spans
from tagger.corpus.parsing import LAYERS

Keys = NDArray[np.uint64]

NONE = -1
# The last is for a word whose lemma is the word as it was typed, and not its canonical spelling.
RULE_CASES = ("lower", "keep", "capitalize", "verbatim")
VALUE_MASK = np.uint64(0xFFFFFF)


class Entries(NamedTuple):
    """A `Lookup`. A row is 40 bits of a key and then a value. A key's commonest comes first."""

    rows: Keys
    counts: NDArray[np.int16]

    def keys(self) -> Keys:
        return self.rows & ~VALUE_MASK

    def values(self) -> Longs:
        return (self.rows & VALUE_MASK).view(np.int64)


class MorphologyWeights(NamedTuple):
    """A classifier among analyses: the values of XPOS and features that occur with a tag.

    Each analysis is made of parts, such as `Case=Gen`, and the weights are for those parts.
    """

    # The layers that it predicts, and [analysis * len(names) + layer] their values.
    names: list[str]
    values: Spans
    # A tag has the analyses from `tag_bounds[tag]`.
    tag_bounds: Ints
    # An analysis has the parts from `part_bounds[analysis]`. See `Choice` for their numbers.
    part_bounds: Ints
    parts: Ints
    # How often a word must have had an analysis, and no other, for the context not to matter.
    settling_counts: Ints
    # From a word to its analyses.
    words: Entries
    # From a tag and the last two letters of a rare word, or one or none, to its likely analyses.
    endings: Entries
    weights: Bytes
    # Whether its features include what the lemmatiser makes of each word.
    reads_lemmas: bool
    # [analysis, attribute]: a number for its value of each attribute in which words may agree,
    # such as the case, or 0 if it has none.
    attributes: Bytes | None = None
    # From a lemma to the analyses of its words, each word counting once.
    lemmas: Entries | None = None
    # As in `Choice`. With 0, as in format 2, no analysis but a word's best is ever considered.
    unit: int = 0


class LemmatiserWeights(NamedTuple):
    """The edit rules of the known words, and a classifier among rules for the others."""

    # [rule, 6]: its case, how many letters it cuts at the start and at the end, and three places
    # in `letters`, between which lie the code points that it adds at the start and at the end.
    rules: Ints
    letters: Ints
    # [reading, 4]: a tag, a casing, an analysis or NONE for any, and a rule.
    readings: Ints
    # From a word to its readings.
    words: Entries
    # From a lemma, or the part of it that a word has, to readings whose rule adds the rest.
    stems: Entries
    # From a tag and what is cut off a word to the rules that do so.
    cuts: Entries
    # [tag, 3]: the most letters that a guess cuts off the start and off the end, and 1 if it may
    # cut an ending that was never seen.
    reaches: Ints
    weights: Bytes
    # As in `Choice`. With 0, as in format 2, a guess heeds only the word's letters and its tag.
    unit: int = 0
    # The letters that inflected words most often end in, if it was trained with a dictionary.
    final_letters: Ints | None = None


class ListedLemmas(NamedTuple):
    """The lemmas that a user's lexicon fixes. A key is a word, a tab and a tag."""

    keys: Spans
    lemmas: Spans


class Layers(NamedTuple):
    # Those of the model.
    tags: list[str]
    # One for both XPOS and features, unless the corpus gave them for different words.
    morphologies: tuple[MorphologyWeights, ...] = ()
    lemmatiser: LemmatiserWeights | None = None
    listed: ListedLemmas | None = None
    # Whether the words were hashed, and lemmas are written, with ı as the small letter of I.
    dotless_i: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        held = {name for morphology in self.morphologies for name in morphology.names}
        if self.lemmatiser:
            held.add("lemma")
        return tuple(name for name in LAYERS if name in held)
