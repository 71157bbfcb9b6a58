"""Simulate the checking of suggested tokens with the gold tags, against random whole sentences.

The seed is 100 evenly spaced sentences of a train split, and the rest of the split is the raw text.
Every model learns from the seed and from that text, in which only the checked tokens have tags.
"""

import argparse
import random
from statistics import mean

from tasks import TREEBANKS, Tagged, corpus, print_row, words_of

from tagger import Tagger, evaluate

SEED_SENTENCES, TOKENS = 100, 1000
Places = set[tuple[int, int]]


def random_sentences(rest: Tagged, rng: random.Random) -> Places:
    """Whole sentences, until they hold at least as many tokens."""
    places: Places = set()
    for k in rng.sample(range(len(rest)), len(rest)):
        if len(places) < TOKENS:
            places |= {(k, i) for i in range(len(rest[k]))}
    return places


def trial(train: Tagged, test: Tagged, turn: int) -> list[float]:
    """The accuracy with no token checked, with random sentences, and with the suggestions."""
    picks = {(k * len(train) // SEED_SENTENCES + turn) % len(train) for k in range(SEED_SENTENCES)}
    seed = [train[k] for k in sorted(picks)]
    rest = [sentence for k, sentence in enumerate(train) if k not in picks]

    def accuracy(checked: Places) -> float:
        text = [
            [(word, tag if (k, i) in checked else None) for i, (word, tag) in enumerate(sentence)]
            for k, sentence in enumerate(rest)
        ]
        return 100 * evaluate(Tagger.train(seed + text, layers="none"), test).accuracy

    suggested = Tagger.train(seed, layers="none").suggest(words_of(rest), TOKENS)
    choices = set(), random_sentences(rest, random.Random(turn)), {each[:2] for each in suggested}
    return [*map(accuracy, choices)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--turns", type=int, default=2)
    options = parser.parse_args()
    print_row("treebank", "none", "random sentences", "suggested", "fewer errors", header=True)
    gains = []
    for name in TREEBANKS:
        train, test = list(corpus(name, "train")), list(corpus(name, options.split))
        trials = [trial(train, test, turn) for turn in range(options.turns)]
        none, by_chance, suggested = map(mean, zip(*trials, strict=True))
        gains.append((suggested - by_chance) / (100 - by_chance))
        print_row(name, *(f"{x:.1f}" for x in (none, by_chance, suggested)), f"{gains[-1]:.1%}")
    print_row("mean", "", "", "", f"{mean(gains):.1%}")


if __name__ == "__main__":
    main()
