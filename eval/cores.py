"""What `tagger tag` gains by choosing its own number of threads, from one sentence up.

Run it on an idle machine: python eval/cores.py [MOST_WORDS]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tasks import print_row
from timing import TAGGER, first_words, unseen_sentences, write_as

from tagger.parallel import allowed_cores

SIZES = 10, 100_000, 500_000, 5_000_000
ROUNDS = 2


def timed(text: Path, piped: bool, *options: str) -> tuple[float, int]:
    """The seconds of a whole process, and a hash of its output."""
    command = [*TAGGER, "tag", "-" if piped else str(text), "--from", "text", *options]
    given, output = text.read_bytes() if piped else b"", text.with_name("tagged")
    with output.open("wb") as stream:
        start = time.perf_counter()
        subprocess.run(command, input=given, stdout=stream, check=True)
        return time.perf_counter() - start, hash(output.read_bytes())


def main(most_words: int = SIZES[-1]) -> None:
    sentences, cores = unseen_sentences(), allowed_cores()
    print_row(
        "words", "from", "--jobs 1, s", f"{cores} cores allowed, s", "ratio", "same", header=True
    )
    with tempfile.TemporaryDirectory() as folder:
        for size in (size for size in SIZES if size <= most_words):
            text = write_as("text", first_words(sentences, size), Path(folder, "text"))
            for source in "file", "pipe":
                (one, expected), (chosen, found) = (
                    min(timed(text, source == "pipe", *options) for _ in range(ROUNDS))
                    for options in (["--jobs", "1"], [])
                )
                figures = (f"{figure:.2f}" for figure in (one, chosen, one / chosen))
                print_row(f"{size:,}", source, *figures, "yes" if found == expected else "NO")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
