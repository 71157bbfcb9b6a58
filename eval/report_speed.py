"""Time the evaluation of a million tokens, page included, beside tagging them with confidences."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tasks import corpus, print_row

from tagger import Tagger, evaluate, read_corpus
from tagger.decoding.tagging import Request

COPIES = 40


def seconds(job: Callable[[], object]) -> float:
    """The least processor time of three runs, that of child processes included."""

    def clock() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    times = []
    for _ in range(3):
        start = clock()
        job()
        times.append(clock() - start)
    return min(times)


def command(*arguments: object) -> Callable[[], object]:
    line = [sys.executable, "-m", "tagger", *map(str, arguments)]
    return lambda: subprocess.run(line, stdout=subprocess.DEVNULL, check=True)


def main(folder: Path) -> None:
    path, english = folder / "gold.vrt", Tagger.load()
    sentences = ("".join(f"{w}\t{tag}\n" for w, tag in each) for each in corpus("en_ewt", "test"))
    path.write_text("".join(f"{lines}\n" for lines in sentences) * COPIES, encoding="utf-8")
    gold, request = read_corpus(path), Request(confidence=True)
    jobs = {
        "library": (
            lambda: [english.tag_batch(batch, request) for batch in gold.batches()],
            lambda: evaluate(english, gold).to_html(),
        ),
        "whole process": (
            command("tag", path, "--confidence"),
            command("eval", path, "--html", folder / "page.html"),
        ),
    }
    print_row("", "tagging, s", "evaluating, s", "ratio", header=True)
    for name, pair in jobs.items():
        tagging, evaluating = map(seconds, pair)
        print_row(name, f"{tagging:.2f}", f"{evaluating:.2f}", f"{evaluating / tagging:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
