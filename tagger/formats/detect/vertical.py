"""Whether a source has one token a line, and how such lines are laid out."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from tagger.errors import CorpusError
from tagger.formats.base import Head, Layout, Options
from tagger.formats.detect.columns import (
    Row,
    TokenRows,
    are_known_tags,
    find_header,
    is_header,
    stands_out,
    token_layout,
    trimmed,
)
from tagger.formats.detect.evidence import (
    MIN_SAMPLE,
    are_names,
    are_tags,
    doubtful_tags,
    has_attached_punctuation,
    is_prose,
)
from tagger.formats.plain.vertical import COMMENT, KORP_HEADER, STOPS, VerticalParser

_SAMPLE_ROWS = 200
_QUOTED_CELL = r'^"[^\t]+"\t|\t"[^\t]+"(\t|$)'
_ELEMENT = r"""<[?!].*>|</?[\w:.-]+(\s+[\w:.-]+=("[^"]*"|'[^']*'|[^\s<>"']+))*\s*/?>"""
_NOT_A_TOKEN = f"{_ELEMENT}|{COMMENT}|-DOCSTART-.*"
_SLASH_TAGGED = r"\s*(?>\S+[/_][^\s/_]+(\s+|$))+"
_STRUCTURE = r"(?i)</?(s|p|doc|text|sentence)[\s>]|-DOCSTART-"


class _LineSample(NamedTuple):
    """The first rows of tokens, each with the number of its line, and what stands among them."""

    rows: list[tuple[int, str]]
    markup: list[str]
    has_comments: bool
    marks_sentences: bool
    separator: str


def is_markup(line: str) -> bool:
    """As `scan.scan_vertical` has it."""
    bracketed = len(line) > 2 and line[0] + line[-1] == "<>"
    return (bracketed and ("\t" not in line or line[-2] == '"')) or line.startswith("-DOCSTART-")


def _take_sample(head: Head, *, full: bool = False, with_tags: bool = True) -> _LineSample:
    """Unless it must be `full`, stop at a first sentence that leaves nothing open."""
    rows: list[tuple[int, str]] = []
    markup: list[str] = []
    comments = marked = False
    last = ""
    for number, line in enumerate(head.lines(), 1):
        bare = line.strip()
        if not bare:
            last = "blank after row" if last.endswith("row") else ""
            ended = True
        elif is_markup(bare):
            markup.append(bare)
            ended = bool(re.match(r"(?i)</?(s|sentence)[\s>]", bare))
            marked, last = marked or ended, ""
        elif re.fullmatch(COMMENT, bare):
            comments, ended = True, False
        else:
            marked |= last == "blank after row" and len(rows) > 1
            rows.append((number, line.strip(" \xa0")))
            last, ended = "row", False
        if ended and not full and _leaves_nothing_open([row for _, row in rows], with_tags):
            marked = True
            break
        if len(rows) == _SAMPLE_ROWS:
            break
    separator = " " if _has_spaced_columns([row for _, row in rows]) else "\t"
    return _LineSample(rows, markup, comments, marked, separator)


def _leaves_nothing_open(rows: list[str], with_tags: bool) -> bool:
    """Whether the rows are plainly one sentence of words, and any tags plainly follow them."""
    if not rows:
        return False
    separator = " " if _has_spaced_columns(rows) else "\t"
    cells = [_split(row, separator) for row in rows]
    words = [row[0] for row in cells]
    return not (
        (with_tags and max(map(len, cells)) > 2)
        or " " in "".join(words)
        or (len(cells[0]) > 1 and words[0].isdecimal())
        or (len(rows) == 1 and is_header(cells[0], Options()))
        or (with_tags and stands_out([row[-1] for row in cells]))
        or are_known_tags(words)
        or any(word in STOPS and after not in STOPS for word, after in pairwise(words))
    )


def _split(row: str, separator: str, quoted: bool = False) -> list[str]:
    cells = trimmed(row.split(separator if separator == "\t" else None))
    return [re.sub(r'^"(.*)"$', r"\1", c).replace('""', '"') for c in cells] if quoted else cells


def _has_spaced_columns(rows: list[str]) -> bool:
    """Whether spaces part the columns. A row or two may be names such as New York."""
    spaced = [row.split() for row in rows if "\t" not in row.strip() and len(row.split()) > 1]
    if not spaced or len(spaced) < 0.8 * len(rows):
        return False
    return len(spaced) > 2 or "".join(cells[1] for cells in spaced).isupper()


def vertical_layout(head: Head, options: Options, *, full: bool = False) -> Layout:
    full = full or (options.guessed and not options.expects_tags)
    return _layout(head, _take_sample(head, full=full, with_tags=options.expects_tags), options)


def _layout(head: Head, sample: _LineSample, options: Options) -> Layout:
    texts, separator = [row for _, row in sample.rows], sample.separator
    quoted = sum(bool(re.search(_QUOTED_CELL, row.rstrip())) for row in texts) > len(texts) / 2
    rows = [_split(row, separator, quoted) for row in texts]
    at = find_header(rows, partial(is_header, options=options))
    korp = filter(None, (re.match(KORP_HEADER, line) for line in sample.markup))
    names = rows[at] if at >= 0 else next((header[2].split() for header in korp), [])
    body: list[Row] = [*rows[at + 1 :]]
    filled = {len(row) - row.count("") for row in body}
    aligned = separator == "\t" and not names and not isinstance(options.column, int)
    aligned &= any("" in row[1:] for row in body) and (len(filled) == 1 or filled == {1, 2})
    if aligned:
        body = [[row[0], *filter(None, row[1:])] for row in body]
    make = partial(
        VerticalParser,
        separator=separator,
        header=texts[at].rstrip() if at >= 0 else "",
        header_line=sample.rows[at][0] if at >= 0 else 0,
        has_markup=bool(sample.markup) or not options.guessed,
        has_comments=sample.has_comments,
        aligned=aligned,
        quoted=quoted,
    )
    line = sample.rows[0][0] if rows else 1
    tokens = TokenRows(names, body, line, at > 0, sample.marks_sentences)
    return token_layout(make, tokens, options, head.name)


def resembles_vertical(head: Head, options: Options) -> bool:
    first = next((row for row in head.rows() if not re.fullmatch(_NOT_A_TOKEN, row)), "")
    if is_markup(first) or (first.split()[1:] and re.fullmatch(_SLASH_TAGGED, first)):
        return False
    if not options.expects_tags and _has_prose(head):
        return False
    sample = _take_sample(head, full=not options.expects_tags)
    slashed = [row for _, row in sample.rows if re.fullmatch(_SLASH_TAGGED, row)]
    if len(slashed) > 0.6 * len(sample.rows):
        return False
    return (
        _has_short_rows(sample) if options.expects_tags else _is_beyond_doubt(head, sample, options)
    )


def _has_short_rows(sample: _LineSample) -> bool:
    """For a corpus that should have tags, and so cannot be running text, the shape is enough."""
    rows = [_split(row, sample.separator) for _, row in sample.rows]
    if sample.separator == " ":
        tags = [row[1] for row in rows if len(row) == len(rows[-1]) > 1]
        recurring = len(tags) >= MIN_SAMPLE and len(set(tags)) < 0.4 * len(tags)
        return len(tags) >= max(2, 0.8 * len(rows)) and (
            recurring or not any(map(str.islower, tags))
        )
    tabbed = sum(not is_prose(row[0]) for row in rows if row[1:])
    alone = sum(
        not re.search(r" |.{41}|\w\w[.,;!?]|[,;]\S\S", row[0]) for row in rows if not row[1:]
    )
    return bool(tabbed or rows[1:] or sample.markup) and tabbed + alone >= 0.8 * len(rows)


def _has_prose(head: Head) -> bool:
    """It stops at the first sign, so that running text on a pipe does not wait."""
    punctuated = 0
    for number, row in enumerate(r for r in head.rows() if not re.fullmatch(_NOT_A_TOKEN, r)):
        _, *others = row.split()
        punctuated += not others and has_attached_punctuation(row)
        if "\t" in row:
            prose = any(map(is_prose, row.split("\t")))
        else:
            # Where spaces part the columns, some column is not a word, and none ends a sentence.
            only_words = number == 0 and len(others) > 1 and all(map(str.islower, others))
            prose = only_words or (is_prose(row) and bool(re.search(r"[a-z][.,;!?]$", row)))
        if prose or is_markup(row) or punctuated > number / MIN_SAMPLE:
            return True
    return False


def _is_beyond_doubt(head: Head, sample: _LineSample, options: Options) -> bool:
    """Whether a source that may be running text is surely a vertical file."""
    parser = _layout(head, sample, options).parser
    assert isinstance(parser, VerticalParser)
    word = parser.columns.word
    body = [row for line, row in sample.rows if line > parser.header_line]
    rows = [_split(row, parser.separator, parser.quoted) for row in body]
    words = [row[word - 1] if word <= len(row) else "" for row in rows]
    spaced = sum(" " in word for word in words)
    structured = any(re.match(_STRUCTURE, line) for line in sample.markup)
    titled = len(body) < len(sample.rows) - 1
    if titled or not all(words) or spaced > len(words) / 3 or (sample.markup and not structured):
        return False
    width = max(map(len, rows), default=0)
    if "\t" in parser.header:
        return 0 < width <= parser.usual_width and are_names(parser.columns.names)
    if width > 1:
        verdict = (structured and parser.separator == "\t") or has_tags(rows, word)
        if verdict is None:
            raise doubtful_tags(head.name, "vertical", body[0])
    else:
        stops = sum(word in (",", *STOPS) for word in words)
        # Vietnamese has spaces in a fifth of its words, but then so has a short list.
        few_spaces = not spaced or len(words) >= 5 * MIN_SAMPLE
        verdict = bool(words) and few_spaces and (structured or 0 < stops <= len(words) / 2)
    # An element that is opened twice and never closed may be a word, as <unk> is.
    for line, times in Counter(sample.markup).items():
        is_bare = re.fullmatch(r"<\w+>", line) and not re.match(_STRUCTURE, line)
        if verdict and is_bare and times > 1 and f"</{line[1:]}" not in sample.markup:
            raise CorpusError(
                f"{head.name}: {line} may be markup or a word; pass --from vertical or --from text"
            )
    return verdict


def has_tags(rows: Sequence[Row], word: int) -> bool | None:
    """Whether numbers, lemmas or tags stand beside the words, or None if that is in doubt."""
    width = max(map(len, rows))
    even = [row for row in rows if len(row) == width or "" in row]
    if len(even) < 0.9 * len(rows):
        return False
    stops = sum(row[word - 1] in STOPS for row in even)
    in_sentences = len(even) >= MIN_SAMPLE and len(even) / 60 < stops < len(even) / 3
    # The last cell is the word itself, or its lemma.
    alike = sum(row[-1][:2].lower() == row[word - 1][:2].lower() for row in even)
    if in_sentences and alike > 0.7 * len(even):
        return True
    # Where tabs line the tags up, they are each row's last cell.
    columns = (
        [(row[word - 1], row[at]) for row in even if at < len(row) and row[at]]
        for at in ([*range(word, width), -1] if width > word else [])
    )
    verdicts = [are_tags(pairs) for pairs in columns if len(pairs) >= 0.9 * len(even)]
    return any(verdicts) or (None if None in verdicts else False)
