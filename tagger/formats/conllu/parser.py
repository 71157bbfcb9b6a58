"""Parse CoNLL-U, and CoNLL-U Plus, whose first line names its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tagger.corpus.batch import Multiword, Spans
from tagger.corpus.parsing import Chunk, CorpusBatch, Cut, Parser, TokenLines, Wanted
from tagger.corpus.splice import distinct, equal_to, is_blank
from tagger.corpus.tag_column import (
    CONLLU_COLUMNS,
    JOINT,
    TagColumn,
    column_names,
    given_layers,
    joint_tags,
)
from tagger.errors import CorpusError
from tagger.formats.scan import MalformedLine, field, last_break, scan_conllu

GLOBAL_COLUMNS = r"#\s*global\.columns\s*=(.*)"
# In MISC, on the words whose tags a person was asked to check.
CHECK_MARK = b"Check=Yes"


@dataclass(frozen=True)
class ConlluParser(Parser):
    format = output = "conllu"
    has_ud_columns = True

    names: tuple[str, ...] = CONLLU_COLUMNS
    word: str = "form"
    # Which of upos and xpos has the tags unless one is asked for; None if the head has neither.
    filled: str | None = "upos"

    def paragraph_marks(self, data: bytes) -> list[int]:
        return [mark.start() for mark in re.finditer(rb"# new(par|doc)\b", data)]

    def document_marks(self, data: bytes) -> list[tuple[int, str]]:
        marks = re.finditer(rb"# newdoc\b(?: id *=(.*))?", data)
        return [(mark.start(), (mark[1] or b"").decode().strip()) for mark in marks]

    def last_boundary(self, pending: bytearray, searched: int, cut: Cut | None) -> int:
        return last_break(pending, searched, False)

    def _number(self, name: str) -> int:
        """The number of a column, or 0 if the file lacks it."""
        return self.names.index(name) + 1 if name in self.names else 0

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        self._refuse_other_columns(chunk)
        layout = len(self.names), self._number("id"), self._number("misc")
        try:
            (lines, bounds, joined), ranges = scan_conllu(chunk.data, *layout)
        except MalformedLine as error:
            position, cause = error.args
            raise CorpusError(
                f"{chunk.locate(position)}: {cause}. Mend the line, or if the file is not "
                "CoNLL-U, name its format with --from; `vertical` takes any columns"
            ) from None
        firsts, stops, starts, ends = ranges.T
        forms = self._cells(Spans(chunk.data, starts, ends), self.word).strings()
        multiwords = list(map(Multiword, firsts.tolist(), stops.tolist(), forms))
        words, tags, name, layers = self._cells(lines, self.word), None, None, {}
        if wanted.tags or wanted.layers:
            column = wanted.column or self._filled_column(chunk, lines)
            name = tag_column_name(self.names, column, chunk.source, self.word)
            parts = [self._cells(lines, part) for part in column_names(name)]
            tags = joint_tags(*parts) if name == JOINT else parts[0]
            if CHECK_MARK in chunk.data and self.names == CONLLU_COLUMNS:
                self._refuse_stray_tags(chunk, lines, column_names(name)[0], bool(wanted.column))
            cells = {n: self._cells(lines, n) for n in wanted.layers if n in self.names}
            layers = given_layers(cells, words, tags)
        return CorpusBatch(
            words,
            bounds,
            tags,
            joined if "misc" in self.names else None,
            multiwords,
            layers=layers,
            chunk=chunk,
            places=lines,
            token_lines=TokenLines(self.format, self.names),
            column=_recorded(name),
        )

    def _cells(self, lines: Spans, name: str) -> Spans:
        return field(lines, self._number(name))

    def _filled_column(self, chunk: Chunk, lines: Spans) -> str:
        """A model with a tagset of its own writes XPOS, and must be able to read it back."""
        if not {"upos", "xpos"} <= set(self.names):
            return "xpos" if "xpos" in self.names else "upos"
        if self.filled == "upos":
            return "upos"
        has_upos = ~is_blank(self._cells(lines, "upos"))
        if self.filled == "xpos" and has_upos.any():
            raise CorpusError(
                f"{chunk.locate(lines.starts[has_upos.argmax()])}: this word has a UPOS tag, but "
                "those at the start have only XPOS; choose with --column upos or --column xpos"
            )
        return "upos" if has_upos.any() or is_blank(self._cells(lines, "xpos")).all() else "xpos"

    def _refuse_stray_tags(self, chunk: Chunk, lines: Spans, name: str, chosen: bool) -> None:
        """Checked tags belong in the column `name`, and only if it was `chosen` in others too."""
        tags, words = self._cells(lines, name), self._cells(lines, "form")
        tagged, known = ~is_blank(tags), {*distinct(tags)[0]} - {*distinct(words)[0]}
        for other in (each for each in self.names[2:-1] if each != name):
            cells = self._cells(lines, other)
            strays = ~is_blank(cells) & (other in ("upos", "xpos") or equal_to(cells, *known))
            strays &= ~tagged if chosen else not (tagged & strays).all()
            if strays.any():
                rarer = tagged if not chosen and 0 < tagged.sum() < strays.sum() else strays
                raise CorpusError(
                    f"{chunk.locate(lines.starts[rarer.argmax()])}: there are checked tags in "
                    f"column {self._number(other)}, but column {self._number(name)} is the one "
                    "that is read. Put them all in one column"
                )

    def _refuse_other_columns(self, chunk: Chunk) -> None:
        if self.names == CONLLU_COLUMNS:
            return
        for line in re.finditer(GLOBAL_COLUMNS.encode(), chunk.data):
            if tuple(line[1].decode().lower().split()) != self.names:
                raise CorpusError(
                    f"{chunk.locate(line.start())}: the columns change here; "
                    "keep files with different columns apart"
                )


def tag_column_name(
    names: Sequence[str], column: str | int, source: str, word: str = "form"
) -> str:
    """The name of a column that was asked for."""
    if isinstance(column, int) and column <= len(names):
        column = names[column - 1]
    name = str(column).lower()
    choices = [name for name in names if name not in ("id", word, "misc")]
    if not set(column_names(name)) <= set(choices):
        raise CorpusError(
            f"{source}: has no tags in column {column}; "
            f"choose one of {', '.join(choices)} with --column"
        )
    return name


def _recorded(name: str | None) -> TagColumn:
    """The column as a model records it: None for one that plain CoNLL-U lacks."""
    if name in ("upos", "xpos", JOINT):
        return name
    return CONLLU_COLUMNS.index(name) + 1 if name in CONLLU_COLUMNS[2:9] else None
