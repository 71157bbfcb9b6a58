"""The Universal Dependencies treebanks that each language's model is trained on."""

import os
import re
from functools import cache
from typing import NamedTuple

from tagger.model.model import Source

ORIGIN = "https://github.com/UniversalDependencies"


class Treebank(NamedTuple):
    code: str
    language: str
    repository: str
    release: str
    commit: str
    # As its README states it.
    licence: str
    train_words: int
    # What else the treebank says about its licence, and what is unusual about its text.
    terms: str
    remarks: str
    # Each file's name, and the SHA-1 that git gives it.
    files: dict[str, str]

    def split(self, name: str) -> list[str]:
        """The files of `train`, `dev` or `test`."""
        return [file for file in self.files if f"-ud-{name}" in file]

    @property
    def companions(self) -> "list[Treebank]":
        """The treebanks of further genres that its language's model also learns from."""
        return [each for each in _rows() if each.code == self.code and each is not self]

    @property
    def source(self) -> Source:
        return Source(
            f"{self.repository}, release {self.release}",
            f"{ORIGIN}/{self.repository}/tree/{self.commit}",
            f"{self.licence} ({self.terms})" if self.terms else self.licence,
            f"the contributors to {self.repository}, whom its README names, "
            "and the Universal Dependencies project",
        )


@cache
def treebanks() -> list[Treebank]:
    """Each language's main treebank, which is its first in the table."""
    firsts: dict[str, Treebank] = {}
    for treebank in _rows():
        firsts.setdefault(treebank.code, treebank)
    return list(firsts.values())


@cache
def _rows() -> list[Treebank]:
    with open(os.path.join(os.path.dirname(__file__), "treebanks.tsv"), encoding="utf-8") as table:
        _, *rows = table.read().splitlines()
    return [_parsed(row) for row in rows]


def _parsed(row: str) -> Treebank:
    code, name, repository, release, commit, licence, words, terms, remarks, files = row.split("\t")
    hashes = dict(file.split(":") for file in files.split(","))
    facts = repository, release, commit, licence, int(words), terms, remarks
    return Treebank(code, name, *facts, hashes)


def find_treebank(name: str) -> Treebank | None:
    """By a language's code or its English name, in any case."""
    wanted = re.sub("[-_]", " ", name).casefold()
    return next((t for t in treebanks() if wanted in (t.code, t.language.casefold())), None)


def similar_languages(name: str) -> str:
    """A sentence that suggests what a mistyped name may have meant, or nothing."""
    from difflib import get_close_matches

    known = {treebank.language.casefold(): treebank for treebank in treebanks()}
    close = [known[each] for each in get_close_matches(name.casefold(), known, cutoff=0.75)]
    # A locale, such as pt-BR, starts with its language's code.
    if not close and (treebank := find_treebank(re.split("[-_]", name)[0])):
        close = [treebank]
    names = " or ".join(f"{treebank.code} ({treebank.language})" for treebank in close)
    return names and f" Did you mean {names}?"


def is_non_commercial(licence: str | None) -> bool:
    return "-NC" in (licence or "")
