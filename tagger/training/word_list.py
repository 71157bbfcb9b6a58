"""Learn from a list of words and their possible tags, beside the tagged sentences."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from tagger.corpus.batch import UNLABELLED, IndexedCorpus
from tagger.corpus.word_table import WordTable
from tagger.errors import TaggerError
from tagger.lattice.lattice import Columns
from tagger.limits import MAX_TAGS
from tagger.model.counts import ExpectedCounts, add_columns, with_expected
from tagger.model.lexicon import Lexicon
from tagger.model.model import Parameters
from tagger.training.guesser import train_guesser
from tagger.training.unsupervised.sparse_counts import (
    NO_TRIGRAMS,
    chosen,
    empty_columns,
    joined,
    with_totals,
)

TagsByWord = Mapping[str, Iterable[str]]


def with_listed_tags(corpus: IndexedCorpus, entries: TagsByWord) -> tuple[IndexedCorpus, Lexicon]:
    """The corpus with the tags that only the list has, since a few sentences lack the rare ones."""
    listed = {word: [tags] if isinstance(tags, str) else [*tags] for word, tags in entries.items()}
    names, seen = [tag for tags in listed.values() for tag in tags], set(corpus.tags)
    if not all(isinstance(tag, str) and tag for tag in names):
        raise TaggerError("the lexicon must give each word the names of its tags")
    strangers, tags = [tag for tag in names if tag not in seen], sorted(seen.union(names))
    if 2 * len(strangers) > len(names) or len(tags) > MAX_TAGS:
        raise TaggerError(
            f"most of the lexicon's tags, such as {strangers[0][:40]!r}, are not among the "
            f"corpus's, such as {corpus.tags[0]!r}. Both need the same tagset, and each line of "
            "the lexicon has a word and then its tags"
        )
    numbers = {tag: number for number, tag in enumerate(tags)}
    renumbered = np.array([*map(numbers.get, corpus.tags), UNLABELLED], np.int32)
    return replace(corpus, tags=tags, tag_ids=renumbered[corpus.tag_ids]), Lexicon.of(listed, tags)


def with_word_list(parameters: Parameters, lexicon: Lexicon) -> Parameters:
    """A listed word may take its listed tags and those that the corpus gives it, and no others.

    One that the corpus lacks counts as seen once, so the guesser learns from it too.
    """
    counts = parameters.counts
    words = WordTable.of(counts.words)
    numbers = words.number(lexicon.words, add=True)
    word_tags = joined(counts.word_tags, empty_columns(len(words) - len(counts.words)))
    counts = counts._replace(words=words.spans(), word_tags=word_tags)
    listed = Columns(lexicon.bounds, lexicon.tags, np.ones(len(lexicon.tags)))
    allowed = add_columns(listed, chosen(word_tags, numbers))
    entry_of = np.full(len(words), len(numbers))
    entry_of[numbers] = np.arange(len(numbers))
    entry_of[counts.word_totals() > 0] = len(numbers)
    # A word's share of each listed tag follows how common the tag is among the corpus's words.
    commonness = np.bincount(word_tags.labels, minlength=len(counts.tags)).astype(np.float64) + 1
    shares = with_totals(listed._replace(weights=commonness[lexicon.tags]), 1)
    sightings = chosen(joined(shares, empty_columns(1)), entry_of)
    expected = ExpectedCounts(np.zeros(len(words)), sightings, NO_TRIGRAMS)
    return parameters._replace(
        counts=counts,
        expected_counts=expected,
        guesser=train_guesser(
            with_expected(counts, expected), parameters.settings, dictionary=parameters.dictionary
        ),
        lexicon=Lexicon(lexicon.words, allowed.bounds, allowed.labels),
    )
