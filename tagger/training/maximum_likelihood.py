"""Maximum likelihood estimation (MLE) of an HMM from a tagged corpus, which is counting.

    P(state | earlier, previous) = count(earlier, previous, state) / count(earlier, previous)
    P(tag | word) = count(word, tag) / count(word)

A model keeps the counts. They are divided when it is loaded, with room left for what was not seen:
transitions in `model/smoothing.py`, and emissions in `model/emissions.py`.
"""

import numpy as np

from tagger.arrays import Ints, Longs
from tagger.corpus.batch import UNLABELLED, IndexedCorpus, Spans
from tagger.corpus.word_table import WordTable
from tagger.lattice.lattice import Columns, gather
from tagger.model.counts import Counts, Trigrams, totals
from tagger.model.settings import Settings
from tagger.model.states import choose_states, map_states
from tagger.model.words.vocabulary import Vocabulary


def count_corpus(corpus: IndexedCorpus, settings: Settings) -> Counts:
    """Count each word's tags, choose the states, and count their trigrams.

    Unlabelled tokens add nothing, nor do the trigrams that they are part of.
    """
    labelled = corpus.tag_ids != UNLABELLED
    words, tags = corpus.word_ids[labelled], corpus.tag_ids[labelled]
    tag_count = len(corpus.tags)
    word_tags = count_emissions(words, tags, len(corpus.words), tag_count)
    spans = Spans.of(corpus.words)
    vocabulary = Vocabulary(spans, word_tags, settings)
    states = choose_states(word_tags, vocabulary, tag_count, settings)
    state_map = map_states(states, vocabulary, tag_count)
    path = np.full(len(labelled), UNLABELLED, np.int32)
    path[labelled] = state_map.table[state_map.rows(vocabulary)[words], tags]
    tag_of = np.append(states.tags, [tag_count])
    trigrams = count_transitions(path, corpus.bounds, tag_of)
    if labelled.all():
        return Counts(corpus.tags, spans, word_tags, states, trigrams)
    sentences = np.logical_or.reduceat(labelled, corpus.bounds[:-1]).sum()
    every = np.append(np.bincount(tags, minlength=tag_count), sentences)
    chained = totals(tag_of[trigrams.states], trigrams.counts, tag_count + 1)
    return Counts(corpus.tags, spans, word_tags, states, trigrams, every - chained)


def count_emissions(words: Ints, tags: Ints, word_count: int, tag_count: int) -> Columns:
    """count(word, tag), as a column for each word."""
    cells, seen = np.unique(words.astype(np.int64) * tag_count + tags, return_counts=True)
    bounds = np.searchsorted(cells, np.arange(word_count + 1) * tag_count)
    return Columns(bounds, (cells % tag_count).astype(np.int32), seen.astype(np.float64))


def count_transitions(path: Ints, bounds: Longs, tag_of: Ints) -> Trigrams:
    """count(tag two back, previous state, state) along a path. The last state is the edge."""
    size = len(tag_of)
    edge = size - 1
    padded = np.concatenate([[edge], np.insert(path, bounds, edge)])
    earlier, previous, state = padded[:-2], padded[1:-1], padded[2:]
    earlier = np.where(previous == edge, edge, earlier)
    whole = (earlier != UNLABELLED) & (previous != UNLABELLED) & (state != UNLABELLED)
    whole &= (previous != edge) | (state != edge)
    codes = (tag_of[earlier].astype(np.int64) * size + previous) * size + state
    codes, seen = np.unique(codes[whole], return_counts=True)
    earlier, previous, state = np.array(np.unravel_index(codes, (size, size, size)), np.int32)
    return Trigrams(earlier, previous, state, seen.astype(np.float64))


def with_plain_quote(counts: Counts) -> Counts:
    """Where a corpus writes every quotation mark as `` or '', let " stand for both."""
    marks = Spans.of(['"', "``", "''"])
    plain, *paired = WordTable.of(counts.words).number(marks)
    if plain >= 0 or min(paired) < 0:
        return counts
    bounds, tags, seen = counts.word_tags
    _, places = gather(bounds, np.array(paired))
    merged = totals(tags[places], seen[places], 0)
    [added] = np.nonzero(merged)
    word_tags = Columns(
        np.append(bounds, bounds[-1] + len(added)),
        np.append(tags, added.astype(np.int32)),
        np.append(seen, merged[added]),
    )
    return counts._replace(words=Spans.of([*counts.words.strings(), '"']), word_tags=word_tags)
