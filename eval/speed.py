"""Print the speed table: us and our peers in one run, on one core.

The two sides of each row take turns, and the median time of each is kept.
"""

import argparse
import csv
import gc
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

from peers import nltk_tnt, rustling_hmm
from tasks import corpus, print_row, words_of
from timing import (
    TAGGER,
    command_seconds,
    first_words,
    new_words,
    peak_megabytes,
    seconds,
    settle,
    unseen_sentences,
    write_as,
)

from tagger import Tagger, read_corpus
from tagger.model.rescorers.student.instruction_sets import available

DOCUMENT_WORDS = 20
# A measurement: the seconds that one unit of work took.
Trial = Callable[[], float]
# The job, our side, what it is set against, that side, and the number of turns.
Row = tuple[str, Trial, str, Trial, int]


def per_token(prepare: Callable[[], Callable], sentences: list) -> Trial:
    """Each trial prepares its tagger afresh, and gives it strings that it has never seen."""
    tokens = sum(map(len, sentences))
    return lambda: seconds(prepare(), words_of(sentences)) / tokens


def with_instructions(name: str, trial: Trial) -> Trial:
    return patch.dict(os.environ, TAGGER_INSTRUCTION_SET=name)(trial)


class Bench:
    """The models and the inputs, each made when a row first needs it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.unseen = folder, unseen_sentences()
        self.rustling = rustling_hmm(list(corpus("en_ewt", "train")))
        self.model, self.file = cache(self._model), cache(self._file)

    def _model(self, preset: str, task: str = "en_ewt") -> Path:
        path = self.folder / f"{task}-{preset}"
        Tagger.train(corpus(task, "train"), preset=preset).save(path)
        return path

    def _file(self, format: str, tokens: int) -> Path:
        path, sentences = self.folder / f"{format}-{tokens}", first_words(self.unseen, tokens)
        if format in ("text", "tokens", "vertical"):
            return write_as(format, sentences, path)
        source = read_corpus(self.file("tokens", tokens), format="tokens")
        Tagger.load(self.model("fast")).tag_files(source, path, to=format)
        return path

    def peer(self, sentences: list | None = None) -> tuple[str, Trial]:
        sentences = sentences or first_words(self.unseen, 500_000)
        return "rustling HMM", per_token(lambda: self.rustling, sentences)

    def stream(self, format: str, tokens: int, *options: object) -> Trial:
        def trial() -> float:
            command = "tag", self.file(format, tokens), "--from", format, *options
            return command_seconds(*TAGGER, *command) / tokens

        return trial


def lists(sentences: list, *model: object, **options: str) -> Trial:
    return per_token(lambda: Tagger.load(*model, **options).tag_sents, sentences)


def english_rows(bench: Bench) -> Iterator[Row]:
    unseen, test = bench.unseen, list(corpus("en_ewt", "test"))
    yield "`en`, `tag_sents`", lists(unseen), *bench.peer(unseen), 5
    for name in available()[1:]:
        yield (
            f"the same, {name} build",
            with_instructions(name, lists(unseen)),
            *bench.peer(unseen),
            3,
        )
    yield "`en`, `tag_sents`, 25,000 tokens", lists(test), *bench.peer(test), 11
    yield "`en` fast, `tag_sents`", lists(unseen, preset="fast"), *bench.peer(unseen), 5
    plain = bench.stream("vertical", 10_000_000)
    yield "`en`, `tagger tag`, 10 M vertical", plain, *bench.peer(), 3
    yield "the same, baseline build", with_instructions("baseline", plain), *bench.peer(), 1
    for option in "--layers all", "--confidence":
        ours = bench.stream("vertical", 10_000_000, *option.split())
        yield f"the same, `{option}`", ours, "without it", plain, 3
    yield "`en`, every word new", lists(new_words(unseen[:20_000])), *bench.peer(), 3
    (bench.folder / "one").write_text("I can't book Dr. Lee's flight.\n")
    sentence = partial(command_seconds, *TAGGER, "tag", bench.folder / "one")
    numpy = partial(command_seconds, sys.executable, "-c", "import numpy")
    yield "`en`, `tagger tag`, one sentence", sentence, "`import numpy`", numpy, 11


def trained_rows(bench: Bench) -> Iterator[Row]:
    unseen, test, fast = bench.unseen, list(corpus("en_ewt", "test")), bench.model("fast")
    yield "`fast`, `tag_sents`", lists(unseen, fast), *bench.peer(unseen), 5
    yield "`fast`, `tag_sents`, 25,000 tokens", lists(test, fast), *bench.peer(test), 11

    def one_at_a_time() -> Callable:
        tag = Tagger.load(fast).tag
        return lambda sentences: [tag(words) for words in sentences]

    yield "`fast`, `tag`", per_token(one_at_a_time, test), "`tag_sents`", lists(test, fast), 11
    posterior = per_token(lambda: partial(Tagger.load(fast).tag_sents, decoder="posterior"), test)
    yield "`fast`, posterior `tag_sents`", posterior, "Viterbi", lists(test, fast), 11
    yield "`fast`, every word new", lists(new_words(unseen[:20_000]), fast), *bench.peer(), 3
    ours = bench.stream("vertical", 20_000_000, "-m", fast)
    yield "`fast`, `tagger tag`, 20 M vertical", ours, *bench.peer(), 3
    for format in "tokens", "text", "conllu", "jsonl":
        ours = bench.stream(format, 5_000_000, "-m", fast)
        yield f"`fast`, `tagger tag`, 5 M {format}", ours, *bench.peer(), 3
    yield "`accurate`, `tag_sents`", lists(unseen, bench.model("accurate")), *bench.peer(unseen), 3


def call_rows(bench: Bench) -> Iterator[Row]:
    """One call a sentence, as in `df.text.apply(...)`."""
    sentences = first_words(bench.unseen, 200_000)
    tokens = sum(map(len, sentences))
    texts = write_as("lines", sentences, bench.folder / "sentences")

    def timed(call: Callable[[Tagger, list], object], as_texts: bool) -> Trial:
        def trial() -> float:
            tagger, lines = Tagger.load(), texts.read_text(encoding="utf-8").splitlines()
            tagger.tag_text("The tables are built by now.", layers="all")
            return seconds(call, tagger, lines if as_texts else words_of(sentences)) / tokens

        return trial

    batch = timed(lambda tagger, lines: list(tagger.tag_texts(lines, layers="all")), True)
    calls = {
        "tag_text": lambda tagger, lines: [tagger.tag_text(s, layers="all") for s in lines],
        "annotate": lambda tagger, lists: [*map(tagger.annotate, lists)],
        "probabilities": lambda tagger, lists: [*map(tagger.probabilities, lists)],
    }
    for name, call in calls.items():
        ours = timed(call, name == "tag_text")
        yield f"`en`, `{name}`, a call a sentence", ours, "`tag_texts`, every layer", batch, 3
    yield "`en`, `annotate_sents`", timed(Tagger.annotate_sents, False), "the same", batch, 3


def document_rows(bench: Bench) -> Iterator[Row]:
    sentences = first_words(bench.unseen, 3_000_000)
    tokens = sum(map(len, sentences))
    words = bench.file("text", 3_000_000).read_text(encoding="utf-8").split()
    texts = [" ".join(words[i : i + DOCUMENT_WORDS]) for i in range(0, len(words), DOCUMENT_WORDS)]
    with (bench.folder / "documents.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([("id", "text"), *enumerate(texts)])
    lines = {
        "jsonl": (json.dumps({"id": i, "text": t}) for i, t in enumerate(texts)),
        "lines": texts,
    }
    for format, rows in lines.items():
        (bench.folder / f"documents.{format}").write_text("\n".join(rows), encoding="utf-8")
    for format in "csv", "jsonl", "lines":
        command = *TAGGER, "tag", bench.folder / f"documents.{format}", "--from", format

        def ours(command: tuple = command) -> float:
            return command_seconds(*command) / tokens

        yield f"`en`, `{format}` documents", ours, "one text", bench.stream("text", 3_000_000), 3
    some = texts[: len(texts) // 10]
    yield (
        "`en`, `tag_texts`",
        lambda: seconds(list, Tagger.load().tag_texts(some)) / (tokens / 10),
        "`tag_text` of one text",
        lambda: seconds(Tagger.load().tag_text, " ".join(some)) / (tokens / 10),
        3,
    )


def training_rows(bench: Bench) -> Iterator[Row]:
    train, brown = list(corpus("en_ewt", "train")), list(corpus("brown", "train"))
    gc.freeze()
    tags_alone = partial(Tagger.train, layers="none")
    for name, sentences in [("en_ewt", train), ("Brown", brown)]:
        ours, theirs = (partial(seconds, learn, sentences) for learn in (tags_alone, nltk_tnt))
        yield f"`Tagger.train`, {name}", ours, "NLTK TnT", theirs, 3
    treebank = corpus("en_ewt", "train")
    ours, theirs = (partial(seconds, learn, treebank) for learn in (Tagger.train, tags_alone))
    yield "`Tagger.train`, en_ewt's file, every layer", ours, "no layers", theirs, 5
    test, tnt = list(corpus("brown", "test")), nltk_tnt(brown)
    ours = lists(test, bench.model("fast", "brown"))
    yield "`fast`, `tag_sents`, Brown", ours, "NLTK TnT", per_token(lambda: tnt, test), 1


PARTS = {
    "english": english_rows,
    "trained": trained_rows,
    "calls": call_rows,
    "documents": document_rows,
    "training": training_rows,
}


def _spell(time: float) -> str:
    """Times per token are shown as rates."""
    return f"{time:.3f} s" if time > 1e-3 else f"{1e-6 / time:.3g} M/s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    parts = parser.parse_args().parts
    settle()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        gc.freeze()
        print_row("job", "ours", "against", "theirs", "our speed", header=True)
        for part in parts:
            for job, ours, peer, theirs, turns in PARTS[part](bench):
                trials = [(ours(), theirs()) for _ in range(turns)]
                own, other = map(median, zip(*trials, strict=True))
                print_row(job, _spell(own), peer, _spell(other), f"{other / own:.2f}×")
        if "english" in parts:
            peak = peak_megabytes(
                *TAGGER, "tag", bench.file("vertical", 10_000_000), "--from=vertical"
            )
            print(f"\nPeak memory of `tagger tag` with `en` on that stream: {peak:.0f} MB")


if __name__ == "__main__":
    main()
