"""The stages of a long run, each with how far it has come and the time that is left."""

import sys
import time
from collections import deque
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from tagger.training.distill.progress import Progress

# Seconds between lines: on a terminal, where each replaces the last, and in a log.
ON_SCREEN, IN_LOG = 0.2, 30
# The time left goes by this many of the latest reports.
REMEMBERED = 500


class StageDisplay:
    """Call it with each `Progress`."""

    def __init__(self) -> None:
        self._on_screen = sys.stderr.isatty()
        self._stage, self._shown = "", 0.0
        self._reports: deque[tuple[float, int]] = deque(maxlen=REMEMBERED)

    def __call__(self, progress: "Progress") -> None:
        stage, done, total = progress
        now = time.monotonic()
        new = stage != self._stage
        if new:
            self._end_line()
            self._stage = stage
            self._reports.clear()
        self._reports.append((now, done))
        # A log gets its first estimate as soon as there is one.
        first_estimate = len(self._reports) == 3
        pause = ON_SCREEN if self._on_screen else IN_LOG
        if new or first_estimate or done == total or now - self._shown >= pause:
            self._shown = now
            line = stage + (f": {done / total:.0%}{self._time_left(total)}" if total else "")
            sys.stderr.write(f"\r{line:<79}" if self._on_screen else f"{line}\n")
            sys.stderr.flush()

    def _time_left(self, total: int) -> str:
        (start, first), (now, done) = self._reports[0], self._reports[-1]
        if not first < done < total:
            return ""
        seconds = (total - done) * (now - start) / (done - first)
        return f", {seconds:.0f} s left" if seconds < 100 else f", {seconds / 60:.0f} min left"

    def _end_line(self) -> None:
        if self._on_screen and self._stage:
            sys.stderr.write("\n")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end_line()
