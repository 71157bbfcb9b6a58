"""Print each layer's accuracy, with gold tokens, for both presets and for the bundled model."""

import argparse

from tasks import TREEBANKS, corpus, print_row

from tagger import Tagger, evaluate
from tagger.corpus.parsing import LAYERS


def print_scores(treebank: str, name: str, tagger: Tagger, split: str) -> None:
    report = evaluate(tagger, corpus(treebank, split))
    scores = [report.accuracy, *map(report.layers.get, LAYERS)]
    print_row(treebank, name, *("" if score is None else f"{100 * score:.2f}" for score in scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebanks", nargs="*", default=TREEBANKS)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options = parser.parse_args()
    print_row("treebank", "model", "UPOS", *LAYERS, header=True)
    for treebank in options.treebanks:
        if treebank == "en_ewt":
            print_scores(treebank, "bundled `en`", Tagger.load(), options.split)
        for preset in "fast", "accurate":
            tagger = Tagger.train(corpus(treebank, "train"), preset=preset)
            print_scores(treebank, f"`{preset}`", tagger, options.split)


if __name__ == "__main__":
    main()
