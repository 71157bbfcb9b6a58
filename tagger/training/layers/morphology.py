"""Learn the analyses of a corpus, and a classifier among them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise

import numpy as np

from tagger.arrays import Bytes, Doubles, Flags, Ints, Longs
from tagger.corpus.batch import UNLABELLED, IndexedLayer, Spans
from tagger.model.layers.choice import ATTRIBUTES, LANES, TAG_PARTS
from tagger.model.layers.forms import with_tags
from tagger.model.layers.morphology import OPEN, Morphology
from tagger.model.layers.parameters import NONE, Entries, MorphologyWeights
from tagger.training.layers.regression import AnalysisLearner, Regression, blank_weights
from tagger.training.layers.tallies import CorpusForms, entries_of, ranks, tally

PASSES, RATE = 5, 0.08
CELLS_PER_TOKEN, MIN_CELLS, MAX_CELLS = 64, 1 << 16, 1 << 21
# A rare word may have the analyses of other words seen at most this often, that end as it does.
RARE_COUNT = 30
# An ending of two letters, or of one, stands alone if it has this many words for each analysis.
WORDS_PER_ANALYSIS = 8, 3
MAX_ANALYSES, MIN_SHARE = 256, 0.001
# Words seen at most this often are shown as if they were new, this share of the time.
HIDDEN_COUNT, HIDDEN_SHARE = 30, 0.3
# The context is asked about a word's second lemma if that is so common, and has such a share.
MIN_TWIN_COUNT, MIN_TWIN_SHARE = 15, 0.03
# Of the tokens with so small a chance of error, only this share is asked in the next pass.
EASY, REVIEWED = 0.02, 0.3
# Of a larger corpus, a pass takes sentences with about this many tokens.
MAX_PASS_TOKENS = 1_000_000
# The context is ignored where a lookup is expected to be wrong less often than this.
SETTLED_ERRORS = 0.01
SETTLING_COUNTS = (1, 2, 4, 8, 16, 32)
# A part of a tag is worth its weights if it tells this share of the tag's tokens from the others.
MIN_PART_SHARE = 0.004
# A tag's commonest analyses are also parts of themselves.
WHOLE_PARTS = 4
# Fine tags are taken apart where one tag has more of them than this.
FEW_FINE_TAGS = 24
SHARED_PARTS = 48


def count_analyses(
    forms: CorpusForms, layers: Mapping[str, IndexedLayer], labelled: Flags, lemma_ids: Ints
) -> tuple[MorphologyWeights, Ints]:
    """A classifier that is still blank, and each token's analysis, or NONE if not `labelled`."""
    twins = _twins(forms, layers, labelled, lemma_ids)
    tokens = np.flatnonzero(labelled & (twins != NONE))
    values = [*(layer.ids for layer in layers.values()), twins]
    # A word is a family with a tag. A use is a word with one value in each layer.
    word_of = forms.caseless[forms.ids[tokens]]
    uses = tally(word_of, *(ids[tokens] for ids in values))
    samples, words = tokens[uses.places], word_of[uses.places]
    use_forms, word_counts = forms.ids[samples], np.bincount(words, uses.totals)[words]

    tags = forms.tags[use_forms]
    kinds = tally(tags, *(ids[samples] for ids in values), weights=uses.totals)
    order = np.lexsort((-kinds.totals, tags[kinds.places]))
    use_analyses, shown = np.argsort(order).astype(np.int32)[kinds.ids], kinds.places[order]
    columns = {
        name: [names[i] for i in ids[samples[shown]]] for name, (names, ids) in layers.items()
    }
    tag_bounds = np.searchsorted(tags[shown], np.arange(forms.tag_count + 1)).astype(np.int32)
    parts = _number_parts(columns, tag_bounds, kinds.totals[order], twins[samples[shown]] > 0)

    kept, rare = forms.remembered[use_forms], word_counts <= RARE_COUNT
    # A tag without rare words makes do with its common ones.
    rare |= np.bincount(tags, rare)[tags] == 0
    stored = MorphologyWeights(
        list(layers),
        Spans.of([*chain.from_iterable(zip(*columns.values(), strict=True))]),
        tag_bounds,
        np.cumsum([0, *map(len, parts)], dtype=np.int32),
        np.fromiter(chain.from_iterable(parts), np.int32),
        _settling_counts(words, use_analyses, uses.totals, len(order)),
        entries_of(forms.families[use_forms[kept]], use_analyses[kept], uses.totals[kept]),
        _endings(forms, use_forms[rare], use_analyses[rare]),
        blank_weights(CELLS_PER_TOKEN * len(tokens), MIN_CELLS, MAX_CELLS),
        reads_lemmas=False,
        attributes=_attributes(columns, tags[shown], kinds.totals[order]),
    )
    analyses = np.full(len(labelled), NONE, np.int32)
    analyses[tokens] = use_analyses[uses.ids]
    return stored, analyses


def _twins(
    forms: CorpusForms, layers: Mapping[str, IndexedLayer], labelled: Flags, lemma_ids: Ints
) -> Ints:
    """Where a word has two lemmas with one analysis, the rarer gets a twin of that analysis.

    So the context decides whether `'s` is `be` or `have`. A token gets 1 for the rarer lemma, NONE
    if it is of such a word and has no lemma, and otherwise 0.
    """
    cases = tally(
        forms.caseless[forms.ids],
        forms.casings[forms.ids] > 0,
        *(layer.ids for layer in layers.values()),
    ).ids
    uses = tally(cases, lemma_ids, weights=labelled & (lemma_ids != UNLABELLED))
    owners = cases[uses.places]
    often = np.maximum(MIN_TWIN_COUNT, MIN_TWIN_SHARE * np.bincount(owners, uses.totals)[owners])
    second = (ranks(owners, uses.totals) == 1) & (uses.totals >= often)
    doubtful = np.isin(cases, owners[second]) & (lemma_ids == UNLABELLED)
    return np.where(doubtful, NONE, second[uses.ids]).astype(np.int32)


def fit_analyses(
    stored: MorphologyWeights, forms: CorpusForms, bounds: Longs, analyses: Ints
) -> MorphologyWeights:
    """The blank classifier with its weights."""
    if stored.reads_lemmas:
        tokens = np.flatnonzero((analyses != NONE) & forms.remembered[forms.ids])
        uses = tokens[tally(forms.caseless[forms.ids[tokens]], analyses[tokens]).places]
        lemmas = forms.compiled.lemmas()[forms.ids[uses]]
        stored = stored._replace(lemmas=entries_of(lemmas, analyses[uses]))
    regression = Regression(stored.weights, RATE)
    learner = AnalysisLearner(Morphology(stored), forms.compiled, regression, analyses)
    words, labelled = forms.caseless[forms.ids], analyses != NONE
    rare = np.bincount(words, labelled)[words] <= HIDDEN_COUNT
    sentences = np.column_stack((bounds[:-1], bounds[1:])).astype(np.int64)
    sentences = sentences[np.logical_or.reduceat(labelled, bounds[:-1])]
    size = 1 + int(len(sentences) * MAX_PASS_TOKENS / labelled.sum())
    random, asked = np.random.default_rng(0), labelled
    for number in range(PASSES):
        # A token's luck does not depend on how many follow it, so a companion changes nothing.
        luck = np.random.default_rng(number).random((len(rare), 2))
        hidden = rare & (luck[:, 0] < HIDDEN_SHARE)
        posed = np.where(asked, np.int32(OPEN), analyses)
        errors = learner.learn(forms.ids, random.permutation(sentences)[:size], posed, hidden)
        asked = labelled & ((errors > EASY) | (luck[:, 1] < REVIEWED) | rare)
    weights, unit = regression.quantized()
    return stored._replace(weights=weights, unit=unit)


def _endings(forms: CorpusForms, uses: Ints, analyses: Ints) -> Entries:
    """The analyses that go with each ending. Row i says that form `uses[i]` had `analyses[i]`."""
    chosen = []
    for size, needed in enumerate((0, *reversed(WORDS_PER_ANALYSIS))):
        keys = with_tags(forms.compiled.endings(size)[uses], forms.tags[uses])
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


def _attributes(columns: Mapping[str, list[str]], tags: Ints, counts: Doubles) -> Bytes:
    """Words may agree in the attributes that best tell apart the analyses of a tag."""
    if "feats" in columns:
        held = [dict(re.findall(r"([^|=]+)=?([^|]*)", value)) for value in columns["feats"]]
    else:
        held = [dict(pieces) for pieces in _pieces(columns["xpos"])]
    values: dict[tuple[object, int], Counter[str]] = defaultdict(Counter)
    for attributes, tag, count in zip(held, tags.tolist(), counts.tolist(), strict=True):
        for name, value in attributes.items():
            values[name, tag][value] += count
    worth: Counter[object] = Counter()
    for (name, _), uses in values.items():
        worth[name] += uses.total() - max(uses.values())
    table = np.zeros((len(held), ATTRIBUTES), np.int8)
    for column, (name, _) in enumerate(worth.most_common(ATTRIBUTES)):
        numbers: dict[str | None, int] = {None: 0}
        found = (numbers.setdefault(each.get(name), len(numbers)) for each in held)
        table[:, column] = np.fromiter(found, np.int64).clip(max=127)
    return table


def _number_parts(
    columns: Mapping[str, list[str]], tag_bounds: Ints, counts: Doubles, twins: Flags
) -> list[list[int]]:
    """The parts of each analysis: its tag's own, and then the attributes that all tags share."""
    features = columns.get("feats", [""] * len(counts))
    attributes = [list(dict.fromkeys(value.split("|"))) if value else [] for value in features]
    parts: list[list[int]] = [[] for _ in attributes]
    for first, stop in pairwise(tag_bounds.tolist()):
        pieces = (
            _pieces(columns["xpos"][first:stop]) if "xpos" in columns else [[]] * (stop - first)
        )
        held = [[*a, *b] for a, b in zip(attributes[first:stop], pieces, strict=True)]
        groups = _groups(held, counts[first:stop].tolist(), np.flatnonzero(twins[first:stop]))
        for number, group in enumerate(groups):
            for analysis in group:
                parts[first + analysis].append(number)
    holders = Counter(attribute for held in attributes for attribute in held)
    shared = {
        name: number
        for number, (name, _) in enumerate(holders.most_common(SHARED_PARTS), TAG_PARTS)
    }
    for own, names in zip(parts, attributes, strict=True):
        own += [shared[name] for name in names if name in shared]
    return parts


def _groups(
    held: Sequence[Sequence[object]], counts: list[float], twins: Longs
) -> list[tuple[int, ...]]:
    """The parts of one tag, most useful first, each as the analyses that have it."""
    holders: dict[object, list[int]] = defaultdict(list)
    for analysis, names in enumerate(held):
        for name in names:
            holders[name].append(analysis)
    groups = [*map(tuple, holders.values()), *((at,) for at in range(min(len(held), WHOLE_PARTS)))]
    shares = {group: sum(counts[at] for at in group) / sum(counts) for group in groups}
    worth = {
        group: min(share, 1 - share) for group, share in shares.items() if len(group) < len(held)
    }
    worth |= {(twin,): 1 for twin in twins.tolist()}
    needed = sum(share >= MIN_PART_SHARE for share in worth.values())
    # Lesser parts fill up the last lanes, which cost nothing more.
    size = min(max(-(-needed // LANES), 1) * LANES, TAG_PARTS)
    return sorted(worth, key=worth.__getitem__, reverse=True)[:size]


def _pieces(fine_tags: list[str]) -> list[list[tuple[int, str]]]:
    """A tag of a large set is a row of fields, as in `ncn+jca`, or else of letters."""
    if len(set(fine_tags)) <= FEW_FINE_TAGS:
        return [[(0, tag)] for tag in fine_tags]
    if len(set(map(len, fine_tags))) == 1:
        return [list(enumerate(tag)) for tag in fine_tags]
    rows = [re.findall(r"\w+", tag) for tag in fine_tags]
    if all(len(row) < 2 for row in rows):
        return [list(enumerate(tag)) for tag in fine_tags]
    return [[*enumerate(row[:1]), *enumerate(row[:0:-1], 1)] for row in rows]
