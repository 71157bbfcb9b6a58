"""Where bytes come from: files, folders, zips, NLTK's corpora and standard input."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from tagger.errors import CorpusError
from tagger.files import StrPath

BLOCK_BYTES = 512 * 1024
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ": "lzma", b"BZh": "bz2"}
_NOT_CORPUS = (
    r"(?i)(^|/)((readme|licen[cs]e|copying|copyright|changelog|citation|contributing|notice)"
    r"(\.[^/]*)?|contents|cats\.txt|categories\.txt|stats\.xml|olac\.xml|thumbs\.db|desktop\.ini"
    r"|[^/]*(\.(md|log|pdf|bib|py|sh|zip|tagger|bak)|~))$"
)
_HIDDEN = r"(^|/)(\.[^./]|__MACOSX/)"


@dataclass(frozen=True)
class Source:
    """One file of a corpus. It holds nothing open, so it can be sent to another process."""

    # What messages call it.
    name: str
    # None for standard input.
    path: str | None = None
    # The file's name inside the zip at `path`.
    member: str | None = None
    # None for a pipe, which can be read only once.
    size: int | None = None
    # The format, where the source itself fixes it.
    format: str | None = None

    @property
    def once(self) -> bool:
        """Whether reading uses the source up."""
        return self.path is None or self.size is None

    def blocks(self, open_zip: Callable[[str], Any]) -> Iterator[tuple[bytes, int]]:
        """Yield the content as it arrives, with how much of `size` has been read."""
        try:
            with ExitStack() as stack:
                raw: Any
                if self.path is None:
                    raw = sys.stdin.buffer
                elif self.member is None:
                    raw = stack.enter_context(open(self.path, "rb"))
                else:
                    raw = stack.enter_context(open_zip(self.path).open(self.member))
                stream = raw
                magic = raw.peek(8) if hasattr(raw, "peek") else b""
                for prefix, module in _COMPRESSIONS.items():
                    if magic.startswith(prefix):
                        stream = stack.enter_context(import_module(module).open(raw))
                # On a pipe, `read` would wait for a whole block.
                seekable = raw.seekable()
                read = stream.read if seekable else stream.read1
                position = 0
                while block := read(BLOCK_BYTES):
                    position = raw.tell() if seekable else position + len(block)
                    yield block, position
        except Exception as error:  # Each decompressor has error classes of its own.
            raise _unreadable(self.name, error) from error


def find_sources(path: StrPath, split: str | None, notes: list[str]) -> list[Source]:
    """The files that a path stands for. Any choice among them is added to `notes`."""
    name = os.fspath(path)
    if name == "-":
        return [Source("<stdin>")]
    if name.startswith("nltk:"):
        from tagger.corpus.nltk_source import find_nltk_sources

        return find_nltk_sources(name.removeprefix("nltk:"))
    try:
        if os.path.isdir(name):
            files = _folder_files(name)
        elif name.lower().endswith(".zip"):
            files = _zip_files(name)
        else:
            return [file_source(name)]
    except CorpusError:
        raise
    except Exception as error:
        raise _unreadable(getattr(error, "filename", None) or name, error) from error
    return [files[file] for file in _choose_files(name, sorted(files), split, notes)]


def file_source(name: str) -> Source:
    """The source for one file on disk."""
    try:
        size = os.stat(name).st_size
    except (OSError, ValueError) as error:
        raise _unreadable(name, error) from error
    return Source(name, os.path.abspath(name), size=size if os.path.isfile(name) else None)


def _unreadable(name: str, error: Exception) -> CorpusError:
    if isinstance(error, OSError) and error.strerror:
        return CorpusError(f"{name}: cannot read: {error.strerror}")
    return CorpusError(f"{name}: cannot read: {error}; the file may be damaged or incomplete")


def _folder_files(folder: str) -> dict[str, Source]:
    files = {}
    pending = [("", folder, {os.path.realpath(folder)})]
    while pending:
        prefix, path, ancestors = pending.pop()
        for name in os.listdir(path):
            child = os.path.join(path, name)
            if re.search(_HIDDEN, name + "/"):
                continue
            if not os.path.isdir(child):
                files[prefix + name] = file_source(child)
            elif (real := os.path.realpath(child)) not in ancestors:
                pending.append((f"{prefix}{name}/", child, ancestors | {real}))
    return files


def _zip_files(archive: str) -> dict[str, Source]:
    from zipfile import ZipFile

    path = os.path.abspath(archive)
    with ZipFile(archive) as opened:
        return {
            info.filename: Source(f"{archive}/{info.filename}", path, info.filename, info.file_size)
            for info in opened.infolist()
            if not info.is_dir() and not re.search(_HIDDEN, info.filename)
        }


def _choose_files(place: str, files: list[str], split: str | None, notes: list[str]) -> list[str]:
    # A treebank's folder also holds its raw text, its statistics and its drafts.
    treebank = _matching(r"-ud-(train|dev|test)[^/]*\.conllu(\.\w+)?$", files)
    unwanted = set(_matching(_NOT_CORPUS, files))
    chosen = (
        treebank
        or _matching(r"(?i)\.conllu(\.gz|\.xz|\.bz2)?$", files)
        or [file for file in files if file not in unwanted]
    )
    if not chosen:
        raise CorpusError(f"{place}: holds no corpus files")
    if skipped := sorted(set(files) - set(chosen)):
        notes.append(f"{place}: skipped as not part of the corpus: {abridge(skipped)}")
    split_file = r"(^|[-_./])({})([-_.][^/]*)?$".format
    if split and _matching(split_file("train|dev|test"), chosen) == chosen:
        available, chosen = chosen, _matching(split_file(re.escape(split)), chosen)
        if not chosen:
            raise CorpusError(f"{place}: has no {split} file; name one of {abridge(available)}")
        notes.append(f"{place}: reading only the {split} files: {abridge(chosen)}")
    return chosen


def _matching(pattern: str, files: list[str]) -> list[str]:
    return list(filter(re.compile(pattern).search, files))


def abridge(names: list[str], shown: int = 8) -> str:
    """List the first few names, and count the rest."""
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest
