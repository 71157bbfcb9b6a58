"""Map tags to a smaller set: `simple`, `universal`, or the user's own table."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from tagger.corpus.sources import read_rows
from tagger.errors import CorpusError
from tagger.files import StrPath

# fmt: off
UPOS = frozenset({
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN",
    "PUNCT", "SCONJ", "SYM", "VERB", "X",
})
# fmt: on

# The twelve classes of Petrov, Das and McDonald (2012), and the tags that fall in each.
_FROM_UPOS = {
    "NOUN": "NOUN PROPN",
    "VERB": "VERB AUX",
    "ADJ": "ADJ",
    "ADV": "ADV",
    "PRON": "PRON",
    "DET": "DET",
    "ADP": "ADP SCONJ",
    "NUM": "NUM",
    "CONJ": "CONJ CCONJ",
    "PRT": "PRT PART",
    ".": ". PUNCT",
    "X": "X INTJ SYM",
}
_FROM_PENN = {
    "NOUN": "NN NNS NNP NNPS",
    "VERB": "VB VBD VBG VBN VBP VBZ MD",
    "ADJ": "JJ JJR JJS AFX",
    "ADV": "RB RBR RBS WRB",
    "PRON": "PRP PRP$ WP WP$",
    "DET": "DT PDT WDT EX",
    "ADP": "IN",
    "NUM": "CD",
    "CONJ": "CC",
    "PRT": "RP TO POS",
    ".": ". , : ? ! `` '' ( ) -LRB- -RRB- # $ HYPH NFP",
    "X": "FW LS SYM UH ADD GW XX -NONE-",
}
_FROM_BROWN = {
    "NOUN": "NN NN$ NNS NNS$ NP NP$ NPS NPS$ NR NR$ NRS PN PN$ CD$",
    "VERB": "VB VBD VBG VBN VBZ MD BE BED BEDZ BEG BEM BEN BER BEZ DO DOD DOZ HV HVD HVG HVN HVZ",
    "ADJ": "JJ JJR JJS JJT JJ$ AP OD",
    "ADV": "RB RBR RBT RN WRB QL QLP WQL *",
    "PRON": "PPS PPSS PPO PPL PPLS PP$$ WPS WPO",
    "DET": "AT DT DT$ DTI DTS DTX ABX PP$ WDT WP$",
    "ADP": "IN CS",
    "NUM": "CD",
    "CONJ": "CC",
    "PRT": "RP TO EX UH ABL ABN AP$ RB$",
    ".": ". , : -- ' `` '' ( )",
    "X": "NIL",
}


@cache
def _classes(brown: bool) -> dict[str, str]:
    tables = [_FROM_BROWN] if brown else [_FROM_BROWN, _FROM_UPOS, _FROM_PENN]
    return {tag: name for table in tables for name, tags in table.items() for tag in tags.split()}


@cache
def _only_brown() -> set[str]:
    penn = " ".join(_FROM_PENN.values()).split()
    return {tag for tag in _classes(True) if tag[0].isalpha()}.difference(penn)


def simplify(tag: str) -> str:
    """Drop features, Brown's -TL, -HL, -NC, FW- and negation, and a compound's later parts."""
    bare = re.sub(r"(?i)^FW-(?=.)|(?<=.)(-(TL|HL|NC|T|N))+$", "", tag)
    return re.split(r"(?<=.)[|+*]", bare, maxsplit=1)[0]


def is_well_known(tag: str) -> bool:
    """Whether a tag is universal, the Penn Treebank's or Brown's."""
    return tag in _classes(False) or (len(tag) > 2 and simplify(tag) in _classes(False))


def is_brown(tags: Iterable[str]) -> bool:
    """Whether these tags are Brown's, and could not be the Penn Treebank's."""
    simple = set(map(simplify, tags))
    foreign = simple.difference(_classes(True))
    return len(foreign) <= len(simple) / 20 and not simple.isdisjoint(_only_brown())


def _universal(tag: str, brown: bool) -> str | None:
    classes = _classes(brown)
    if tag.startswith("FW-"):
        return "X"
    first = classes.get(simplify(tag))
    # Contractions such as `it's` belong to neither of their parts' classes.
    if first not in (None, "VERB") and classes.get(simplify(tag.partition("+")[2])) == "VERB":
        return "PRT"
    return first


@dataclass(frozen=True)
class Tagset:
    """A way to rename tags: `simple`, `universal`, or the `table` from a file."""

    name: str
    table: Mapping[str, str] | None = None

    @property
    def renames_upos(self) -> bool:
        """Whether it is meant for universal tags, and not only for finer ones."""
        return self.name == "universal" or not UPOS.isdisjoint(self.table or ())

    def lookup(self, tags: Collection[str]) -> dict[str, str]:
        """The new name of each tag that has one.

        Pass a whole tag set: EX, UH and WP$ fall in one class for Brown and another for Penn.
        """
        if self.table is not None:
            return {tag: self.table[tag] for tag in tags if tag in self.table}
        if self.name == "simple":
            return {tag: simplify(tag) for tag in tags}
        brown = is_brown(tags)
        return {tag: new for tag in tags if (new := _universal(tag, brown))}

    def rename(self, tags: Collection[str]) -> list[str]:
        """The new name of each tag, in order. A tag that has none keeps its own."""
        known = self.lookup(tags)
        return [known.get(tag, tag) for tag in tags]


def load_tagset(tagset: StrPath | Tagset) -> Tagset:
    """Get `simple` or `universal`, or read a file with a tag and its new name on each line."""
    if isinstance(tagset, Tagset):
        return tagset
    name = os.fspath(tagset)
    if tagset in ("simple", "universal"):
        return Tagset(name)
    if not os.path.exists(name):
        raise CorpusError(f"unknown tagset {name!r}; choose simple, universal or a map file")
    table: dict[str, str] = {}
    for line, fields in read_rows(name):
        if len(fields) != 2 or not all(fields):
            raise CorpusError(f"{name}:{line}: expected a tag, a tab and the tag's new name")
        old, new = fields
        if table.setdefault(old, new) != new:
            raise CorpusError(f"{name}:{line}: {old!r} is already mapped to {table[old]!r}")
    if not table:
        raise CorpusError(f"{name}: is empty; expected a tag and its new name on each line")
    return Tagset(name, table)
