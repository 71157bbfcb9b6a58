"""Print the speed table: us and our peers in one run, on one core.

The two sides of each row take turns, and the median time of each is kept.
"""

import argparse
import gc
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from peers import nltk_tnt, rustling_hmm
from tasks import corpus, print_row, words_of
from timing import (
    TAGGER,
    command_seconds,
    first_words,
    peak_megabytes,
    seconds,
    settle,
    unseen_sentences,
    write_as,
)

from tagger import Tagger

STREAM_TOKENS = 5_000_000
# A measurement: the seconds that one unit of work took.
Trial = Callable[[], float]


def compare(job: str, ours: Trial, peer: str, theirs: Trial, target: float, turns: int) -> None:
    trials = [(ours(), theirs()) for _ in range(turns)]
    our_time, their_time = map(median, zip(*trials, strict=True))
    ratio = f"{their_time / our_time:.2f}×"
    print_row(job, _spell(our_time), peer, _spell(their_time), ratio, f"{target:.2g}×")


def _spell(time: float) -> str:
    """Times per token are shown as rates."""
    return f"{time:.3f} s" if time > 1e-3 else f"{1e-6 / time:.3g} M tokens/s"


def per_token(prepare: Callable[[], Callable], sentences: list) -> Trial:
    """Each trial prepares its tagger afresh, and gives it strings that it has never seen."""
    tokens = sum(map(len, sentences))
    return lambda: seconds(prepare(), words_of(sentences)) / tokens


def one_at_a_time() -> Callable:
    tag = Tagger.load().tag
    return lambda sentences: [tag(words) for words in sentences]


def with_posteriors() -> Callable:
    tagger = Tagger.load()
    return lambda sentences: tagger.tag_sents(sentences, decoder="posterior")


def library_rows(folder: Path, rustling: Callable, unseen: list) -> None:
    train, test = list(corpus("en_ewt", "train")), list(corpus("en_ewt", "test"))
    brown_train, brown_test = list(corpus("brown", "train")), list(corpus("brown", "test"))
    Tagger.train(brown_train).save(folder / "brown")
    tnt = nltk_tnt(brown_train)
    gc.freeze()

    ours = per_token(lambda: Tagger.load().tag_sents, test)
    compare("`tag_sents`", ours, "rustling HMM", per_token(lambda: rustling, test), 2, 31)
    compare(
        "`tag_sents`, 1.4 M tokens",
        per_token(lambda: Tagger.load().tag_sents, unseen),
        "rustling HMM",
        per_token(lambda: rustling, unseen),
        2,
        5,
    )
    compare("`tag`", per_token(one_at_a_time, test), "our `tag_sents`", ours, 0.7, 31)
    compare(
        "posterior `tag_sents`", per_token(with_posteriors, test), "our Viterbi", ours, 1 / 3, 15
    )
    compare(
        "`tag_sents`, Brown",
        per_token(lambda: Tagger.load(folder / "brown").tag_sents, brown_test),
        "NLTK TnT",
        per_token(lambda: tnt, brown_test),
        50,
        3,
    )
    for name, sentences, target in [("en_ewt", train, 2), ("Brown", brown_train, 1)]:
        compare(
            f"`Tagger.train`, {name}",
            lambda sentences=sentences: seconds(Tagger.train, sentences),
            "NLTK TnT",
            lambda sentences=sentences: seconds(nltk_tnt, sentences),
            target,
            3,
        )


def command_rows(folder: Path, rustling: Callable, unseen: list) -> None:
    def streaming(path: Path, format: str, *options: str, tokens: int = STREAM_TOKENS) -> Trial:
        return lambda: command_seconds(*TAGGER, "tag", path, "--from", format, *options) / tokens

    sentences = first_words(unseen, STREAM_TOKENS)
    peer = per_token(lambda: rustling, first_words(unseen, 500_000))
    for format, target in [("vertical", 2), ("tokens", 2), ("text", 1)]:
        ours = streaming(write_as(format, sentences, folder / format), format)
        compare(f"`tagger tag`, {format}", ours, "rustling HMM", peer, target, 5)

    # Only a treebank has CoNLL-U lines of their real length.
    treebank = corpus("en_ewt", "test")
    tokens = sum(map(len, treebank))
    copies = round(STREAM_TOKENS / tokens)
    (folder / "conllu").write_bytes(b"".join(chunk.data for chunk in treebank.chunks()) * copies)
    ours = streaming(folder / "conllu", "conllu", tokens=tokens * copies)
    compare("`tagger tag`, conllu", ours, "rustling HMM", peer, 1, 5)

    plain = streaming(folder / "vertical", "vertical")
    confident = streaming(folder / "vertical", "vertical", "--confidence")
    compare("`tagger tag --confidence`", confident, "our `tagger tag`", plain, 1 / 3, 3)
    (folder / "one").write_text("I can't book Dr. Lee's flight.\n")
    compare(
        "`tagger tag`, one sentence",
        lambda: command_seconds(*TAGGER, "tag", folder / "one"),
        "`import numpy`",
        lambda: command_seconds(sys.executable, "-c", "import numpy"),
        1 / 3,
        21,
    )
    formats = "text", "tokens", "vertical", "conllu"
    peak = max(peak_megabytes(*TAGGER, "tag", folder / name, "--from", name) for name in formats)
    print(f"\nPeak memory of `tagger tag` on these streams: {peak:.0f} MB (target: under 150)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["library", "commands"])
    only = parser.parse_args().only
    settle()
    rustling, unseen = rustling_hmm(list(corpus("en_ewt", "train"))), unseen_sentences()
    gc.freeze()
    print_row("job", "ours", "against", "theirs", "our speed", "target", header=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in {"library": library_rows, "commands": command_rows}.items():
            if only in (None, name):
                rows(Path(folder), rustling, unseen)


if __name__ == "__main__":
    main()
