"""How `tagger tag` scales: its speed with `--jobs 2`, and its memory on an endless stream.

Run it on an idle Linux machine: python eval/scaling.py [speed] [memory]
"""

import filecmp
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tasks import corpus, print_row

from tagger import Tagger

TAG = [sys.executable, "-m", "tagger", "tag"]
SPEED_TOKENS = 20_000_000
MEMORY_TOKENS = 100_000_000
ROUNDS = 4
# The task, whose model tags its own treebank, and the format. Turkish is often not ASCII.
SPEED_CASES = [
    *(("en_ewt", format) for format in ("tokens", "vertical", "conllu", "text")),
    ("tr_imst", "vertical"),
]


def write_input(model: Tagger, task: str, format: str, path: Path) -> None:
    """Repeat the task's dev split, written in the format, until the file is large."""
    sample = corpus(task, "dev")
    model.tag_files(sample, path, to=format)
    data = path.read_bytes()
    with path.open("wb") as stream:
        for _ in range(SPEED_TOKENS // sum(map(len, sample))):
            stream.write(data)
    os.sync()


def seconds(arguments: list[str], output: Path) -> float:
    # Overwriting a file would set the kernel to flush it, on one of the cores being measured.
    output.unlink(missing_ok=True)
    with output.open("wb") as stream:
        start = time.perf_counter()
        subprocess.run([*TAG, *arguments], stdout=stream, check=True)
        return time.perf_counter() - start


def speed(folder: Path) -> None:
    print_row("20 M tokens", "1 job, s", "2 jobs, s", "ratio", "same bytes", header=True)
    source, model_path = folder / "input", folder / "model"
    outputs = {jobs: folder / f"output{jobs}" for jobs in (1, 2)}
    for task, format in SPEED_CASES:
        model = Tagger.train(corpus(task, "train"))
        model.save(model_path)
        write_input(model, task, format, source)
        arguments = [str(source), f"--model={model_path}", f"--from={format}"]
        rounds = [
            [seconds([*arguments, f"--jobs={jobs}"], output) for jobs, output in outputs.items()]
            for _ in range(ROUNDS)
        ]
        one, two = map(min, zip(*rounds, strict=True))
        same = "yes" if filecmp.cmp(outputs[1], outputs[2], shallow=False) else "NO"
        print_row(f"{task} {format}", f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}", same)


def endless_news() -> Iterator[bytes]:
    """Lines of ten tokens, of which two have never occurred before, and one of those not ASCII."""
    generator = random.Random(0)
    line = b"The %s was seen near a %s\xc3\xa9 last night .\n"
    letters = bytes.maketrans(b"0123456789", b"ghiklmnors")
    for _ in range(MEMORY_TOKENS // 100_000):
        words = generator.randbytes(7 * 20_000).hex(" ", 7).encode().translate(letters).split()
        yield line * 10_000 % tuple(words)


def peak_megabytes(process: int) -> float:
    """Unlike `getrusage`, this leaves out what the parent held when it forked."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def memory() -> None:
    print_row("100 M tokens", "peak after 10 M, MB", "peak at the end, MB", header=True)
    for options in ("--from tokens --jobs 1", "--from tokens --jobs 2", "--from text --jobs 2"):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
        with subprocess.Popen([*TAG, *options.split()], **pipes) as process:
            peaks = []
            for block in endless_news():
                process.stdin.write(block)
                peaks.append(peak_megabytes(process.pid))
        assert process.returncode == 0
        print_row(options, f"{peaks[len(peaks) // 10]:.0f}", f"{peaks[-1]:.0f}")


if __name__ == "__main__":
    parts = sys.argv[1:] or ["speed", "memory"]
    if "speed" in parts:
        with tempfile.TemporaryDirectory() as scratch:
            speed(Path(scratch))
    if "memory" in parts:
        memory()
