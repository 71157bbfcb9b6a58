"""Simulate the checking of suggested tokens with the gold tags, against random whole sentences.

The seed is 100 evenly spaced sentences of a train split, and the rest of the split is the raw text.
Every model learns from the seed and from that text, in which only the checked tokens have tags.
The last accuracy is from the same checks, made on a sheet that is then sorted by its words.
"""

import argparse
import csv
import random
import tempfile
from pathlib import Path
from statistics import mean

from tasks import TREEBANKS, Tagged, corpus, print_row, words_of

from tagger import Tagger, evaluate, read_corpus

SEED_SENTENCES, TOKENS = 100, 1000
Places = set[tuple[int, int]]


def random_sentences(rest: Tagged, rng: random.Random) -> Places:
    """Whole sentences, until they hold at least as many tokens."""
    places: Places = set()
    for k in rng.sample(range(len(rest)), len(rest)):
        if len(places) < TOKENS:
            places |= {(k, i) for i in range(len(rest[k]))}
    return places


def checked_sheet(path: Path, tags: list[str]) -> Tagged:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"tag": tag} for row, tag in zip(csv.DictReader(file), tags, strict=True)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(sorted(rows, key=lambda row: row["word"]))
    return list(read_corpus(path))


def trial(train: Tagged, test: Tagged, turn: int) -> list[float]:
    """The accuracy with no token checked, with random sentences, the suggestions and the sheet."""
    picks = {(k * len(train) // SEED_SENTENCES + turn) % len(train) for k in range(SEED_SENTENCES)}
    seed = [train[k] for k in sorted(picks)]
    rest = [sentence for k, sentence in enumerate(train) if k not in picks]

    def tagged(checked: Places) -> Tagged:
        return [
            [(word, tag if (k, i) in checked else None) for i, (word, tag) in enumerate(sentence)]
            for k, sentence in enumerate(rest)
        ]

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "round.csv")
        chosen = Tagger.train(seed, layers="none").suggest(words_of(rest), TOKENS, path)
        sheet = checked_sheet(path, [rest[each.sentence][each.position][1] for each in chosen])
    choices = set(), random_sentences(rest, random.Random(turn)), {each[:2] for each in chosen}
    models = (Tagger.train(seed + text, layers="none") for text in [*map(tagged, choices), sheet])
    return [100 * evaluate(model, test).accuracy for model in models]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--turns", type=int, default=2)
    options = parser.parse_args()
    names = "none", "random sentences", "suggested", "from the sheet", "fewer errors"
    print_row("treebank", *names, header=True)
    gains = []
    for name in TREEBANKS:
        train, test = list(corpus(name, "train")), list(corpus(name, options.split))
        trials = [trial(train, test, turn) for turn in range(options.turns)]
        _, by_chance, suggested, _ = means = [*map(mean, zip(*trials, strict=True))]
        gains.append((suggested - by_chance) / (100 - by_chance))
        print_row(name, *(f"{x:.1f}" for x in means), f"{gains[-1]:.1%}")
    print_row("mean", "", "", "", "", f"{mean(gains):.1%}")


if __name__ == "__main__":
    main()
