"""The sheet on which a person checks tags: a row for each token, in its context.

Training gains as much from the untagged text as from the checked tags, so the sheet carries that
text too. A row's `raw_text` holds the row's own sentence, and then a share of the others. Each row
stands alone, so the sheet may be sorted, cut down, or split between people.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, zip_longest
from operator import eq
from typing import NamedTuple

import numpy as np

from tagger.corpus.batch import Batch, Spans
from tagger.corpus.documents import by_sentence, is_joined, is_last
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import choose, respell, take
from tagger.errors import CorpusError
from tagger.files import StrPath, without_compression
from tagger.formats.tabular.sheets import Style, write_rows

REQUIRED_COLUMNS = "left", "word", "right", "tag"
COLUMNS = {
    "row": Style(6),
    "left": Style(60, "right"),
    "word": Style(18, "center"),
    "right": Style(60),
    "tag": Style(14),
    "note": Style(24),
    "raw_text": Style(0),
}
CONTEXT_WORDS = 12
# In bytes: a row's own sentence and its others, which fit one of Excel's cells, and all the others.
OWN_TEXT, SHARED_TEXT, ALL_TEXT = 4_000, 28_000, 8_000_000
# In `raw_text` a sentence opens with # and its number, and ends with two spaces. A word ends with a
# space, or with | where the text had none. A backslash keeps either in a word.
_WORD = re.compile(r"((?:\\.|[^ \xa0|\\])+)([ \xa0|]*)")
_UNPRINTABLE = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")

Rows = Sequence[tuple[int, Sequence[str]]]


class _Sentence(NamedTuple):
    """Its number is its place in the text, or 0 if that is not known."""

    number: int
    words: tuple[str, ...]
    # Whether no space follows each word.
    joined: tuple[bool, ...]


def is_sheet(path: StrPath) -> bool:
    return without_compression(path).lower().endswith((".csv", ".tsv", ".xlsx"))


def write_sheet(
    path: StrPath, batches: Iterable[tuple[Batch, Mapping[int, str]]], count: int
) -> None:
    """Each batch comes with the tags to check, by their words' places. There are `count` in all."""
    rows: list[list[str]] = []
    shares, number = [bytearray() for _ in range(count)], 0
    for batch, tags in batches if count else ():
        texts, places = _raw_texts(batch), sorted(tags, reverse=True)
        for at, (first, stop) in enumerate(pairwise(batch.bounds.tolist())):
            number += 1
            text = b"#%d %s " % (number, texts.data[texts.starts[at] : texts.ends[at]])
            share, own = shares[number % count], len(rows)
            while places and places[-1] < stop:
                words, place = take(batch.words, slice(first, stop)).strings(), places.pop()
                rows.append([str(len(rows) + 1), *_in_context(words, place - first), tags[place]])
                rows[-1] += ["", text.decode(errors="replace") * (len(text) <= OWN_TEXT)]
            if len(rows) == own and len(share) + len(text) <= min(SHARED_TEXT, ALL_TEXT // count):
                share += text
    for row, share in zip(rows, shares, strict=True):
        row[-1] = (row[-1] + share.decode(errors="replace")).rstrip(" ")
    printable = ([_UNPRINTABLE.sub("\ufffd", cell) for cell in row] for row in rows)
    write_rows(path, [*COLUMNS], printable, bom=True, styles=[*COLUMNS.values()])


def _raw_texts(batch: Batch) -> Spans:
    words = respell(batch.words, b" \xa0|\\", lambda word: re.sub(r"[ \xa0|\\]", r"\\\g<0>", word))
    joined = ~is_last(batch) & is_joined(batch)
    return by_sentence(batch, words, choose(joined, " ", "|"))


def _in_context(words: Sequence[str], at: int) -> tuple[str, str, str]:
    left, right = words[max(at - CONTEXT_WORDS, 0) : at], words[at + 1 : at + 1 + CONTEXT_WORDS]
    return " ".join(left), words[at], " ".join(right)


def read_sheet(header: Sequence[str], rows: Rows, source: str) -> tuple[CorpusBatch, list[str]]:
    """The sheet's text with only the checked words tagged, in any order of rows; and notes."""
    records = _records(header, rows, source)
    known = {row["tag"].lower() for row in records.values()} - {""}
    # The tag and line of each sentence's checked words, by their places.
    checks: dict[_Sentence, dict[int, tuple[str, int]]] = {}
    unread = []
    for line, row in records.items():
        own, at, others = _unpacked(row)
        for name, cell in _unread(row, own, at).items():
            if cell.lower() in known and cell.lower() != row["tag"].lower():
                raise CorpusError(
                    f"{source}:{line}: the tag {cell!r} is in the column {name}, but only the "
                    "column `tag` is read. Move it there, or delete it"
                )
            unread.append(f"{source}:{line}: {cell[:40]!r} in the column {name} was not read")
        checks |= {sentence: {} for sentence in others if sentence not in checks}
        if row["tag"] and not own.words[at]:
            raise CorpusError(f"{source}:{line}: the tag {row['tag']!r} has no word")
        tags = checks.setdefault(own, {}) if own.words[at] else {}
        if row["tag"] and tags.setdefault(at, (row["tag"], line))[0] != row["tag"]:
            raise CorpusError(
                f"{source}:{line}: line {tags[at][1]} gives the same token another tag; keep one"
            )
    sentences = sorted(checks)
    found = [checks[each].get(at, ("", 1)) for each in sentences for at in range(len(each.words))]
    joined = np.array([flag for each in sentences for flag in each.joined], bool)
    batch = CorpusBatch(
        Spans.of([word for each in sentences for word in each.words]),
        np.cumsum([0, *(len(each.words) for each in sentences)], dtype=np.int32),
        Spans.of([tag for tag, _ in found]),
        joined if joined.any() else None,
        source_lines=np.array([line for _, line in found], np.int64),
    )
    notes = [f"{unread[0]}; cells like it: {len(unread):,}"] if unread else []
    if not any(row["raw_text"] for row in records.values()):
        notes.append(f"{source}: has no raw_text, so `tagger refine` on the text would teach more")
    return batch, notes


def _records(header: Sequence[str], rows: Rows, source: str) -> dict[int, dict[str, str]]:
    """Each row by its line. A column with no name goes by its number."""
    names = [re.sub(r"\W+", "_", name.strip().lower()) for name in header]
    if twice := {name for name in names if name and names.count(name) > 1}:
        raise CorpusError(f"{source}: two columns are named {min(twice)}; rename or delete one")
    records: dict[int, dict[str, str]] = {line: defaultdict(str) for line, _ in rows}
    for line, cells in rows:
        for number, (name, cell) in enumerate(zip_longest(names, cells, fillvalue=""), 1):
            records[line][name or str(number)] = cell.strip()
    return records


def _unpacked(row: Mapping[str, str]) -> tuple[_Sentence, int, list[_Sentence]]:
    """A row's own sentence, its word's place there, and the row's other sentences.

    One of the cells on show may differ from `raw_text`, as spreadsheets turn 007 into 7.
    """
    sentences = [*_sentences_of(row["raw_text"])]
    words = sentences[0].words if sentences else ()
    shown = row["left"], row["word"], row["right"]
    agreeing = [sum(map(eq, shown, _in_context(words, at))) for at in range(len(words))]
    if max(agreeing, default=0) >= 2:
        return sentences[0], agreeing.index(max(agreeing)), sentences[1:]
    left, right = row["left"].split(), row["right"].split()
    words = *left, row["word"], *right
    return _Sentence(0, words, (False,) * len(words)), len(left), sentences


def _sentences_of(text: str) -> Iterator[_Sentence]:
    words, joined = [], []
    for word, gap in _WORD.findall(text + "  "):
        words.append(re.sub(r"\\(.)", r"\1", word) if "\\" in word else word)
        joined.append(gap == "|")
        if len(gap) > 1:
            if re.fullmatch("#[0-9]{1,18}", words[0]) and words[1:]:
                yield _Sentence(int(words[0][1:]), tuple(words[1:]), tuple(joined[1:]))
            words, joined = [], []


def _unread(row: Mapping[str, str], own: _Sentence, at: int) -> dict[str, str]:
    """Whatever was typed outside the column of tags, beside the sheet's own cells or over them."""
    written = dict(zip(REQUIRED_COLUMNS, _in_context(own.words, at), strict=False))
    written["tag"] = row["tag"]
    written["row"] = row["row"] if row["row"].isdigit() else ""
    written["raw_text"] = row["raw_text"] if row["raw_text"].startswith("#") else ""
    return {name: cell for name, cell in row.items() if cell and cell != written.get(name)}
