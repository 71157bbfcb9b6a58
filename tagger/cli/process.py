"""The process around a command: its standard streams, and the signals that end it."""

import io
import os
import signal
import sys
from collections.abc import Callable
from time import monotonic
from typing import Any, TextIO

from tagger.files import whole_writer

STOPPING_SIGNALS = "INT", "TERM", "HUP", "QUIT", "ALRM", "USR1", "USR2", "XCPU", "BREAK"
# Signals often come in pairs. For this long after the first, others let the cleaning up finish.
GRACE_SECONDS = 5


class Signalled(KeyboardInterrupt):
    """Unwinds the command as Ctrl-C does, so that it removes its drafts and frees its workers."""


def prepare_streams() -> None:
    # A daemon may start us with a stream closed, which Python shows as None.
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    sys.stdout = _unbuffered(sys.stdout, "utf-8")
    sys.stderr = _unbuffered(sys.stderr, None)


def _unbuffered(stream: TextIO | None, encoding: str | None) -> TextIO:
    """Nothing waits in a buffer, so a write that fails does so at once, and not at exit."""
    if stream is None:
        return open(os.devnull, "w")
    raw: Any = getattr(stream.buffer, "raw", stream.buffer)
    whole: Any = whole_writer(raw, escape_for_terminal=False)
    encoding = encoding or stream.encoding
    return io.TextIOWrapper(whole, encoding, "backslashreplace", write_through=True)


def run_until_signalled(command: Callable[[], int]) -> int:
    """The command's exit status. After a signal it cleans up, and then dies of that signal."""
    first: float | None = None

    def stop(number: int, frame: object) -> None:
        nonlocal first
        if first is None:
            first = monotonic()
            raise Signalled(number)
        if monotonic() - first > GRACE_SECONDS:
            _die_of(number)

    try:
        for name in STOPPING_SIGNALS:
            number = getattr(signal, f"SIG{name}", None)
            # A signal that the caller ignores, as under nohup, stays ignored.
            if number and signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, stop)
        status = command()
        first = monotonic()
        return status
    except Signalled as signalled:
        [number] = signalled.args
    if number != signal.SIGINT:
        _die_of(number)
    return 128 + number


def _die_of(number: int) -> None:
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
