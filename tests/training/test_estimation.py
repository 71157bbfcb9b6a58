"""Estimation against numbers that are worked out here, by the formulas in docs/model.md.

The corpus is too small for a word to get a state of its own, so each tag is one state.
"""

import itertools
import math
from collections import Counter, defaultdict

import numpy as np
import pytest

from tagger import Tagger
from tagger.model.guesser import find_clues
from tagger.model.smoothing import witten_bell

TEXT = ["a/D can/N runs/V", "a/D dog/N can/V run/V", "dogs/N run/V a/D can/N", "run/V"]
CORPUS = [[tuple(token.split("/")) for token in line.split()] for line in TEXT]
TAGS = "DNV$"
TRIGRAMS = {
    **{"$$D": 2, "$$N": 1, "$$V": 1, "$DN": 2, "$NV": 1, "$V$": 1},
    **{"DNV": 2, "DN$": 1, "NV$": 1, "NVV": 1, "NVD": 1, "VV$": 1, "VDN": 1},
}
WORD_TAGS = {
    **{("a", "D"): 3, ("can", "N"): 2, ("can", "V"): 1, ("runs", "V"): 1},
    **{("dog", "N"): 1, ("run", "V"): 3, ("dogs", "N"): 1},
}
# P(state): D, N, V and the end were entered 3, 4, 5 and 4 times, and each gets a half more.
PRIORS = {"D": 3.5 / 18, "N": 4.5 / 18, "V": 5.5 / 18, "$": 4.5 / 18}


@pytest.fixture(scope="module")
def tagger():
    return Tagger.train(CORPUS).without_pruning()


def trigram_table(trigrams):
    table = Counter()
    for *states, count in zip(*trigrams, strict=True):
        table["".join(TAGS[state] for state in states)] += count
    return dict(table)


def word_table(words, columns):
    cells = zip(columns.owners(), columns.labels, columns.weights, strict=True)
    return {(words.strings()[word], TAGS[tag]): weight for word, tag, weight in cells}


def smoothed(history, shorter):
    seen = Counter()
    for trigram, count in TRIGRAMS.items():
        if trigram[:2].endswith(history):
            seen[trigram[2]] += count
    reserved = 7 * len(seen)
    return {tag: (seen[tag] + reserved * shorter[tag]) / (seen.total() + reserved) for tag in TAGS}


def transitions(earlier, previous, order=2):
    bigram = smoothed(previous, PRIORS)
    # The previous tag, and then the previous state, say the same again.
    after_state = smoothed(previous, smoothed(previous, bigram))
    if order == 1 or not any(trigram.startswith(earlier + previous) for trigram in TRIGRAMS):
        return after_state
    trigram = smoothed(earlier + previous, bigram)
    lifted = {tag: after_state[tag] * (trigram[tag] / bigram[tag]) ** 0.6 for tag in TAGS}
    return smoothed(earlier + previous, {t: p / sum(lifted.values()) for t, p in lifted.items()})


def tag_shares(tagger, word):
    """P(tag | word). The guesser's opinion is taken as given."""
    guess = dict(zip("DNV", find_clues(tagger.model, word).shares, strict=True))
    seen = {tag: WORD_TAGS.get((word, tag), 0) for tag in guess}
    return {tag: (seen[tag] + 0.8 * guess[tag]) / (sum(seen.values()) + 0.8) for tag in guess}


def test_counts(tagger):
    counts = tagger.model.parameters.counts
    assert [counts.tags[tag] for tag in counts.states.tags] == ["D", "N", "V"]
    assert trigram_table(counts.trigrams) == TRIGRAMS
    assert word_table(counts.words, counts.word_tags) == WORD_TAGS


def test_witten_bell_by_hand():
    """History 0 saw outcome 0 three times and 1 once, so 2 kinds; history 1 saw nothing."""
    rows = np.float32([[0.5, 0.25, 0.25]] * 2)
    witten_bell(rows, np.int32([0, 0]), np.int32([0, 1]), np.array([3.0, 1.0]), backoff=1)
    np.testing.assert_allclose(rows, [[4 / 6, 1.5 / 6, 0.5 / 6], [0.5, 0.25, 0.25]], rtol=1e-6)


@pytest.mark.parametrize("order", [1, 2])
def test_transitions(order):
    automaton = Tagger.train(CORPUS, order=order).model.automaton
    for (e, earlier), (p, previous) in itertools.product(enumerate(TAGS), repeat=2):
        found = [automaton.probability(automaton.successor(e, p), p, s) for s in range(4)]
        assert found == pytest.approx([*transitions(earlier, previous, order).values()], rel=1e-5)


def test_emissions(tagger):
    found = word_table(tagger.model.counts.words, tagger.model.known_columns.columns())
    assert len(found) == 6 * 3
    for (word, tag), weight in found.items():
        assert weight == pytest.approx(tag_shares(tagger, word)[tag] / PRIORS[tag], rel=1e-5)


def test_one_anchored_round_of_baum_welch(tagger):
    raw = [["a", "can", "can", "run"], ["dog", "can"], ["a", "can"]]
    seen, labelled = Counter(itertools.chain(*raw)), Counter(w for s in CORPUS for w, _ in s)
    joint = {
        (word, tag): share * (labelled[word] + seen[word])
        for word in labelled
        for tag, share in tag_shares(tagger, word).items()
    }
    emissions = {(w, t): p / sum(joint[v, t] for v in labelled) for (w, t), p in joint.items()}

    word_tags, bigrams = defaultdict(float), defaultdict(float)
    for words in raw:
        paths = {}
        for tags in itertools.product("DNV", repeat=len(words)):
            path = f"$${''.join(tags)}$"
            steps = [transitions(*path[i : i + 2])[path[i + 2]] for i in range(len(words) + 1)]
            paths[path] = math.prod([*steps, *map(emissions.get, zip(words, tags, strict=True))])
        for path, probability in paths.items():
            for cell in zip(words, path[2:-1], strict=True):
                word_tags[cell] += probability / sum(paths.values())
            for i in range(1, len(words) + 2):
                bigrams[path[i : i + 2]] += probability / sum(paths.values())

    refined = tagger.refine(raw, iterations=1).model
    assert trigram_table(refined.parameters.counts.trigrams) == TRIGRAMS
    # 8 raw tokens to 12 labelled foretell 2 of `can` and 2/3 of `dog`. They have 4 and 1, so they
    # are worth half of (4 - 2) / 2 and half of (1 - 2/3) sightings. The others hold no surprise.
    worth = {"can": 0.5, "dog": 1 / 6}
    expected = Counter(WORD_TAGS)
    for (word, tag), count in word_tags.items():
        expected[word, tag] += worth.get(word, 0) * count / seen[word]
    found = word_table(refined.counts.words, refined.counts.word_tags)
    assert found == pytest.approx(dict(+expected), rel=1e-4)
    # The 11 expected transitions are worth the 8 raw tokens. Counts under 0.002 are dropped.
    added = Counter()
    for trigram, count in trigram_table(refined.counts.trigrams).items():
        added[trigram[1:]] += count - TRIGRAMS.get(trigram, 0)
    for bigram, count in bigrams.items():
        assert added[bigram] == pytest.approx(count * 8 / 11, abs=0.006)
