"""`vertical`: one token a line, with its columns after it, and markup on lines of its own."""

import re
from collections.abc import Iterator

from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.chunks import Head
from tagger.corpus.columns import constant, is_last
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import Column, choose, edit, replace, respell, take, weave
from tagger.corpus.tag_column import TagColumn
from tagger.errors import CorpusError
from tagger.formats.cells import (
    alternatives,
    check_row_words,
    check_tags,
    layer_cells,
    probability_cells,
    tag_cells,
)
from tagger.formats.evidence import MIN_SAMPLE, STOPS, are_tags, has_attached_punctuation
from tagger.formats.format import Format, Options, Piece
from tagger.formats.row_sample import (
    KORP_HEADER,
    Sample,
    has_spaced_columns,
    is_markup,
    open_rows,
    split_row,
    take_sample,
)
from tagger.formats.scan import starting_with
from tagger.formats.token_rows import COMMENT, NEEDED_QUOTES, RowParser, is_prose

_ENTITY = r"&(amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});"
_TAG_LINE = r"""<[?!].*>|</?[\w:.-]+(\s+[\w:.-]+=("[^"]*"|'[^']*'|[^\s<>"']+))*\s*/?>"""
_STRUCTURE = r"(?i)</?(s|p|doc|text|sentence)[\s>]|-DOCSTART-"


class VerticalParser(RowParser):
    format = "vertical"

    @property
    def width(self) -> int:
        return self.usual_width

    def cells(self, lines: Spans, number: int) -> Spans:
        return respell(super().cells(lines, number), b"&", _expand_entities)


def _expand_entities(cell: str) -> str:
    if ";" not in cell:
        return cell
    from html import unescape

    return re.sub(_ENTITY, lambda entity: unescape(entity[0]) or entity[0], cell)


def open_vertical(head: Head, options: Options, *, full: bool = False) -> VerticalParser:
    sample = take_sample(head, full=full or options.on_trial, with_tags=options.expects_tags)
    separator = " " if has_spaced_columns([row for _, row in sample.rows]) else "\t"
    return open_rows(VerticalParser, head, sample, separator, options)


def _declares(head: Head) -> bool:
    for row in head.rows():
        if re.match(KORP_HEADER, row):
            return True
        if not row.startswith(("<!--", "<?")):
            break
    return False


def _resembles(head: Head, options: Options) -> bool:
    if options.word_column is not None:
        return not re.search("[,;]", first := next(head.rows(), "")) or "\t" in first
    if options.expects_tags:
        return _has_short_rows(head)
    return not _has_prose(head) and leaves_no_doubt(head, options)


def _token_rows(head: Head) -> Iterator[str]:
    return (row for row in head.rows() if not is_markup(row) and not re.fullmatch(COMMENT, row))


def _is_slash_tagged(row: str) -> bool:
    return all(re.fullmatch(r"\S+[/_][^\s/_]+", token) for token in row.split())


def _has_short_rows(head: Head) -> bool:
    """Whether a corpus that should have tags has one token a line."""
    first = next(_token_rows(head), "")
    if len(first.split()) > 1 and _is_slash_tagged(first):
        return False
    sample = take_sample(head)
    rows = [row.strip() for _, row in sample.rows]
    if sum(map(_is_slash_tagged, rows)) > 0.6 * len(rows):
        return False
    tabbed = sum("\t" in row and not is_prose(row.partition("\t")[0]) for row in rows)
    alone = [row for row in rows if len(row) <= 40 and len(row.split()) == 1]
    if tabbed:
        return tabbed + len(alone) >= 0.8 * len(rows)
    if not all(re.fullmatch(_TAG_LINE, line) for line in sample.markup) and not rows:
        return False
    if len(rows) < 2 and not sample.markup:
        return False
    if len(alone) >= 0.8 * len(rows):
        return sum(bool(re.search(r"\w\w[.,;!?]|[,;]\S\S", row)) for row in alone) <= 0.3 * len(
            rows
        )
    cells = [row.split() for row in rows]
    tags = [row[1] for row in cells if len(row) > 1]
    even = sum(len(row) == len(cells[-1]) for row in cells) >= 0.8 * len(rows)
    tagged = not any(map(str.islower, tags)) or (
        len(tags) >= MIN_SAMPLE and len(set(tags)) < 0.4 * len(tags)
    )
    return has_spaced_columns(rows) and even and tagged and not "".join(rows).isupper()


def _has_prose(head: Head) -> bool:
    """It stops at the first sign, so that running text on a pipe does not wait."""
    number = -1
    for row in head.rows():
        if re.fullmatch(f"{_TAG_LINE}|{COMMENT}|-DOCSTART-.*", row):
            continue
        if is_markup(row):
            return True
        number += 1
        first, *others = row.split()
        if has_attached_punctuation(first) and not others:
            return True
        if "\t" in row:
            if any(map(is_prose, row.split("\t"))):
                return True
        elif others:
            # With spaces between columns, some column is not a word.
            words = all(other.islower() for other in others)
            if (words and number == 0) or (is_prose(row) and re.search(r"[a-z][.,;!?]$", row)):
                return True
    return False


def leaves_no_doubt(head: Head, options: Options) -> bool:
    """Whether a source that may be running text is surely a vertical file."""
    sample = take_sample(head, full=True)
    parser = open_vertical(head, options, full=True)
    rows = [
        split_row(row, parser.separator, parser.quoted)
        for line, row in sample.rows
        if line > parser.header_line
    ]
    rows = [row for row in rows if len(row) >= parser.columns.word]
    words = [row[parser.columns.word - 1] for row in rows]
    structured = any(re.match(_STRUCTURE, line) for line in sample.markup)
    if sum(" " in word for word in words) > len(words) / 3 or (sample.markup and not structured):
        return False
    if "\t" in parser.header and parser.header_line == sample.rows[0][0]:
        # The last columns may have yet to be filled, but no row is wider than its header.
        return all(len(row) <= parser.usual_width for row in rows) and (
            len(rows) == len(sample.rows) - 1 and all(words)
        )
    if not rows or (parser.header and parser.header_line > sample.rows[0][0]):
        return False
    if width := max(map(len, rows)) - 1:
        enclosed = structured and parser.separator == "\t" and parser.usual_width > 0
        found = enclosed or _has_tag_column(rows, parser.columns.word, width + 1, head.name)
    else:
        stops = sum(word in (",", *STOPS) for word in words)
        spaced = sum(" " in word for word in words)
        found = (structured or 0 < stops <= len(words) / 2) and spaced <= len(words) / MIN_SAMPLE
    if found:
        _refuse_words_in_brackets(sample, head.name)
    return found


def _has_tag_column(rows: list[list[str]], word: int, width: int, source: str) -> bool:
    even = [row for row in rows if len(row) == width or (len(row) > 1 and "" in row)]
    if len(even) < 0.9 * len(rows):
        return False
    columns = [
        [(row[word - 1], row[n]) for row in even if row[n:] and row[n]] for n in range(width)
    ]
    columns.append([(row[word - 1], row[-1]) for row in even])
    doubt = None
    for pairs in columns[word:]:
        try:
            if len(pairs) >= 0.9 * len(even) and are_tags(pairs, source, "vertical"):
                return True
        except CorpusError as error:
            doubt = doubt or error
    if doubt:
        raise doubt
    # Numbered words, or words with their lemmas.
    stops = sum(row[word - 1] in STOPS for row in even)
    return (
        len(even) >= MIN_SAMPLE
        and len(even) / 60 < stops < len(even) / 3
        and (
            width == word or all(row[-1] == row[word - 1] for row in even if row[word - 1] in STOPS)
        )
    )


def _refuse_words_in_brackets(sample: Sample, source: str) -> None:
    """An element that is opened twice and never closed is more likely a word, as `<unk>` is."""
    for line in sample.markup:
        bare = re.fullmatch(r"<\w+>", line) and not re.match(_STRUCTURE, line)
        if bare and sample.markup.count(line) > 1 and f"</{line[1:]}" not in sample.markup:
            raise CorpusError(
                f"{source}: {line} may be markup or a word; pass --from vertical or --from text"
            )


def _escaped(value: str) -> str:
    return value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _tag_cell(name: str, before: str, after: str = "") -> str:
    return before + _guarded_quotes(_escaped(name)) + after


def _guarded_quotes(value: str) -> str:
    return "&quot;" + value[1:] if re.fullmatch(NEEDED_QUOTES, value) else value


def _as_it_reads_back(values: Spans) -> Spans:
    """Escape only what the parser would take for an entity, or for a spreadsheet's quotes."""
    values = respell(values, b"&", lambda value: re.sub(_ENTITY, r"&amp;\1;", value))
    rows = starting_with(values, ord('"'), 3)
    return replace(values, rows, list(map(_guarded_quotes, take(values, rows).strings())))


def added_cells(tagging: Tagging, separator: str, *, in_markup: bool) -> list[Column]:
    """The columns that tagging gives each token, each after a separator."""
    check_tags(tagging, "vertical", "\t\n\r" + separator)
    before = constant(separator, len(tagging.tags))
    cells: list[Column] = [tag_cells(tagging.names, tagging.tags, _tag_cell, separator)]
    for values in layer_cells(tagging, "\t\n\r" + separator).values():
        spelled = respell(values, b"&<>", _escaped) if in_markup else _as_it_reads_back(values)
        cells += [before, spelled]
    if tagging.confidence is not None:
        status = choose(tagging.guessed, f"{separator}known", f"{separator}guessed")
        cells += [before, probability_cells(tagging.confidence), status]
    for tags, probabilities in alternatives(tagging):
        names = tag_cells(tagging.names, tags, _tag_cell, separator, separator)
        cells += [names, probabilities, choose(tags < 0, "", "_")]
    return cells


def added_names(tagging: Tagging, taken: tuple[str, ...] = ()) -> list[str]:
    """What a header calls the `added_cells`, given the names that it already has."""
    names = ["tag", *tagging.layers]
    if tagging.confidence is not None:
        names += ["confidence", "guessed"]
    for rank in range(1, len(alternatives(tagging)) + 1):
        names += [f"alternative{rank}", f"probability{rank}"]
    while not {name.lower() for name in taken}.isdisjoint(names):
        names = [f"new_{name}" for name in names]
    return names


def _with_longer_header(data: bytes, parser: VerticalParser, tagging: Tagging) -> bytes:
    names = added_names(tagging, parser.columns.names)
    if parser.header:
        pattern = rb"(?m)^((?:\xef\xbb\xbf)? *)(%b[ \t]*)(\r*)$" % re.escape(parser.header.encode())
        added = "".join(parser.separator + name for name in names)
    else:
        pattern, added = KORP_HEADER.encode(), "".join(f" {name}" for name in names)
    if (parser.header or "#vrt").encode() not in data:
        return data
    return re.sub(pattern, lambda line: line[1] + line[2] + added.encode() + line[3], data)


def _write(batch: CorpusBatch, tagging: Tagging, column: TagColumn) -> Piece:
    parser, lines = batch.parser, batch.places
    if not isinstance(parser, VerticalParser) or lines is None:
        check_row_words(batch, "vertical")
        cells = added_cells(tagging, "\t", in_markup=False)
        line_ends = choose(is_last(batch), "\n", "\n\n")
        return Piece(weave(_as_it_reads_back(batch.words), *cells, line_ends).data)
    cells = added_cells(tagging, parser.separator, in_markup=True)
    data = edit([(Spans(lines.data, lines.ends, lines.ends), cells)])
    if parser.columns.names:
        data = _with_longer_header(data, parser, tagging)
    return Piece(data, passed_through=True)


VERTICAL = Format(
    "vertical",
    ("vrt", "vert", "vertical"),
    open_vertical,
    output="vertical",
    write=_write,
    has_room=True,
    declares=_declares,
    resembles=_resembles,
)
