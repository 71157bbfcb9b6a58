"""Where bytes come from: files, folders, zips, NLTK and standard input; and their decoding."""

import codecs
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import islice
from typing import Any

from tagger.corpus.batch import count_lines
from tagger.errors import CorpusError
from tagger.files import StrPath

# Bytes as they arrive, each block with how far into its source it reaches.
Blocks = Iterator[tuple[bytes, int]]

BLOCK_BYTES = 512 * 1024
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ": "lzma", b"BZh": "bz2"}
_HIDDEN = r"(^|/)(\.[^./]|__MACOSX/|~\$)"
_ABOUT_CORPUS = (
    r"(?i)(^|/)((readme|licen[cs]e|copying|copyright|changelog|citation|contributing|notice)"
    r"(\.[^/]*)?|contents|cats\.txt|categories\.txt|stats\.xml|olac\.xml|thumbs\.db|desktop\.ini"
    r"|[^/]*(\.(log|pdf|bib|py|sh|zip|tagger|bak)|~))$"
)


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
    # What it is called as a document.
    title: str = ""
    # The sheet, in a workbook.
    sheet: str | None = None

    @property
    def once(self) -> bool:
        """Whether reading uses the source up."""
        return self.path is None or self.size is None

    def blocks(self, open_zip: Callable[[str], Any]) -> Blocks:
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
            raise unreadable(self.name, error) from error


class NltkSource(Source):
    """A corpus of NLTK's, named by `path`: as JSON Lines, or if it is raw, its file `member`."""

    @property
    def once(self) -> bool:
        return False

    def blocks(self, open_zip: Callable[[str], Any]) -> Blocks:
        reader = _nltk_reader(str(self.path))
        try:
            if self.format == "text":
                yield reader.raw(self.member).encode(), 0
                return
            sentences = iter(_tagged_sentences(reader)())
            while group := list(islice(sentences, 2_000)):
                yield "".join(map(_json_line, group)).encode(), 0
        except Exception as error:  # NLTK's readers have no error class of their own.
            raise CorpusError(f"{self.name}: NLTK cannot read it: {error}") from error


def find_sources(path: StrPath, split: str | None, notes: list[str]) -> list[Source]:
    """The files that a path stands for. Any choice among them is added to `notes`."""
    name = os.fspath(path)
    if name == "-":
        return [Source("<stdin>")]
    if name.startswith("nltk:"):
        return _nltk_sources(name.removeprefix("nltk:"))
    if (sheet := re.fullmatch(r"(?i)(.*\.xlsx)#(.+)", name)) and not os.path.exists(name):
        return [replace(file_source(sheet[1]), name=name, sheet=sheet[2])]
    if (files := _files_within(name)) is None:
        return [file_source(name)]
    return [files[file] for file in _choose_files(name, sorted(files), split, notes)]


def _choose_files(place: str, files: list[str], split: str | None, notes: list[str]) -> list[str]:
    unwanted = set(_matching(_ABOUT_CORPUS, files))
    wanted = [file for file in files if file not in unwanted]
    chosen = (
        # A treebank's folder also holds its raw text, its statistics and its drafts.
        _matching(r"-ud-(train|dev|test)[^/]*\.conllu(\.\w+)?$", files)
        or _matching(r"(?i)\.conllu(\.gz|\.xz|\.bz2)?$", files)
        # Markdown describes the other files, if there are any.
        or [file for file in wanted if not file.lower().endswith(".md")]
        or wanted
    )
    if not chosen:
        way_out = f", only {abridge(files)}; to read one of those, name it" if files else ""
        raise CorpusError(f"{place}: holds no corpus files{way_out}")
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


def _files_within(name: str) -> dict[str, Source] | None:
    """The files of a folder or a zip, by their paths inside it. None for anything else."""
    try:
        if os.path.isdir(name):
            return _folder_files(name)
        return _zip_files(name) if name.lower().endswith(".zip") else None
    except CorpusError:
        raise
    except Exception as error:
        raise unreadable(getattr(error, "filename", None) or name, error) from error


def file_source(name: str) -> Source:
    """The source for one file on disk."""
    try:
        size = os.stat(name).st_size
    except (OSError, ValueError) as error:
        raise unreadable(name, error) from error
    return Source(name, os.path.abspath(name), size=size if os.path.isfile(name) else None)


def unreadable(name: str, error: Exception) -> CorpusError:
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


def _nltk_sources(name: str) -> list[Source]:
    """One source for a tagged corpus, or one for each file of a raw one."""
    reader = _nltk_reader(name)
    if _tagged_sentences(reader):
        return [NltkSource(f"nltk:{name}", name, format="jsonl")]
    if not isinstance(reader, import_module("nltk.corpus").PlaintextCorpusReader):
        raise CorpusError(f"nltk:{name}: has neither tagged sentences nor plain text")
    return [
        NltkSource(f"nltk:{name}/{file}", name, file, format="text") for file in reader.fileids()
    ]


def _tagged_sentences(reader: Any) -> Any:
    """The reader's method for them, or None. Chat has posts, and speech has turns."""
    names = "tagged_sents", "tagged_posts", "tagged_turns"
    return next((getattr(reader, name) for name in names if hasattr(reader, name)), None)


def _nltk_reader(name: str) -> Any:
    from nltk.corpus import CorpusReader, LazyCorpusLoader

    reader = vars(sys.modules["nltk.corpus"]).get(name)
    if not isinstance(reader, LazyCorpusLoader | CorpusReader):
        raise CorpusError(f"nltk:{name}: NLTK has no such corpus; try nltk:brown or nltk:treebank")
    try:
        reader.ensure_loaded()
    except LookupError as error:
        package = vars(reader).get("_LazyCorpusLoader__name", name).split("/")[0]
        raise CorpusError(
            f"nltk:{name}: not installed; get it with `python -m nltk.downloader {package}`, "
            "or set NLTK_DATA to the folder that has it"
        ) from error
    except Exception as error:
        raise CorpusError(f"nltk:{name}: NLTK cannot read it: {error}") from error
    return reader


def _json_line(sentence: list[tuple[str, str | None]]) -> str:
    # The Penn Treebank writes a slash as \/. A tag with no word stays, as it does in `slash`.
    # Its traces are not words, and no text has them.
    pairs = [
        (word.replace("\\/", "/"), tag) if word else (f"_{tag}", None)
        for word, tag in sentence
        if tag != "-NONE-"
    ]
    record = {"tokens": [word for word, _ in pairs], "tags": [tag for _, tag in pairs]}
    return json.dumps(record) + "\n"


def check_encoding(encoding: str) -> str:
    """The encoding's usual name."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise CorpusError(
            f"unknown encoding {encoding!r}; common ones are utf-8, utf-16, cp1252 and latin-1"
        ) from None
    return codecs.lookup(encoding).name


def undecodable(place: str, encoding: str) -> CorpusError:
    return CorpusError(
        f"{place}: the bytes are not valid {encoding}; "
        "name the file's encoding with --encoding, such as cp1252 or utf-16"
    )


def transcode(blocks: Blocks, name: str, encoding: str) -> Blocks:
    decoder = codecs.getincrementaldecoder(encoding)()
    line, position = 1, 0
    try:
        for block, position in blocks:
            data = decoder.decode(block).encode()
            line += count_lines(data)
            yield data, position
        yield decoder.decode(b"", final=True).encode(), position
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
        raise undecodable(f"{name}:{line}", encoding) from None


def decoded(blocks: Blocks, name: str, encoding: str) -> Blocks:
    """The blocks in UTF-8. Those that are said to be so already are checked when they are cut."""
    is_utf8 = check_encoding(encoding) == "utf-8"
    return refuse_binary(blocks if is_utf8 else transcode(blocks, name, encoding), name)


def refuse_binary(blocks: Blocks, name: str) -> Blocks:
    """Pass the blocks on, unless there is a zero among their first bytes."""
    unchecked = 512
    for block, position in blocks:
        if b"\0" in block[:unchecked]:
            raise CorpusError(
                f"{name}:1: not a text file; leave it out, or if it is UTF-16, pass "
                "--encoding utf-16"
            )
        unchecked = max(unchecked - len(block), 0)
        yield block, position


def read_rows(name: str, encoding: str = "utf-8") -> Iterator[tuple[int, list[str]]]:
    """Number and split the lines of a word list: at tabs, or at spaces if there are none."""
    for number, row in read_lines(name, encoding):
        yield number, [field.strip() for field in row.split("\t" if "\t" in row else None)]


def read_lines(name: str, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Number the lines of a word list that are not blank."""
    blocks = transcode(file_source(name).blocks(open), name, check_encoding(encoding))
    data = b"".join(block for block, _ in refuse_binary(blocks, name))
    for number, line in enumerate(data.decode().split("\n"), 1):
        if row := line.removeprefix("\ufeff").rstrip():
            if "\r" in row:
                raise CorpusError(f"{name}:{number}: lines end in CR alone; save with LF or CRLF")
            yield number, row


def abridge(names: list[str], shown: int = 8) -> str:
    """List the first few names, and count the rest."""
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest
