"""Learn the analyses of a corpus, and a classifier among them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain, pairwise

import numpy as np

from tagger.arrays import Doubles, Flags, Ints, Longs
from tagger.corpus.batch import Spans
from tagger.corpus.indexed import IndexedLayer
from tagger.model.layers.choice import MAX_OPEN, TAG_PARTS
from tagger.model.layers.forms import Forms, families_of
from tagger.model.layers.morphology import Morphology
from tagger.model.layers.parameters import NONE, MorphologyWeights
from tagger.training.layers.examples import AnalysisExamples
from tagger.training.layers.regression import blank_weights, fit
from tagger.training.layers.tallies import entries_of, tally

PASSES, RATE = 3, 0.07
CELLS_PER_TOKEN, MIN_CELLS, MAX_CELLS = 16, 1 << 16, 1 << 20
# A new word may have the analyses of the words seen at most this often.
RARE_COUNT = 30
# Words seen at most this often are also shown as if they were new.
HIDDEN_COUNT = 4
# The context is ignored where a lookup is expected to be wrong less often than this.
SETTLED_ERRORS = 0.01
SETTLING_COUNTS = (1, 2, 4, 8, 16, 32)
# The commonest analyses of a tag are also parts of themselves.
WHOLE_PARTS = 8
# Of a common word's tokens, about this many are examples.
MAX_USES = 500


def train_morphology(
    forms: Forms,
    bounds: Longs,
    layers: Mapping[str, IndexedLayer],
    labelled: Flags,
    tag_count: int,
    remembered: Flags,
) -> tuple[MorphologyWeights, Ints]:
    """The classifier for these layers, and each token's analysis, or NONE if not `labelled`."""
    tokens = np.flatnonzero(labelled)
    families = families_of(forms.words)[0]
    # A word is a family with a tag. A use is a word with one value in each layer.
    word_of = tally(np.unique(families, return_inverse=True)[1], forms.tags).ids[forms.ids[tokens]]
    uses = tally(word_of, *(layer.ids[tokens] for layer in layers.values()))
    samples, words = tokens[uses.places], word_of[uses.places]
    word_counts = np.bincount(words, uses.totals)[words]

    tags = forms.tags[forms.ids[samples]]
    kinds = tally(tags, *(layer.ids[samples] for layer in layers.values()))
    rare_uses = np.bincount(kinds.ids, word_counts <= RARE_COUNT)
    order = np.lexsort((-kinds.totals, -rare_uses, tags[kinds.places]))
    use_analyses = np.argsort(order).astype(np.int32)[kinds.ids]
    analysis_tags, shown = tags[kinds.places[order]], samples[kinds.places[order]]
    columns = {
        name: [values[i] for i in ids[shown].tolist()] for name, (values, ids) in layers.items()
    }
    tag_bounds = np.searchsorted(analysis_tags, np.arange(tag_count + 1)).astype(np.int32)
    open_counts = np.bincount(analysis_tags, rare_uses[order] > 0, tag_count)
    open_counts = np.where(open_counts, open_counts, np.diff(tag_bounds)).clip(max=MAX_OPEN)
    parts = _number_parts(columns, tag_bounds)
    kept = remembered[forms.ids[samples]]

    stored = MorphologyWeights(
        list(layers),
        Spans.of([*chain.from_iterable(zip(*columns.values(), strict=True))]),
        tag_bounds,
        open_counts.astype(np.int32),
        np.cumsum([0, *map(len, parts)], dtype=np.int32),
        np.fromiter(chain.from_iterable(parts), np.int32),
        _settling_counts(words, use_analyses, uses.totals, len(order)),
        entries_of(families[forms.ids[samples[kept]]], use_analyses[kept], uses.totals[kept]),
        blank_weights(CELLS_PER_TOKEN * len(tokens), MIN_CELLS, MAX_CELLS),
    )
    analyses = np.full(len(labelled), NONE, np.int32)
    analyses[tokens] = use_analyses[uses.ids]
    examples = AnalysisExamples(Morphology(stored), forms, analyses, bounds)
    counts = word_counts[uses.ids]
    drawn = np.random.default_rng(0).random(len(tokens)) * counts < MAX_USES
    drawn &= (uses.totals < np.maximum(word_counts, stored.settling_counts[use_analyses] + 1))[
        uses.ids
    ]
    hidden = tokens[(counts > 1) & (counts <= HIDDEN_COUNT)]
    numbers = np.concatenate((2 * tokens[drawn], 2 * hidden + 1))
    return stored._replace(weights=fit(examples, numbers, PASSES, RATE)), analyses


def _settling_counts(words: Longs, analyses: Ints, counts: Doubles, size: int) -> Ints:
    """For each analysis, how many uses make it safe, as found by leaving out each token in turn.

    Row i says that `words[i]` had `analyses[i]` so many times.
    """
    totals, kinds = np.bincount(words, counts)[words], np.bincount(words)[words]
    # Without one of its tokens, these words have one analysis, and that token has it or not.
    kept = np.where(kinds == 1, counts, 0)
    broken = (kinds == 2) & (totals - counts == 1)
    others = totals - 1
    settling = np.full(size, 2 * SETTLING_COUNTS[-1], np.int32)
    for count in reversed(SETTLING_COUNTS):
        near = (count <= others) & (others < 4 * count)
        right, wrong = (np.bincount(analyses, near * part, size) for part in (kept, broken))
        # A prior of one error makes little evidence settle only a word seen often.
        safe = wrong + 1 / count <= SETTLED_ERRORS * (right + wrong + 8)
        settling[safe] = count
    return settling


def _number_parts(columns: Mapping[str, list[str]], tag_bounds: Ints) -> list[list[int]]:
    """The parts of each analysis: its tag's own, and then the attributes that all tags share."""
    size = int(tag_bounds[-1])
    attributes = [value.split("|") if value else [] for value in columns.get("feats", [""] * size)]
    commonest = Counter(chain.from_iterable(attributes)).most_common(TAG_PARTS)
    shared = {attribute: TAG_PARTS + number for number, (attribute, _) in enumerate(commonest)}
    parts: list[list[int]] = [[] for _ in range(size)]
    for first, stop in pairwise(tag_bounds.tolist()):
        holders: dict[object, list[int]] = defaultdict(list)
        fine_tags = columns["xpos"][first:stop] if "xpos" in columns else []
        many = len(set(fine_tags)) > 24
        for analysis in range(first, stop):
            for attribute in attributes[analysis]:
                holders[attribute].append(analysis)
        for analysis, tag in enumerate(fine_tags, first):
            for piece in _pieces(tag) if many else [(tag,)]:
                holders[piece].append(analysis)
        wholes = [(analysis,) for analysis in range(first, min(stop, first + WHOLE_PARTS))]
        # Parts that the same analyses have are one, and a part that all have decides nothing.
        groups = dict.fromkeys(
            [*wholes, *sorted(map(tuple, holders.values()), key=len, reverse=True)]
        )
        groups.pop(tuple(range(first, stop)), None)
        for number, group in zip(range(TAG_PARTS), groups, strict=False):
            for analysis in group:
                parts[analysis].append(number)
    for own, held in zip(parts, attributes, strict=True):
        own += [shared[attribute] for attribute in held if attribute in shared]
    return parts


def _pieces(tag: str) -> list[tuple[int, str]]:
    """A tag of a large set is taken to be a row of fields, as in `ncn+jca`, or else of letters."""
    fields = re.findall(r"\w+", tag)
    if len(fields) > 1 and "--" not in tag:
        return [(0, fields[0]), *enumerate(fields[:0:-1], 1)]
    return list(enumerate(tag))
