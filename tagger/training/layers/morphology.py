"""Learn the analyses of a corpus, and a classifier among them."""

from collections.abc import Mapping
from itertools import chain

import numpy as np

from tagger.arrays import Doubles, Flags, Ints, Longs
from tagger.corpus.batch import Spans
from tagger.corpus.indexed import IndexedLayer
from tagger.model.layers.forms import Forms, families_of, with_tags
from tagger.model.layers.morphology import Morphology
from tagger.model.layers.parameters import NONE, Entries, MorphologyWeights
from tagger.training.layers.examples import AnalysisExamples
from tagger.training.layers.parts import number_parts
from tagger.training.layers.regression import blank_weights, fit
from tagger.training.layers.tallies import entries_of, ranks, tally

PASSES, RATE = 4, 0.07
CELLS_PER_TOKEN, MIN_CELLS, MAX_CELLS = 64, 1 << 16, 1 << 21
# A rare word may have the analyses of other words seen at most this often, that end as it does.
RARE_COUNT = 30
# An ending of two letters, or of one, stands alone if it has this many words for each analysis.
WORDS_PER_ANALYSIS = 8, 3
MAX_ANALYSES, MIN_SHARE = 256, 0.001
# Words seen at most this often are also shown as if they were new.
HIDDEN_COUNT = 3
# A common word gives about this many examples, or more in a large corpus.
MAX_USES, USES_PER_TOKEN = 2_000, 0.002
MAX_EXAMPLES = 2_000_000
# The context is ignored where a lookup is expected to be wrong less often than this.
SETTLED_ERRORS = 0.01
SETTLING_COUNTS = (1, 2, 4, 8, 16, 32)


def train_morphology(
    forms: Forms,
    bounds: Longs,
    layers: Mapping[str, IndexedLayer],
    labelled: Flags,
    remembered: Flags,
    tag_count: int,
    reads_lemmas: bool,
) -> tuple[MorphologyWeights, Ints]:
    """The classifier for these layers, and each token's analysis, or NONE if not `labelled`.

    Only the forms that are `remembered` go into its dictionary.
    """
    tokens = np.flatnonzero(labelled)
    families = families_of(forms.words)[0]
    # A word is a family with a tag. A use is a word with one value in each layer.
    word_of = tally(np.unique(families, return_inverse=True)[1], forms.tags).ids[forms.ids[tokens]]
    uses = tally(word_of, *(layer.ids[tokens] for layer in layers.values()))
    samples, words = tokens[uses.places], word_of[uses.places]
    use_forms, word_counts = forms.ids[samples], np.bincount(words, uses.totals)[words]

    tags = forms.tags[use_forms]
    kinds = tally(tags, *(layer.ids[samples] for layer in layers.values()), weights=uses.totals)
    order = np.lexsort((-kinds.totals, tags[kinds.places]))
    use_analyses, shown = np.argsort(order).astype(np.int32)[kinds.ids], kinds.places[order]
    columns = {
        name: [values[i] for i in ids[samples[shown]]] for name, (values, ids) in layers.items()
    }
    tag_bounds = np.searchsorted(tags[shown], np.arange(tag_count + 1)).astype(np.int32)
    parts = number_parts(columns, tag_bounds, kinds.totals[order])

    kept, rare = remembered[use_forms], word_counts <= RARE_COUNT
    # A tag without rare words makes do with its common ones.
    rare |= np.bincount(tags, rare)[tags] == 0
    stored = MorphologyWeights(
        list(layers),
        Spans.of([*chain.from_iterable(zip(*columns.values(), strict=True))]),
        tag_bounds,
        np.cumsum([0, *map(len, parts)], dtype=np.int32),
        np.fromiter(chain.from_iterable(parts), np.int32),
        _settling_counts(words, use_analyses, uses.totals, len(order)),
        entries_of(families[use_forms[kept]], use_analyses[kept], uses.totals[kept]),
        _endings(forms, use_forms[rare], use_analyses[rare]),
        blank_weights(CELLS_PER_TOKEN * len(tokens), MIN_CELLS, MAX_CELLS),
        reads_lemmas,
    )
    analyses = np.full(len(labelled), NONE, np.int32)
    analyses[tokens] = use_analyses[uses.ids]

    settled = (
        kept & (uses.totals == word_counts) & (uses.totals > stored.settling_counts[use_analyses])
    )
    chances = ~settled * max(MAX_USES, USES_PER_TOKEN * len(tokens)) / word_counts
    hidden = kept & (word_counts > 1) & (word_counts <= HIDDEN_COUNT)
    random = np.random.default_rng(0)
    drawn = random.random(len(tokens)) < chances[uses.ids]
    numbers = random.permutation(np.append(2 * tokens[drawn], 2 * tokens[hidden[uses.ids]] + 1))
    examples = AnalysisExamples(Morphology(stored), forms, analyses, bounds)
    return stored._replace(weights=fit(examples, numbers[:MAX_EXAMPLES], PASSES, RATE)), analyses


def _endings(forms: Forms, uses: Ints, analyses: Ints) -> Entries:
    """The analyses that go with each ending. Row i says that form `uses[i]` had `analyses[i]`."""
    chosen = []
    for size, needed in enumerate((0, *reversed(WORDS_PER_ANALYSIS))):
        keys = with_tags(forms.endings(size)[uses], forms.tags[uses])
        endings = np.unique(keys, return_inverse=True)[1]
        pairs = tally(endings, analyses)
        owners = endings[pairs.places]
        words, kinds = np.bincount(endings)[owners], np.bincount(owners)[owners]
        kept = (ranks(owners, pairs.totals) < MAX_ANALYSES) & (pairs.totals >= MIN_SHARE * words)
        kept &= words >= needed * (kinds + 2)
        chosen.append((keys[pairs.places[kept]], analyses[pairs.places[kept]], pairs.totals[kept]))
    return entries_of(*map(np.concatenate, zip(*chosen, strict=True)))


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
        # With little evidence, only a word that was seen often is settled.
        settling[wrong + 1 / count <= SETTLED_ERRORS * (right + wrong + 8)] = count
    return settling
