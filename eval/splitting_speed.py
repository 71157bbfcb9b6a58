"""Time Chinese, Japanese and English from raw text, beside rjieba and MeCab.

    python eval/splitting_speed.py ZH_FOLDER JA_FOLDER EN_FOLDER

Each folder is a UD treebank. Chinese and Japanese models are trained on the dev split with their
word lists, and read the test split, repeated. Rates count the treebank's words, so that systems
which split differently are credited alike.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import fugashi
import rjieba
from raw_text import raw_text, read_gold
from timing import seconds, settle

from tagger import Tagger, read_corpus
from tagger.corpus.batch import Batch

COPIES, RUNS = 20, 5


def report(name: str, folder: Path, call: Callable[[str], object]) -> None:
    text = raw_text(read_gold(folder, "test")) + "\n\n"
    words = sum(map(len, read_corpus(folder, split="test")))
    best = min(seconds(lambda: [call(text) for _ in range(COPIES)]) for _ in range(RUNS))
    print(f"| {name} | {COPIES * words / best / 1e6:.2f} |", flush=True)


def split(model: Tagger, text: str) -> Batch:
    return model.tokenizer.tokenize(text.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs=3, type=Path, metavar="FOLDER")
    zh, ja, en = parser.parse_args().folders
    settle()
    chinese = Tagger.train(read_corpus(zh, split="dev"), language="zh", layers="none")
    japanese = Tagger.train(
        read_corpus(ja, split="dev"), language="ja", layers="none", preset="accurate"
    )
    english, mecab = Tagger.load(), fugashi.Tagger()
    print("| job | M words/s |\n|---|---|")
    report("Chinese, split", zh, lambda text: split(chinese, text))
    report("rjieba's `cut`", zh, rjieba.cut)
    report("Japanese, to tags", ja, lambda text: japanese.tag_batch(split(japanese, text)))
    report("fugashi's `parse`", ja, lambda text: [*map(mecab.parse, text.split("\n\n"))])
    report("English, split", en, lambda text: split(english, text))


if __name__ == "__main__":
    main()
