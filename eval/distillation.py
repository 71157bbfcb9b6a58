"""Distil from 100 tagged sentences, and compare with `refine`. It needs the `distill` extra.

    python eval/distillation.py [TREEBANK...] [--split dev] [--raw-words N]

The sentences are evenly spaced through the train split, and the rest of it is the raw text. Each
row runs `tagger distill` with its defaults, as a whole process.
"""

import argparse
import tempfile
import time
from pathlib import Path

from tasks import TREEBANKS, corpus, print_row
from timing import TAGGER, first_words, peak_megabytes

from tagger import Tagger, evaluate, read_corpus

GOLD_SENTENCES = 100


def row(treebank: str, split: str, raw_words: int | None, folder: Path) -> float:
    """Print one treebank's figures, and return the share of `refine`'s errors that are gone."""
    train = corpus(treebank, "train")
    blocks = b"".join(chunk.data for chunk in train.chunks()).strip().split(b"\n\n")
    chosen = {i * len(blocks) // GOLD_SENTENCES for i in range(GOLD_SENTENCES)}
    gold, raw, model = folder / "gold.conllu", folder / "raw.vert", folder / "model"
    gold.write_bytes(b"".join(blocks[i] + b"\n\n" for i in sorted(chosen)))
    rest = [sentence for i, sentence in enumerate(train) if i not in chosen]
    rest = first_words(rest, raw_words) if raw_words else rest
    words = [[word for word, _ in sentence] for sentence in rest]
    raw.write_text("".join("\n".join(each) + "\n\n" for each in words), encoding="utf-8")

    start = time.perf_counter()
    peak = peak_megabytes(
        *TAGGER, "distill", raw, "--from", "vertical", "--gold", gold, "-o", model
    )
    seconds = time.perf_counter() - start
    plain = Tagger.train(read_corpus(gold))
    taggers = plain.refine(words), Tagger.load(model)
    refined, distilled = (evaluate(t, corpus(treebank, split)).accuracy for t in taggers)
    gone = (distilled - refined) / (1 - refined)
    costs = f"{seconds:.0f}", f"{peak / 1024:.1f}"
    print_row(
        treebank, f"{sum(map(len, words)):,}", f"{100 * distilled:.2f}", f"{gone:.1%}", *costs
    )
    return gone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebanks", nargs="*", default=TREEBANKS)
    parser.add_argument("--split", default="test")
    parser.add_argument("--raw-words", type=int)
    given = parser.parse_args()
    names = "raw words", "`distill`", "fewer errors", "seconds", "GB"
    print_row("treebank", *names, header=True)
    with tempfile.TemporaryDirectory() as folder:
        shares = [row(name, given.split, given.raw_words, Path(folder)) for name in given.treebanks]
    print(f"\nMean: {sum(shares) / len(shares):.1%} fewer errors than `refine`")


if __name__ == "__main__":
    main()
