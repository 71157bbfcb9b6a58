"""Write a file whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tagger.errors import TaggerError

StrPath = str | os.PathLike[str]


def is_folder(path: StrPath) -> bool:
    """Whether the path is a folder, or names a new one by ending in a slash."""
    return os.path.isdir(path) or os.fspath(path).endswith(("/", os.sep))


def refuse_overwrite(outputs: Iterable[StrPath], inputs: Iterable[StrPath | None]) -> None:
    """Refuse to write over a file that is read. None is standard input, which may be a file."""
    existing = {_identity(path): path for path in outputs if os.path.isfile(path)}
    for path in inputs if existing else ():
        if os.path.exists(path or 0) and (output := existing.get(_identity(path or 0))):
            raise TaggerError(f"{output}: is also an input, and would be lost; choose another name")


def _identity(path: StrPath | int) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


@contextmanager
def atomic_write(path: StrPath, *, make_folders: bool = False) -> Iterator[BinaryIO]:
    """Open a draft that replaces `path` only if the block ends without an error."""
    with writing(path):
        if make_folders:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe, such as /dev/null, must not be replaced by a file.
            with open(path, "wb") as stream:
                yield stream
        else:
            with _draft_of(Path(path).resolve()) as stream:
                yield stream


@contextmanager
def writing(path: StrPath) -> Iterator[None]:
    """Report the block's system errors as a failure to write `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TaggerError(f"{path}: cannot write: {error.strerror or error}") from error


@contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        with open(draft, "xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
