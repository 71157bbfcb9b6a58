"""Clocks for calls and for whole commands, and text that nobody tuned to."""

import compileall
import gc
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from tasks import NLTK_CORPORA

import tagger
from tagger import Tagger, read_corpus
from tagger.corpus.sentences import Sentence, sentences_of

TAGGER = [sys.executable, "-m", "tagger"]


def settle() -> None:
    """Cache our bytecode, as installing does, and keep us, our commands and peers to one core."""
    compileall.compile_dir(tagger.__path__[0], quiet=1)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def seconds(call: Callable[..., object], *arguments: object) -> float:
    """Time a call, with the collection of young objects that it leaves due."""
    gc.collect()
    start = time.perf_counter()
    result = call(*arguments)
    gc.collect(0)
    elapsed = time.perf_counter() - start
    del result
    return elapsed


def command_seconds(*command: object) -> float:
    """Time a whole process, throwing its output away."""
    start = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    if done.returncode:
        sys.exit(done.stderr.decode())
    return time.perf_counter() - start


def peak_megabytes(*command: object) -> float:
    """A small parent runs the command, since a child's peak starts from its parent's size."""
    script = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", script, *map(str, command)]))
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def unseen_sentences() -> list[Sentence]:
    """The 1.4 million words of webtext, state_union and MASC, shuffled, without their tags."""
    tokenizer = Tagger.load().tokenizer
    raw = [NLTK_CORPORA / "webtext.zip", NLTK_CORPORA / "state_union.zip"]
    batches = read_corpus(*raw, format="text", encoding="latin-1").batches(tokenizer)
    sentences = [sentence for batch in batches for sentence in sentences_of(batch)]
    sentences += read_corpus(NLTK_CORPORA / "masc_tagged.zip")
    sentences = [
        s for s in sentences if all(word.isprintable() and " " not in word for word, _ in s)
    ]
    random.Random(0).shuffle(sentences)
    return sentences


def first_words(sentences: list[Sentence], count: int) -> list[Sentence]:
    """Whole sentences up to `count` words, starting again from the first if they run out."""
    chosen: list[Sentence] = []
    while count > 0:
        chosen.append(sentences[len(chosen) % len(sentences)])
        count -= len(chosen[-1])
    return chosen


def write_as(format: str, sentences: list[Sentence], path: Path) -> Path:
    """Write untagged `text`, `lines`, `tokens` or `vertical`."""
    with path.open("w", encoding="utf-8") as stream:
        for sentence in sentences:
            words = [word for word, _ in sentence]
            if format in ("text", "lines"):
                joined = sentence.joined or [not word[0].isalnum() for word in [*words[1:], "x"]]
                spaced = (w if j else f"{w} " for w, j in zip(words, joined, strict=True))
                stream.write("".join(spaced).rstrip() + (" " if format == "text" else "\n"))
            else:
                stream.write(" ".join(words) if format == "tokens" else "\n".join(words) + "\n")
                stream.write("\n")
    return path


def new_words(sentences: list[Sentence]) -> list[list[tuple[str, None]]]:
    """The same sentences, in nonsense words that hardly ever repeat."""
    return [
        [(f"{word[::-1]}{i % 997}{word[-2:]}", None) for word, _ in sentence]
        for i, sentence in enumerate(sentences)
    ]
