"""Write every byte to an open stream, or fail."""

import errno
import io
import re
import sys
from select import select
from typing import Any, BinaryIO, cast

# What a terminal obeys: control characters but tabs and line ends, and overrides of direction.
_CONTROLS = (
    rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)|\xc2[\x80-\x9f]"
    rb"|\xe2\x80[\xaa-\xae]|\xe2\x81[\xa6-\xa9]"
)


def escape_controls(text: bytes) -> bytes:
    """Spell out the characters of UTF-8 text that could steer a terminal."""
    return re.sub(_CONTROLS, lambda found: found[0].decode().encode("unicode_escape"), text)


def whole_writer(stream: BinaryIO, *, escape_for_terminal: bool = True) -> BinaryIO:
    """A stream whose `write` takes all that it is given. Closing it leaves `stream` open."""
    if not isinstance(stream, io.IOBase):
        return stream
    return cast(BinaryIO, _WholeWriter(stream, escape_for_terminal and stream.isatty()))


class _WholeWriter(io.BufferedIOBase):
    def __init__(self, stream: Any, escaped: bool) -> None:
        self._stream, self._escaped = stream, escaped

    def write(self, data: Any) -> int:
        try:
            self._write(escape_controls(data) if self._escaped else data)
        except OSError as error:
            # That is how Windows reports a pipe whose reader has left.
            if sys.platform == "win32" and error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, "Broken pipe") from error
            raise
        return memoryview(data).nbytes

    def _write(self, data: Any) -> None:
        if not isinstance(self._stream, io.RawIOBase):
            self._stream.write(data)
            self._stream.flush()
            return
        # An unbuffered stream may take only a part, or if it does not block, nothing yet.
        rest = memoryview(data).cast("B")
        while rest:
            if (written := self._stream.write(rest)) is None:
                select([], [self._stream], [])
            rest = rest[written:]

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream.fileno()

    def isatty(self) -> bool:
        return self._stream.isatty()
