"""Parse files with one token a row: vertical files, and token tables from a spreadsheet."""

import dataclasses
import re
from collections.abc import Iterator

import numpy as np

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import Spans
from tagger.corpus.parsing import Chunk, CorpusBatch, Cut, Parser, Wanted
from tagger.corpus.splice import (
    containing,
    distinct,
    emptied,
    equal_to,
    is_empty,
    replace,
    respell,
    take,
)
from tagger.corpus.tag_column import JOINT, given_layers, joint_tags
from tagger.corpus.word_table import WordTable
from tagger.errors import CorpusError
from tagger.formats.column_map import ColumnMap
from tagger.formats.evidence import ends_in_attached_stop, has_attached_punctuation, wrong_guess
from tagger.formats.scan import Rows, field, last_break, scan_vertical
from tagger.formats.suspects import starting_with
from tagger.formats.unmarked import after_stops, last_opening, with_openings

COMMENT = r"# ?[\w.]+ ?=.*|# new(doc|par)\b.*|#+ \w[^\t]*: [^\t]+"
# A cell that a spreadsheet has put in quotes, for the sake of a quote or a delimiter in it.
NEEDED_QUOTES = r'"(?=.*[",;].*")([^"]|"")+"'
# What TreeTagger writes where it has no lemma.
_NO_LEMMAS = ("<unknown>", "@card@", "@ord@")


@dataclasses.dataclass(frozen=True)
class RowParser(Parser):
    columns: ColumnMap
    separator: str = "\t"
    # The usual number of cells in a row, or 0 if there is none.
    usual_width: int = 0
    # The header as it is written, and its line. Nothing before it is a token.
    header: str = ""
    header_line: int = 0
    # Whether lines in angle brackets are markup, and lines such as `# id = 1` comments.
    has_markup: bool = False
    has_comments: bool = False
    # Whether a run of separators counts as one, and whether any cell may be in quotes.
    aligned: bool = False
    quoted: bool = False
    splits_at_stops: bool = False
    # Whether the format is a guess, which running text would disprove.
    on_trial: bool = False
    sample_tags: frozenset[str] = frozenset()
    remarks: tuple[str, ...] = ()

    def notes(self) -> Iterator[str]:
        return iter(self.remarks)

    def cells(self, lines: Spans, number: int) -> Spans:
        """One column, as its values are meant."""
        return _unquoted(self._field(lines, number), self.quoted)

    def _field(self, lines: Spans, number: int) -> Spans:
        return field(lines, number, ord(self.separator), self.aligned, self.quoted)

    def last_boundary(self, pending: bytearray, searched: int, cut: Cut | None) -> int:
        end = 0 if self._names_sentences else last_break(pending, searched, self.has_markup)
        if self._has_unmarked_ends and not end:
            return last_opening(pending, searched, self._openings)
        return end

    @property
    def _names_sentences(self) -> bool:
        """Whether a column says where each sentence ends, so that an empty row does not."""
        return bool(self.header and self.columns.sentence)

    @property
    def _has_unmarked_ends(self) -> bool:
        columns = self.columns
        return bool(self.splits_at_stops or columns.sentence or columns.document or columns.counter)

    def _openings(self, data: bytes) -> Ints:
        lines, bounds, _ = self._rows(Chunk(data, "", self, self.header_line + 1, 1))
        return lines.starts[bounds[1:-1]]

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        lines, bounds, joined = self._rows(chunk)
        words = self.cells(lines, self.columns.word)
        spacing = joined if joined.any() else None
        batch = CorpusBatch(words, bounds, None, spacing, chunk=chunk, places=lines)
        self._check_rows(batch, lines)
        if not (wanted.tags or wanted.layers):
            return batch
        number = self.columns.tag_column(wanted.column, chunk.source)
        tags = self.cells(lines, number)
        self._check_tags(batch, lines, tags, number)
        numbers = {name: n for name, n in self.columns.layers.items() if n != number}
        cells = {
            name: self.cells(lines, numbers[name]) for name in wanted.layers if name in numbers
        }
        if "lemma" in cells:
            cells["lemma"] = emptied(cells["lemma"], equal_to(cells["lemma"], *_NO_LEMMAS))
        layers = given_layers(cells, words, tags)
        if wanted.column == JOINT and "feats" in numbers:
            tags = joint_tags(tags, self.cells(lines, numbers["feats"]))
        # A row that stops short of the tag's column may be a stray title.
        short = np.flatnonzero(is_empty(tags) & (lines.ends == words.ends)).astype(np.int32)
        malformed = short if self.usual_width > 1 else None
        return dataclasses.replace(batch, tags=tags, layers=layers, malformed=malformed)

    def _rows(self, chunk: Chunk) -> Rows:
        rows = scan_vertical(chunk.data, self.has_markup, ord(self.separator))
        if self.header or self.has_comments or self.columns.counter:
            rows = _without(rows, self._not_tokens(rows.lines, chunk))
        if not self._has_unmarked_ends:
            return rows
        bounds = rows.bounds[:1] if self._names_sentences else rows.bounds
        return rows._replace(bounds=with_openings(bounds, self._opens_sentence(rows.lines)))

    def _not_tokens(self, lines: Spans, chunk: Chunk) -> Flags:
        """The header and what is above it, its repeats, comments, and ranges of words."""
        flags = np.zeros(len(lines), np.bool_)
        if (above := self.header_line - chunk.line + 1) > 0:
            flags |= lines.starts < len(b"\n".join(chunk.data.split(b"\n", above)[:above]))
        if len(self.columns.names) > 1 and self.header and self.header.encode() in chunk.data:
            numbered = enumerate(self.columns.names[:3], 1)
            flags |= np.all([equal_to(self.cells(lines, n), name) for n, name in numbered], axis=0)
        if self.has_comments:
            suspects = starting_with(lines, ord("#"), 2)
            comments = [bool(re.match(COMMENT, line)) for line in take(lines, suspects).strings()]
            flags[suspects[comments]] = True
        if self.columns.counter:
            ids = self._field(lines, self.columns.counter)
            for row in containing(ids, b"-."):
                flags[row] |= bool(re.fullmatch(r"\d+[-.][1-9]\d*", take(ids, [row]).strings()[0]))
        return flags

    def _opens_sentence(self, lines: Spans) -> Flags:
        columns, opens = self.columns, np.zeros(len(lines), np.bool_)
        if self.splits_at_stops:
            opens |= after_stops(self.cells(lines, columns.word))
        if columns.counter:
            opens |= equal_to(self.cells(lines, columns.counter), columns.first_count)
        for number in filter(None, (columns.sentence, columns.document)):
            # A sentence's name may be on each of its rows, or only on the first.
            names = WordTable([""]).number(self._field(lines, number), add=True)
            opens[1:] |= (names[1:] != names[:-1]) & (names[1:] > 0)
        return opens

    def _check_rows(self, batch: CorpusBatch, lines: Spans) -> None:
        if self.usual_width and self.separator != "\t":
            spare = ~is_empty(self._field(lines, self.usual_width + 1))
            if self.separator == " ":
                spare[containing(batch.words, b"\t")] = True
            if spare.any():
                raise CorpusError(
                    f"{batch.locate(int(spare.argmax()))}: this row does not have the "
                    f"{self.usual_width} columns of the others, parted by {self.separator!r}; "
                    "mend it, or save the file with tabs between its columns"
                )
        if self.quoted and b'"' in lines.data:
            cells = self._field(lines, self.columns.word)
            rows = starting_with(cells, ord('"'), 2)
            unclosed = rows[np.frombuffer(cells.data, np.uint8)[cells.ends[rows] - 1] != ord('"')]
            if len(unclosed):
                raise CorpusError(
                    f"{batch.locate(int(unclosed[0]))}: a quote is not closed on its line; a "
                    "word cannot hold a line break, and a quote within it must be doubled"
                )
        if self.on_trial and b" " in lines.data:
            rows = containing(batch.words, b" ")
            for row, word in zip(rows, take(batch.words, rows).strings(), strict=True):
                if is_prose(word):
                    raise wrong_guess(batch.locate(row), self.format)

    def _check_tags(self, batch: CorpusBatch, lines: Spans, tags: Spans, number: int) -> None:
        """Refuse rows whose tag is there, but not in its column."""
        if self.separator != "\t" or self.usual_width < max(number, 2):
            return
        untagged = np.flatnonzero(is_empty(tags))
        shifted = untagged[~is_empty(self._field(take(lines, untagged), self.usual_width + 1))]
        if len(shifted):
            raise CorpusError(
                f"{batch.locate(int(shifted[0]))}: the tag's column is empty, and the row has more "
                "tabs than the others; put one tab between columns"
            )
        short = np.flatnonzero(is_empty(self._field(lines, self.usual_width)))
        short = short[containing(take(lines, short), b" ")]
        names = self.sample_tags.union(distinct(tags)[0]) if len(short) else frozenset()
        for row, line in zip(short, take(lines, short).strings(), strict=True):
            if any(not names.isdisjoint(cell.split()[1:]) for cell in line.split("\t")):
                raise CorpusError(
                    f"{batch.locate(int(row))}: {line[:60]!r} has a space where other rows have "
                    "a tab; put a tab there, or if this is one untagged word, give it the tag _"
                )


def is_prose(cell: str) -> bool:
    """Whether this is more than a name such as New York."""
    words = cell.split()
    punctuated = ends_in_attached_stop(cell) or any(map(has_attached_punctuation, words))
    return len(words) > 4 or (len(words) > 1 and punctuated)


def _without(rows: Rows, dropped: Flags) -> Rows:
    if not dropped.any():
        return rows
    kept = np.flatnonzero(~dropped)
    bounds = np.searchsorted(kept, rows.bounds).astype(np.int32)
    return Rows(take(rows.lines, kept), bounds[np.diff(bounds, prepend=-1) > 0], rows.joined[kept])


def _unquoted(cells: Spans, any_cell: bool) -> Spans:
    """Take off a spreadsheet's quotes: from `any_cell`, or only from those that need them."""
    if b'"' not in cells.data:
        return cells
    rows = starting_with(cells, ord('"'), 2 if any_cell else 3)
    rows = rows[np.frombuffer(cells.data, np.uint8)[cells.ends[rows] - 1] == ord('"')]
    if not any_cell:
        rows = rows[[bool(re.fullmatch(NEEDED_QUOTES, c)) for c in take(cells, rows).strings()]]
        return replace(
            cells, rows, [c[1:-1].replace('""', '"') for c in take(cells, rows).strings()]
        )
    starts, ends = cells.starts.copy(), cells.ends.copy()
    starts[rows] += 1
    ends[rows] -= 1
    return respell(Spans(cells.data, starts, ends), b'"', lambda cell: cell.replace('""', '"'))
