"""Facts about models and languages, as plain lines that grep can search."""

import os
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tagger.languages.named_models import code_of, path_of
from tagger.languages.treebanks import Treebank, find_treebank, is_non_commercial, treebanks
from tagger.model.model import Provenance, Source

if TYPE_CHECKING:
    from tagger.reports.report import Report

LABEL_WIDTH, TEXT_WIDTH = 18, 80
UNIVERSAL_TAGS = {
    "ADJ": "adjective (big, first)",
    "ADP": "adposition: a preposition or a postposition (in, during)",
    "ADV": "adverb (very, soon, where)",
    "AUX": "auxiliary or copula (has done, will do, is big)",
    "CCONJ": "coordinating conjunction (and, or, but)",
    "DET": "determiner (the, a, this dog)",
    "INTJ": "interjection (oh, hello)",
    "NOUN": "common noun (dog, idea)",
    "NUM": "numeral (two, 2024)",
    "PART": "particle (not, 's)",
    "PRON": "pronoun (she, who, something)",
    "PROPN": "proper noun (Mary, London)",
    "PUNCT": "punctuation (. , ?)",
    "SCONJ": "subordinating conjunction (if, because)",
    "SYM": "symbol ($, +)",
    "VERB": "verb (run, eating)",
    "X": "other: a foreign word, or one that cannot be analysed",
}


def model_lines(facts: dict[str, Any]) -> Iterator[str]:
    """`facts` are those of `summarise`."""
    for name, value in facts.items():
        if name == "language" and value:
            yield _fact(name, _language(value))
        elif name == "licence":
            yield from _licence(value)
        elif name == "sources" and value:
            for source in value:
                yield from _source(Source(**source))
        elif name == "tags":
            yield _fact(name, f"{len(value)}: {' '.join(value)}")
        else:
            yield _fact(name.replace("_", " "), value)
    tags = {tag.partition("|")[0] for tag in facts["tags"]}
    if tags <= UNIVERSAL_TAGS.keys():
        yield "\nThe tags are those of Universal Dependencies, here with English examples:"
        yield from (_fact(f"  {tag}", UNIVERSAL_TAGS[tag]) for tag in sorted(tags))


def installed_lines(treebank: Treebank, provenance: Provenance, report: "Report") -> Iterator[str]:
    yield _fact("language", _language(treebank.code))
    yield _fact("file", path_of(treebank.code))
    yield _fact("test words", f"{report.tokens:,}, split as in the treebank")
    for name, accuracy in {"upos": report.accuracy, **report.layers}.items():
        yield _fact(f"{name} accuracy", f"{accuracy:.2%}")
    yield from _licence(treebank.licence)
    for source in provenance.sources:
        yield from _source(source)
    if treebank.remarks:
        yield _fact("remarks", treebank.remarks)
    yield f"\nUse it with: tagger tag -m {treebank.code}"


def language_lines() -> Iterator[str]:
    from tagger.languages.dictionaries import public_dictionary

    row = "{:<5} {:<20} {:>9}  {:<16} {:<11} {:<37} {}".format
    yield row("code", "language", "words", "licence", "dictionary", "treebank", "status")
    yield row("en", "English", "", "CC BY-SA 4.0", "", "UD_English-EWT", "bundled")
    for each in treebanks():
        words = sum(member.train_words for member in (each, *each.companions))
        source = public_dictionary(each.code)
        names = each.repository + (f" and {len(each.companions)} more" if each.companions else "")
        status = "installed" if os.path.isfile(path_of(each.code)) else ""
        facts = f"{words:,}", each.licence, source.name if source else "-", names, status
        yield row(each.code, each.language, *facts).rstrip()


def _language(code: str) -> str:
    if treebank := find_treebank(code):
        return f"{code} ({treebank.language})"
    return f"{code} (English)" if code_of(code) == "en" else code


def _licence(licence: str | None) -> Iterator[str]:
    yield _fact("licence", licence or "not stated")
    if is_non_commercial(licence):
        yield _fact("", "For non-commercial use only: these terms forbid commercial use.")


def _source(source: Source) -> Iterator[str]:
    labels = "source", "  address", "  licence", "  credit"
    return (_fact(label, value) for label, value in zip(labels, source, strict=True) if value)


def _fact(label: str, value: object) -> str:
    if isinstance(value, list | tuple | dict):
        value = ", ".join(value)
    text = f"{value:,}" if isinstance(value, int) else str(value or "none")
    lines = textwrap.wrap(text, TEXT_WIDTH, break_on_hyphens=False, break_long_words=False)
    return f"{label:{LABEL_WIDTH}}" + f"\n{'':{LABEL_WIDTH}}".join(lines)
