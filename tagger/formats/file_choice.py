"""Which files a path stands for."""

import os
import re

from tagger.corpus.sources import Source, abridge, file_source, files_within
from tagger.errors import CorpusError
from tagger.files import StrPath

_ABOUT_CORPUS = (
    r"(?i)(^|/)((readme|licen[cs]e|copying|copyright|changelog|citation|contributing|notice)"
    r"(\.[^/]*)?|contents|cats\.txt|categories\.txt|stats\.xml|olac\.xml|thumbs\.db|desktop\.ini"
    r"|[^/]*(\.(log|pdf|bib|py|sh|zip|tagger|bak)|~))$"
)


def find_sources(path: StrPath, split: str | None, notes: list[str]) -> list[Source]:
    """The files that a path stands for. Any choice among them is added to `notes`."""
    name = os.fspath(path)
    if name == "-":
        return [Source("<stdin>")]
    if name.startswith("nltk:"):
        from tagger.formats.nltk_source import find_nltk_sources

        return find_nltk_sources(name.removeprefix("nltk:"))
    if (files := files_within(name)) is None:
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
