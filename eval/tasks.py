"""The public corpora that the benchmarks use, and their splits.

They are read from the folder in TAGGER_DATA; docs/benchmarks.md shows how to lay it out.
"""

import os
from dataclasses import replace
from pathlib import Path

from tagger import read_corpus
from tagger.formats.reader import Corpus

DATA = Path(os.environ.get("TAGGER_DATA", Path(__file__).parents[2] / "shared" / "data"))
NLTK_CORPORA = DATA / "nltk_data" / "corpora"
TREEBANKS = ("en_ewt", "pt_bosque", "fr_sequoia", "tr_imst", "hu_szeged", "vi_vtb")
TASKS = ("en_ewt", "en_ewt-xpos", "brown", *TREEBANKS[1:])

Tagged = list[list[tuple[str, str]]]


def corpus(task: str, split: str) -> Corpus:
    """One split of a task. Of Brown's files, every tenth is test and the one before it dev."""
    if task == "brown":
        brown = read_corpus(NLTK_CORPORA / "brown.zip")
        splits = ["train"] * 8 + ["dev", "test"]
        files = [source for i, source in enumerate(brown.sources) if splits[i % 10] == split]
        return replace(brown, sources=files)
    treebank, _, column = task.partition("-")
    folder = next(DATA.glob(f"ud*/{treebank}"), DATA / "ud" / treebank)
    return read_corpus(folder, column=column or None, split=split)


def words_of(sentences: Tagged) -> list[list[str]]:
    """The words alone, as new strings, so that none has its hash cached from an earlier run."""
    return ["\t".join(word for word, _ in sentence).split("\t") for sentence in sentences]


def print_row(*cells: object, header: bool = False) -> None:
    """One row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if header:
        print("|" + "---|" * len(cells))
