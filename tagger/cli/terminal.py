"""Text and progress bars for a person at a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Thread
from typing import TYPE_CHECKING, Any

from tagger.files import printable

if TYPE_CHECKING:
    from rich.progress import Progress

    from tagger.formats.reader import Corpus
    from tagger.training.unsupervised.baum_welch import Round

# Work that ends sooner than this shows no bar, and does not pay for importing one.
QUIET_SECONDS = 0.4


def show(text: str) -> None:
    print(printable(text))


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def tell_round(latest: "Round") -> None:
    accuracy = "" if latest.accuracy is None else f", dev accuracy {latest.accuracy:.2%}"
    tell(f"round {latest.number}: log likelihood {latest.log_likelihood:.4f} a token{accuracy}")


@contextmanager
def reading(corpus: "Corpus", activity: str, *, shown: bool = True) -> Iterator[None]:
    """Show how much of the corpus has been read, and afterwards what the reader noticed."""

    def share() -> float | None:
        total = corpus.total_bytes
        return corpus.bytes_read / total if total and corpus.bytes_read < total else None

    with progress(activity, share, shown=shown):
        yield
    for note in corpus.notes:
        tell(note)


@contextmanager
def progress(
    activity: str, share: Callable[[], float | None], *, shown: bool = True
) -> Iterator[None]:
    """Draw a bar on a terminal while the block runs. `share` says how far it is, if it knows."""
    if not (shown and sys.stderr.isatty()):
        yield
        return
    finished = Event()
    painter = Thread(target=_paint, args=(activity, share, finished), daemon=True)
    painter.start()
    try:
        yield
    finally:
        finished.set()
        painter.join()


def _paint(activity: str, share: Callable[[], float | None], finished: Event) -> None:
    if finished.wait(QUIET_SECONDS):
        return
    with _bars(transient=True) as bars:
        task = bars.add_task(activity, total=None)
        while not finished.wait(0.1):
            done = share()
            bars.tasks[0].total = None if done is None else 1
            bars.update(task, completed=done or 0)


@contextmanager
def stages() -> Iterator[Callable[[tuple[str, int, int]], None]]:
    """A listener for (stage, done, total). A stage gets a bar, or in a log a line every 5%."""
    on_screen = sys.stderr.isatty()

    def listen(report: tuple[str, int, int]) -> None:
        stage, done, total = report
        if new := not bars.tasks or bars.tasks[-1].description != stage:
            bars.add_task(stage, total=None, completed=done)
        task = bars.tasks[-1]
        before = task.percentage
        bars.update(task.id, total=total or None, completed=done)
        if not on_screen and (new or task.percentage // 5 > before // 5):
            left = f", {timedelta(seconds=task.time_remaining)} left" if task.time_remaining else ""
            tell(f"{stage}: {task.percentage:.0f}%{left}" if total else stage)

    with _bars(disable=not on_screen, speed_estimate_period=600) as bars:
        yield listen


def _bars(**details: Any) -> "Progress":
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = *Progress.get_default_columns(), TimeElapsedColumn()
    return Progress(*columns, console=Console(stderr=True), redirect_stdout=False, **details)
