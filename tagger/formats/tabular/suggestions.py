"""The sheet on which a person checks tags: a row for each token, in its context.

Training gains as much from the untagged text as from the checked tags, so the sheet carries that
text too. A row's `raw_text` holds the row's own sentence, and then a share of the others. Each row
stands alone, so the sheet may be sorted, cut down, or split between people.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from tagger.corpus.batch import Batch, Spans
from tagger.corpus.documents import by_sentence, is_last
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
# In `raw_text` a word ends with a space, or with | where the text had none, and a sentence with two
# spaces. A backslash keeps any of these in a word.
_WORD = re.compile(r"((?:\\.|[^ |\\])+)([ |]*)")
_UNPRINTABLE = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")

# Each word, and whether no space follows it.
_Sentence = tuple[tuple[str, bool], ...]
Rows = Sequence[tuple[int, Sequence[str]]]


def is_sheet(path: StrPath) -> bool:
    return without_compression(path).lower().endswith((".csv", ".tsv", ".xlsx"))


def write_sheet(
    path: StrPath, batches: Iterable[tuple[Batch, Mapping[int, str]]], count: int
) -> None:
    """Each batch comes with the tags to check, by their words' places. There are `count` in all."""
    rows: list[list[str]] = []
    shares, turn = [bytearray() for _ in range(count)], 0
    for batch, tags in batches:
        texts, places = _raw_texts(batch), iter(tags)
        place = next(places, len(batch.words))
        for number, (first, stop) in enumerate(pairwise(batch.bounds.tolist())):
            text = texts.data[texts.starts[number] : texts.ends[number]] + b" "
            if place >= stop and count:
                share, turn = shares[turn % count], turn + 1
                share += text * (len(share) + len(text) <= min(SHARED_TEXT, ALL_TEXT // count))
            words = take(batch.words, slice(first, stop)).strings() if place < stop else []
            while place < stop:
                rows.append([str(len(rows) + 1), *_in_context(words, place - first), tags[place]])
                rows[-1] += ["", text.decode(errors="replace") * (len(text) <= OWN_TEXT)]
                place = next(places, len(batch.words))
    for row, share in zip(rows, shares, strict=True):
        row[-1] = (row[-1] + share.decode(errors="replace")).rstrip(" ")
    printable = ([_UNPRINTABLE.sub("\ufffd", cell) for cell in row] for row in rows)
    write_rows(path, [*COLUMNS], printable, bom=True, styles=[*COLUMNS.values()])


def _raw_texts(batch: Batch) -> Spans:
    words = respell(batch.words, b" |\\", lambda word: re.sub(r"[ |\\]", r"\\\g<0>", word))
    joined = ~is_last(batch) & (False if batch.joined is None else batch.joined)
    return by_sentence(batch, words, choose(joined, " ", "|"))


def _in_context(words: Sequence[str], at: int) -> tuple[str, str, str]:
    left, right = words[max(at - CONTEXT_WORDS, 0) : at], words[at + 1 : at + 1 + CONTEXT_WORDS]
    return " ".join(left), words[at], " ".join(right)


def sheet_batch(header: Sequence[str], rows: Rows, source: str) -> Batch:
    """The sheet's text, with only the checked words tagged. The order of the rows has no effect."""
    names = [name.strip().lower() for name in header]
    _refuse_stray_tags(names, rows, source)
    checked: dict[_Sentence, list[tuple[int, str]]] = defaultdict(list)
    sentences: list[tuple[_Sentence, list[str]]] = []
    for line, cells in rows:
        row = defaultdict(str, zip(names, map(str.strip, cells), strict=False))
        others = [*_sentences_of(row["raw_text"])]
        shown = row["left"], row["word"], row["right"]
        if others and (at := _place_in(others[0], shown)) is not None:
            checked[others.pop(0)].append((at, row["tag"]))
        elif row["word"]:
            words = [*row["left"].split(), row["word"], *row["right"].split()]
            sentence = tuple((word, False) for word in words)
            checked[sentence].append((len(row["left"].split()), row["tag"]))
        elif row["tag"]:
            raise CorpusError(f"{source}:{line}: the tag {row['tag']!r} has no word")
        sentences += [(sentence, [""] * len(sentence)) for sentence in others]
    for sentence, tags in checked.items():
        copies: list[list[str]] = []
        for at, tag in sorted(tags):
            # A sentence that the text repeats may have had the same word checked twice.
            if all(copy[at] for copy in copies):
                copies.append([""] * len(sentence))
            next(copy for copy in copies if not copy[at])[at] = tag
        sentences += [(sentence, copy) for copy in copies]
    sentences.sort()
    tokens = [token for sentence, _ in sentences for token in sentence]
    return Batch(
        Spans.of([word for word, _ in tokens]),
        np.cumsum([0, *(len(sentence) for sentence, _ in sentences)], dtype=np.int32),
        Spans.of([tag for _, tags in sentences for tag in tags]),
        np.array([joined for _, joined in tokens], bool) if "raw_text" in names else None,
    )


def _sentences_of(text: str) -> Iterator[_Sentence]:
    words = []
    for word, gap in _WORD.findall(text + "  "):
        words.append((re.sub(r"\\(.)", r"\1", word) if "\\" in word else word, gap == "|"))
        if len(gap) > 1:
            yield tuple(words)
            words = []


def _place_in(sentence: _Sentence, shown: tuple[str, str, str]) -> int | None:
    """The word that a row shows. A spreadsheet may have made one cell a number, date or TRUE."""
    words = [word for word, _ in sentence]
    agreeing = [sum(map(str.__eq__, shown, _in_context(words, at))) for at in range(len(words))]
    return agreeing.index(max(agreeing)) if max(agreeing) >= 2 else None


def _unread_cells(names: Sequence[str], rows: Rows) -> Iterator[tuple[int, str, str]]:
    """The line, column and text of whatever was typed beside the tag, even over `raw_text`."""
    for line, cells in rows:
        for number, cell in enumerate(map(str.strip, cells)):
            name = "".join(names[number : number + 1]) or str(number + 1)
            is_text = name == "raw_text" and (cell in cells[:number] or re.search("[ |]", cell))
            if cell and name not in ("row", *REQUIRED_COLUMNS) and not is_text:
                yield line, name, cell


def _refuse_stray_tags(names: Sequence[str], rows: Rows, source: str) -> None:
    if any(names.count(name) > 1 for name in REQUIRED_COLUMNS):
        raise CorpusError(f"{source}: two columns have the same name; rename or delete one")
    tags = {line: "".join(cells[names.index("tag") :][:1]).strip().lower() for line, cells in rows}
    known = {*tags.values()}
    for line, name, cell in _unread_cells(names, rows):
        if cell.lower() in known and cell.lower() != tags[line]:
            raise CorpusError(
                f"{source}:{line}: the tag {cell!r} is in the column {name}, but only the column "
                "`tag` is read. Move it there, or delete it"
            )


def sheet_notes(header: Sequence[str], rows: Rows, source: str) -> Iterator[str]:
    names = [name.strip().lower() for name in header]
    if unread := [*_unread_cells(names, rows)]:
        line, name, cell = unread[0]
        yield (
            f"{source}:{line}: {cell[:40]!r} in the column {name} was not read as a tag; cells "
            f"like it: {len(unread):,}"
        )
    if "raw_text" not in names:
        yield f"{source}: has no column raw_text, so `tagger refine` on the text would add to it"
