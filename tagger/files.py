"""Write a file whole or not at all, and every byte to an open stream."""

import errno
import io
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from importlib import import_module
from select import select
from typing import Any, BinaryIO, cast

from tagger.errors import TaggerError

StrPath = str | os.PathLike[str]

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
# Plain text under one of these names would fail whoever opened it next.
_OTHER_ARCHIVES = {".7z", ".br", ".lz4", ".lzma", ".rar", ".tar", ".tgz", ".zip", ".zst"}
_DESCRIPTOR = r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d+)"
# What a terminal obeys: control characters but tabs and line ends, and overrides of direction.
_CONTROLS = (
    rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)|\xc2[\x80-\x9f]"
    rb"|\xe2\x80[\xaa-\xae]|\xe2\x81[\xa6-\xa9]"
)


def is_folder(path: StrPath) -> bool:
    """Whether the path is a folder, or names a new one by ending in a slash."""
    return os.path.isdir(path) or os.fspath(path).endswith(("/", os.sep))


def without_compression(path: StrPath) -> str:
    """The name of what a file holds: `a.conllu` for `a.conllu.gz`."""
    return os.path.splitext(path)[0] if _extension(path) in _COMPRESSIONS else os.fspath(path)


def _extension(path: StrPath) -> str:
    return os.path.splitext(path)[1].lower()


def refuse_overwrite(outputs: Iterable[StrPath], inputs: Iterable[StrPath | None]) -> None:
    """Refuse to write over a file that is read. None is standard input, which may be a file."""
    existing = {_identity(path): path for path in outputs if os.path.isfile(path)}
    for path in inputs if existing else ():
        if os.path.exists(path or 0) and (output := existing.get(_identity(path or 0))):
            raise TaggerError(f"{output}: is also an input, and would be lost; choose another name")


def _identity(path: StrPath | int) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


def check_writable(path: StrPath, *, compressible: bool = True) -> None:
    """Refuse a name that promises another kind of file, or a file that is not to be replaced."""
    extension = _extension(path)
    if extension in _OTHER_ARCHIVES or (extension in _COMPRESSIONS and not compressible):
        advice = "use .gz, .bz2 or .xz" if compressible else "a model is saved uncompressed"
        raise TaggerError(f"{path}: cannot write a {extension} file; {advice}")
    with writing(path), suppress(FileNotFoundError):
        mode = os.stat(path).st_mode
        if stat.S_ISDIR(mode):
            raise TaggerError(f"{path}: cannot write: it is a folder; name a file")
        # The superuser has access to everything, so the permissions count too.
        if stat.S_ISREG(mode) and not (mode & 0o222 and os.access(path, os.W_OK)):
            raise TaggerError(
                f"{path}: cannot write: it is read-only; choose another name, or remove it first"
            )
        if sys.platform == "win32" and stat.S_ISREG(mode):
            # Windows renames no file that a program holds open, as Excel does.
            os.replace(path, path)


@contextmanager
def atomic_write(
    path: StrPath, *, make_folders: bool = False, compressible: bool = True
) -> Iterator[BinaryIO]:
    """Open a draft that replaces `path` only if the block ends without an error.

    The extension chooses the compression. A pipe, a device or a name for an open descriptor,
    such as /dev/stdout, is written to and never replaced.
    """
    check_writable(path, compressible=compressible)
    with writing(path):
        if make_folders:
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with _open(path) as file, _compressed(whole_writer(file), path) as stream:
            yield stream


@contextmanager
def writing(path: StrPath) -> Iterator[None]:
    """Report the block's system errors as a failure to write `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        advice = ""
        if sys.platform == "win32" and isinstance(error, PermissionError) and os.path.isfile(path):
            advice = "; if it is open in another program, close it there"
        raise TaggerError(f"{path}: cannot write: {error.strerror or error}{advice}") from error


def replace_file(draft: str, target: str) -> None:
    """Move a finished draft into place, with the owner and permissions of the file it replaces."""
    _inherit(draft, target)
    os.replace(draft, target)


def _inherit(draft: str, target: str) -> None:
    if not os.path.exists(target):
        return
    old = os.stat(target)
    # Only the superuser may give a file away, and some file systems keep none of this.
    for owner, group in [(-1, old.st_gid), (old.st_uid, -1)] if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(draft, owner, group)
    with suppress(PermissionError):
        shutil.copystat(target, draft)
    os.utime(draft)


def _open(path: StrPath) -> AbstractContextManager[BinaryIO]:
    descriptor = _descriptor_behind(os.fspath(path))
    if descriptor and descriptor["process"] in (None, str(os.getpid())):
        return open(int(descriptor["number"]), "wb", buffering=0, closefd=False)
    if descriptor or (os.path.exists(path) and not os.path.isfile(path)):
        return open(path, "ab", buffering=0)
    return _draft_of(os.path.realpath(path))


def _descriptor_behind(path: str) -> re.Match[str] | None:
    """Follow links one by one, since the last leads on to whatever the descriptor has open."""
    folder, name = os.path.split(path)
    path = os.path.join(os.path.realpath(folder), name)
    found = re.fullmatch(_DESCRIPTOR, path)
    if found or not os.path.islink(path):
        return found
    return _descriptor_behind(os.path.join(os.path.dirname(path), os.readlink(path)))


@contextmanager
def _draft_of(target: str) -> Iterator[BinaryIO]:
    folder, name = os.path.split(target)
    # A name may have 255 bytes, and a character takes up to four.
    draft = os.path.join(folder, f".{name[:32]}.{os.urandom(4).hex()}.part")
    try:
        with open(draft, "xb", buffering=0) as file:
            # The new text of a private file is private from its first byte.
            _inherit(draft, target)
            yield file
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _compressed(stream: BinaryIO, path: StrPath) -> AbstractContextManager[Any]:
    if (name := _COMPRESSIONS.get(_extension(path))) is None:
        return nullcontext(stream)
    module = import_module(name)
    if name == "gzip":
        # With no name and no time in its header, the same text gives the same bytes.
        return module.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0)
    return module.open(stream, "wb")


def printable(text: str) -> str:
    """Spell out all that is unprintable but line ends, for text that is only to be read."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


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
