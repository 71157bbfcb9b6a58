"""How likely each of a word's listed tags is, judged by the other words that may take it.

A lexicon lists a word's freak tags beside its usual one. Baum-Welch is drawn to those, since a
common word explains itself best in a state that few other words use. So no word has a say in its
own odds here.
"""

import numpy as np

from tagger.arrays import Doubles, Ints, Longs
from tagger.lattice.lattice import Columns, gather
from tagger.model.counts import totals
from tagger.training.unsupervised.sparse_counts import with_totals
from tagger.training.unsupervised.word_classes import RECIPES, Bigrams, Recipe

VOTING_ROUNDS, CONTEXT_ROUNDS = 3, 4
# In tokens: how far a class's tags, and a tag's contexts, lean toward those of all words.
CLASS_SMOOTHING, CONTEXT_SMOOTHING = 0.5, 20.0
# The clustering whose classes stand for a word's neighbours.
NEIGHBOUR_CLASSES = RECIPES.index(Recipe(caseless=True, size=128, clue_weight=0.4))


def odds_by_classes(allowed: Columns, classes: Ints, frequency: Longs) -> Columns:
    """P(tag | word) over each word's `allowed` tags. Those of an absent word are even."""
    odds = with_totals(allowed, 1)
    for _ in range(VOTING_ROUNDS):
        odds = _vote(odds, classes, frequency)
    return odds


def _vote(odds: Columns, classes: Ints, frequency: Longs) -> Columns:
    """The other words of its classes vote, and those with fewer tags have more say."""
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


def odds_by_contexts(prior: Columns, classes: Ints, pairs: Bigrams, frequency: Longs) -> Columns:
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
