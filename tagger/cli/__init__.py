"""The command line as a process: its standard streams, and the signals that end it.

Each command is a module here, with a function of its own name and `EXAMPLES`.
"""

import gc
import io
import os
import signal
import sys
from time import monotonic
from typing import Any, TextIO

from tagger.files import whole_writer

STOPPING_SIGNALS = "INT", "TERM", "HUP", "QUIT", "ALRM", "USR1", "USR2", "XCPU", "BREAK"
# Signals often come in pairs. For this long after the first, others let the cleaning up finish.
GRACE_SECONDS = 5


def main() -> None:
    # Start-up makes many objects and no garbage, and its time matters in a pipeline. So the
    # collector's first pass comes later than usual, and the one at exit skips them.
    gc.set_threshold(200_000)
    # A daemon may start us with a stream closed, which Python shows as None.
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    sys.stdout, sys.stderr = _unbuffered(sys.stdout), _unbuffered(sys.stderr)
    status = _run_until_signalled()
    gc.freeze()
    sys.exit(status)


def _unbuffered(stream: TextIO | None) -> TextIO:
    """Nothing waits in a buffer, so a write that fails does so at once, and not at exit."""
    if stream is None:
        return open(os.devnull, "w", encoding="utf-8")
    raw: Any = getattr(stream.buffer, "raw", stream.buffer)
    whole: Any = whole_writer(raw, escape_for_terminal=False)
    return io.TextIOWrapper(whole, "utf-8", "backslashreplace", "\n", write_through=True)


def _run_until_signalled() -> int:
    """The exit status. A signal unwinds the command as Ctrl-C does, and then ends the process."""
    received: int = signal.SIGINT
    ending_since: float | None = None

    def stop(number: int, frame: object) -> None:
        nonlocal received, ending_since
        if ending_since is None:
            received, ending_since = number, monotonic()
            raise KeyboardInterrupt
        if monotonic() - ending_since > GRACE_SECONDS:
            _die_of(number)

    try:
        for name in STOPPING_SIGNALS:
            number = getattr(signal, f"SIG{name}", None)
            # A signal that the caller ignores, as under nohup, stays ignored.
            if number and signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, stop)
        from tagger.cli.app import run

        status = run()
        ending_since = ending_since or monotonic()
    except KeyboardInterrupt:
        status = 130
    if received != signal.SIGINT:
        _die_of(received)
    return status


def _die_of(number: int) -> None:
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
