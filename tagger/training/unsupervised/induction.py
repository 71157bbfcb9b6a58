"""Learn a tagger with no tagged text: from a dictionary, or from nothing.

Baum-Welch only climbs the nearest hill. So each word first gets odds for its tags from the company
that it keeps, and every round leans toward those odds again. A lexicon lists a word's freak tags
beside its usual one, and Baum-Welch is drawn to those, since a common word explains itself best in
a state that few other words use. So no word has a say in its own odds.
"""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np

from tagger.arrays import Doubles, Ints, Longs
from tagger.errors import TaggerError, check_count
from tagger.lattice.lattice import Columns, gather
from tagger.limits import MAX_TAGS
from tagger.model.counts import (
    CAPITALISED,
    LOWER_CASE,
    Counts,
    ExpectedCounts,
    States,
    Trigrams,
    add_columns,
    totals,
)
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
    RECIPES,
    Bigrams,
    Recipe,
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
VOTING_ROUNDS, CONTEXT_ROUNDS = 3, 4
# In tokens: how far a class's tags, and a tag's contexts, lean toward those of all words.
CLASS_SMOOTHING, CONTEXT_SMOOTHING = 0.5, 20.0
# The clustering whose classes stand for a word's neighbours.
NEIGHBOUR_CLASSES = RECIPES.index(Recipe(caseless=True, size=128, clue_weight=0.4))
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
    odds = with_totals(joined(allowed, empty_columns(len(words) - count)), 1)
    for _ in range(VOTING_ROUNDS):
        odds = _vote(odds, classes, frequency)
    odds = _odds_by_contexts(odds, classes, pairs, frequency)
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


def _vote(odds: Columns, classes: Ints, frequency: Longs) -> Columns:
    """New odds, from the other words of each word's classes. Those with few tags say more."""
    words, tags = odds.owners(), odds.labels
    votes = odds.weights * frequency[words] / np.diff(odds.bounds)[words]
    overall = (totals(tags, votes, 0)[tags] + 1) / (votes.sum() + 1)
    own = totals(words, votes, 0)[words]
    shares = np.zeros(len(tags))
    for clustering in classes.T:
        homes = clustering[words].astype(np.int64) + 1
        others = _of_others(homes * (tags.max() + 1) + tags, votes, votes)
        all_others = _of_others(homes, votes, own)
        shares += (others + CLASS_SMOOTHING * overall) / (all_others + CLASS_SMOOTHING)
    return with_totals(odds._replace(weights=np.where(frequency[words] > 0, shares, 1)), 1)


def _odds_by_contexts(prior: Columns, classes: Ints, pairs: Bigrams, frequency: Longs) -> Columns:
    """Explain a word's contexts as a mixture of those that each tag has with other words."""
    words, contexts, seen = _contexts(classes[:, NEIGHBOUR_CLASSES], pairs)
    # A case is one of a word's contexts under one of its tags; an entry is the word and the tag.
    bounds, entries = gather(prior.bounds, words)
    sighting = np.repeat(np.arange(len(words)), np.diff(bounds))
    words, contexts, seen = words[sighting], contexts[sighting], seen[sighting]
    tags = prior.labels[entries]
    cells = contexts * (prior.labels.max() + 1) + tags
    # The commonest words would otherwise define their tags alone.
    say = seen / np.sqrt(frequency[words]) / np.diff(prior.bounds)[words]
    odds, shares = prior, prior.weights[entries]
    for _ in range(CONTEXT_ROUNDS):
        votes = shares * say
        overall = totals(contexts, votes, 0)[contexts] / votes.sum()
        fits = _of_others(cells, votes, votes) + CONTEXT_SMOOTHING * overall
        fits /= _of_others(tags, votes, totals(entries, votes, 0)[entries]) + CONTEXT_SMOOTHING
        for _ in range(2):
            shares = odds.weights[entries] * fits
            shares /= totals(sighting, shares, 0)[sighting]
            counts = prior.weights + totals(entries, shares * seen, len(prior.weights))
            odds = with_totals(prior._replace(weights=counts), 1)
    return odds


def _contexts(classes: Ints, pairs: Bigrams) -> tuple[Longs, Longs, Doubles]:
    """How often each word has each context, which is a side and the class that stands there."""
    edge = len(classes)
    class_of = np.append(classes, classes.max() + 1).astype(np.int64)
    words = np.append(pairs.firsts, pairs.seconds)
    contexts = np.append(2 * class_of[pairs.seconds], 2 * class_of[pairs.firsts] + 1)
    cells, cell_of = np.unique((words << 32 | contexts)[words < edge], return_inverse=True)
    counts = totals(cell_of, np.tile(pairs.counts, 2)[words < edge], 0)
    return cells >> 32, cells & 0xFFFFFFFF, counts


def _of_others(groups: np.ndarray, votes: Doubles, own: Doubles) -> Doubles:
    """For each item, the votes of its group less its word's own."""
    return np.maximum(totals(groups, votes, 0)[groups] - own, 0)
