"""Print the accuracy table: each tagger trained on each train split, with gold tokens."""

import argparse

from peers import PEERS, TagSents, accuracy
from tasks import TASKS, Tagged, corpus, print_row

from tagger import Tagger

# Their training grows with the square of the tagset, and would take hours on Brown's 443 tags.
TOO_SLOW = {("brown", "CRFsuite"), ("brown", "NLTK perceptron")}


def fast(train: Tagged) -> TagSents:
    return Tagger.train(train).tag_sents


def accurate(train: Tagged) -> TagSents:
    return Tagger.train(train, preset="accurate").tag_sents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    taggers = ({} if options.no_peers else PEERS) | {"tagger": fast, "tagger accurate": accurate}
    print_row("task", *taggers, header=True)
    for task in options.tasks:
        train, test = list(corpus(task, "train")), list(corpus(task, options.split))
        scores = [
            "" if (task, name) in TOO_SLOW else f"{100 * accuracy(learn(train), train, test):.2f}"
            for name, learn in taggers.items()
        ]
        print_row(task, *scores)


if __name__ == "__main__":
    main()
