"""Learn a tagger with no tagged text: from a dictionary, or from nothing.

Baum-Welch only climbs the nearest hill. So each word first gets odds for its tags from the company
that it keeps, and every round leans toward those odds again.
"""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np

from tagger.errors import TaggerError, check_count
from tagger.lattice.lattice import Columns
from tagger.limits import MAX_TAGS
from tagger.model.counts import CAPITALISED, LOWER_CASE, Counts, States, Trigrams, totals
from tagger.model.expected_counts import ExpectedCounts, add_columns
from tagger.model.lexicon import Lexicon
from tagger.model.model import Model, Parameters
from tagger.model.settings import Settings
from tagger.model.words.vocabulary import Vocabulary
from tagger.parallel import Workers
from tagger.tokenizer.conventions import Conventions
from tagger.tokenizer.traits import LearningTokenizer
from tagger.training.guesser import train_guesser
from tagger.training.unsupervised.baum_welch import Expectation, Listener, Round, baum_welch, expect
from tagger.training.unsupervised.class_guesser import ClassGuesser
from tagger.training.unsupervised.lexicon_odds import odds_by_classes, odds_by_contexts
from tagger.training.unsupervised.raw_text import RawText, read_raw_text
from tagger.training.unsupervised.sparse_counts import (
    NO_TRIGRAMS,
    chosen,
    empty_columns,
    entries_at,
    joined,
    with_totals,
)
from tagger.training.unsupervised.word_classes import (
    commonest_casings,
    contexts_of,
    count_pairs,
    merged_classes,
    spelling_clues,
    word_classes,
)

SETTINGS = Settings()
# Each round multiplies a word's expected counts by its first odds, raised to this power.
PRIOR_POWER = 0.3
# The odds of a tag that a word was given none for.
LONG_ODDS = 0.01
SWAPPED = "Are its columns swapped? Each line has a word, and then its tags"


def induce(
    raw: Any,
    *,
    entries: Mapping[str, Iterable[str]] | None,
    states: int | None,
    seed: int,
    iterations: int,
    on_round: Listener | None,
    workers: Workers,
) -> Parameters:
    """See `Tagger.induce`."""
    check_count("iterations", iterations)
    check_count("the seed", seed)
    tags, lexicon = _inventory(entries, states)
    tokenizer = LearningTokenizer(Conventions())
    with read_raw_text(raw, tokenizer, lexicon.words) as text:
        if entries is None:
            odds = _odds_from_nothing(text, len(tags), seed)
        else:
            odds = _odds_from_lexicon(text, lexicon, len(tags), seed, workers)
        first = _first_model(text, odds, tags, lexicon)
        frequency = text.frequency.astype(np.float64)

        def e_step(parameters: Parameters) -> Expectation:
            return expect(Model(parameters), text, frequency, workers)

        def m_step(expected: Expectation) -> Parameters:
            word_tags = _leaning(expected.word_tags, odds, frequency)
            return first._replace(
                expected_counts=ExpectedCounts(frequency, word_tags, expected.trigrams)
            )

        for number, step in enumerate(islice(baum_welch(first, e_step, m_step), iterations + 1)):
            if on_round:
                on_round(Round(number, step.log_likelihood / text.tokens))
    return step.parameters._replace(conventions=tokenizer.learner.conventions())


def _inventory(
    entries: Mapping[str, Iterable[str]] | None, states: int | None
) -> tuple[list[str], Lexicon]:
    """The tags of the model to come, and its lexicon."""
    if (entries is None) == (states is None):
        raise TaggerError("give either a lexicon or a number of states")
    if entries is None:
        if not hasattr(states, "__index__") or not 1 <= (states or 0) <= MAX_TAGS:
            raise TaggerError(f"states must be a number from 1 to {MAX_TAGS:,}, not {states!r}")
        return [f"C{number + 1}" for number in range(states or 0)], Lexicon.of({}, [])
    listed = {word: [tags] if isinstance(tags, str) else [*tags] for word, tags in entries.items()}
    tags = sorted({tag for tags in listed.values() for tag in tags})
    if not tags or not all(isinstance(tag, str) and tag for tag in tags):
        raise TaggerError("the lexicon must list some words, each with the names of its tags")
    if len(tags) > MAX_TAGS:
        raise TaggerError(
            f"the lexicon has {len(tags):,} tags, over the limit of {MAX_TAGS:,}. {SWAPPED}"
        )
    return tags, Lexicon.of(listed, tags)


def _odds_from_nothing(text: RawText, states: int, seed: int) -> Columns:
    """One class for each word. The class with the most tokens comes first."""
    words, pairs = text.words.strings(), count_pairs(text, text.frequency)
    contexts = contexts_of(pairs, spelling_clues(words), commonest_casings(words, text.frequency))
    if len(contexts.ranked) < states:
        raise TaggerError(
            f"the text has {len(contexts.ranked):,} different words, too few for {states:,} "
            "states; give more text or fewer states"
        )
    classes = merged_classes(contexts, states, np.random.default_rng(seed))
    ranks = np.argsort(np.argsort(-np.bincount(classes, text.frequency), kind="stable"))
    return Columns(np.arange(len(words) + 1), ranks[classes].astype(np.int32), np.ones(len(words)))


def _odds_from_lexicon(
    text: RawText, lexicon: Lexicon, tag_count: int, seed: int, workers: Workers
) -> Columns:
    """The odds of the listed words, and from them a guess at the others."""
    words, frequency, count = text.words.strings(), text.frequency, len(lexicon.words)
    if not frequency[:count].any():
        raise TaggerError(
            f"no word of the lexicon, such as {words[0][:40]!r}, is in the text. {SWAPPED}"
        )
    pairs = count_pairs(text, frequency)
    classes = word_classes(pairs, words, frequency, workers, seed)
    allowed = Columns(lexicon.bounds, lexicon.tags, np.ones(len(lexicon.tags)))
    odds = odds_by_classes(joined(allowed, empty_columns(len(words) - count)), classes, frequency)
    odds = odds_by_contexts(odds, classes, pairs, frequency)
    if len(words) == count:
        return odds
    unlisted = np.arange(len(words)) >= count
    rare = frequency[:count] <= _rare_count(frequency[:count])
    guesser = ClassGuesser(Vocabulary(text.words, odds), classes, tag_count)
    weights = guesser.learn(np.flatnonzero(rare), odds, SETTINGS)
    guesses = guesser.guess(weights, unlisted, SETTINGS.candidate_floor)
    # A list in lower case gives the guesser no example of how a capital carries over.
    numbers = {word: number for number, word in enumerate(words[:count])}
    relatives = [*range(count), *(numbers.get(word.lower(), count) for word in words[count:])]
    return with_totals(add_columns(chosen(odds, np.array(relatives)), guesses), 1)


def _first_model(text: RawText, odds: Columns, tags: list[str], lexicon: Lexicon) -> Parameters:
    """A model with no labelled counts, in which no tag yet depends on those before it."""
    size, frequency = len(tags), text.frequency.astype(np.float64)
    states = States(
        np.tile(np.arange(size, dtype=np.int32), 2),
        np.repeat(np.array([LOWER_CASE, CAPITALISED], np.int32), size),
        np.zeros(2 * size, np.int32),
    )
    word_tags = with_totals(odds, np.maximum(frequency, 1))
    counts = Counts(tags, text.words, word_tags, states, NO_TRIGRAMS)
    # With counts after the edge alone, every history backs off to how common each state is.
    owners, edge = word_tags.owners(), 2 * size
    capitals = np.asarray(Vocabulary(text.words, word_tags).capital_of)[owners]
    entered = totals(word_tags.labels + size * capitals, odds.weights * frequency[owners], edge + 1)
    entered[edge] = text.sentences
    earlier, previous = (np.full(edge + 1, number, np.int32) for number in (size, edge))
    trigrams = Trigrams(earlier, previous, np.arange(edge + 1, dtype=np.int32), entered)
    return Parameters(
        counts._replace(word_tags=empty_columns(len(text.words))),
        train_guesser(counts, SETTINGS._replace(rare_count=_rare_count(frequency))),
        lexicon,
        SETTINGS,
        Conventions(),
        None,
        expected_counts=ExpectedCounts(frequency, word_tags, trigrams),
    )


def _rare_count(frequency: np.ndarray) -> int:
    """However common the words are, a guesser learns from at least half of them."""
    return max(SETTINGS.rare_count, int(np.ceil(np.median(frequency))))


def _leaning(expected: Columns, odds: Columns, frequency: np.ndarray) -> Columns:
    """The M step for words. One that the text lacks keeps its odds, as if seen once."""
    prior = np.maximum(entries_at(odds, expected), LONG_ODDS) ** PRIOR_POWER
    seen = with_totals(expected._replace(weights=expected.weights * prior), frequency)
    return add_columns(seen, with_totals(odds, 1.0 * (frequency == 0)))
