"""Whether a source of no known format has one token a line."""

import re
from contextlib import suppress

from tagger.corpus.chunks import Head
from tagger.errors import CorpusError
from tagger.formats.base import Options
from tagger.formats.evidence import (
    MIN_SAMPLE,
    STOPS,
    DoubtfulFormat,
    are_names,
    are_tags,
    has_attached_punctuation,
)
from tagger.formats.row_sample import Sample, is_markup, open_rows, split_row, take_sample
from tagger.formats.token_rows import COMMENT, RowParser, is_prose

_ELEMENT = r"""<[?!].*>|</?[\w:.-]+(\s+[\w:.-]+=("[^"]*"|'[^']*'|[^\s<>"']+))*\s*/?>"""
_NOT_A_TOKEN = f"{_ELEMENT}|{COMMENT}|-DOCSTART-.*"
_STRUCTURE = r"(?i)</?(s|p|doc|text|sentence)[\s>]|-DOCSTART-"


def resembles_vertical(head: Head, options: Options) -> bool:
    if options.word_column is not None:
        return not re.search("[,;]", first := next(head.rows(), "")) or "\t" in first
    if options.expects_tags:
        return _has_short_rows(head)
    return not _has_prose(head) and leaves_no_doubt(head, options)


def _is_slash_tagged(row: str) -> bool:
    return all(re.fullmatch(r"\S+[/_][^\s/_]+", token) for token in row.split())


def _has_short_rows(head: Head) -> bool:
    """For a corpus that should have tags, and so cannot be running text, the shape is enough."""
    first = next((row for row in head.rows() if not re.fullmatch(_NOT_A_TOKEN, row)), "")
    if is_markup(first) or (len(first.split()) > 1 and _is_slash_tagged(first)):
        return False
    sample = take_sample(head)
    rows = [row.strip() for _, row in sample.rows]
    if sum(map(_is_slash_tagged, rows)) > 0.6 * len(rows):
        return False
    tabbed = sum("\t" in row and not is_prose(row.partition("\t")[0]) for row in rows)
    alone = [row for row in rows if len(row) <= 40 and len(row.split()) == 1]
    if tabbed:
        return tabbed + len(alone) >= 0.8 * len(rows)
    if len(rows) < 2 and not sample.markup:
        return False
    if len(alone) >= 0.8 * len(rows):
        punctuated = sum(bool(re.search(r"\w\w[.,;!?]|[,;]\S\S", row)) for row in alone)
        return punctuated <= 0.3 * len(rows)
    cells = [row.split() for row in rows]
    tags = [row[1] for row in cells if len(row) > 1]
    even = sum(len(row) == len(cells[-1]) for row in cells) >= 0.8 * len(rows)
    recurring = len(tags) >= MIN_SAMPLE and len(set(tags)) < 0.4 * len(tags)
    tagged = recurring or not any(map(str.islower, tags))
    return sample.separator == " " and even and tagged and not "".join(rows).isupper()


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


def leaves_no_doubt(head: Head, options: Options) -> bool:
    """Whether a source that may be running text is surely a vertical file."""
    sample = take_sample(head, full=True)
    parser = open_rows(RowParser, head, sample, options)
    word = parser.columns.word
    body = [row for line, row in sample.rows if line > parser.header_line]
    rows = [split_row(row, parser.separator, parser.quoted) for row in body]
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
        found = (structured and parser.separator == "\t") or has_tags(rows, word, head.name)
    else:
        stops = sum(word in (",", *STOPS) for word in words)
        # Vietnamese has spaces in a fifth of its words, but then so has a short list.
        few_spaces = not spaced or len(words) >= 5 * MIN_SAMPLE
        found = bool(words) and few_spaces and (structured or 0 < stops <= len(words) / 2)
    if found:
        _refuse_words_in_brackets(sample, head.name)
    return found


def has_tags(rows: list[list[str]], word: int, source: str) -> bool:
    """Whether what stands beside the words is surely their numbers, lemmas or tags."""
    width = max(map(len, rows))
    even = [row for row in rows if len(row) == width or "" in row]
    if len(even) < 0.9 * len(rows):
        return False
    # Where tabs line the tags up, they are each row's last cell.
    columns = [[(row[word - 1], row[-1]) for row in even]]
    columns += [
        [(row[word - 1], row[n]) for row in even if any(row[n : n + 1])] for n in range(word, width)
    ]
    columns = [pairs for pairs in columns if width > word and len(pairs) >= 0.9 * len(even)]
    for pairs in columns:
        with suppress(DoubtfulFormat):
            if are_tags(pairs, source, "vertical"):
                return True
    stops = sum(row[word - 1] in STOPS for row in even)
    in_sentences = len(even) >= MIN_SAMPLE and len(even) / 60 < stops < len(even) / 3
    # The last cell is the word itself, or its lemma.
    alike = sum(row[-1][:2].lower() == row[word - 1][:2].lower() for row in even)
    if in_sentences and alike > 0.7 * len(even):
        return True
    return any(are_tags(pairs, source, "vertical") for pairs in columns)


def _refuse_words_in_brackets(sample: Sample, source: str) -> None:
    """An element that is opened twice and never closed is more likely a word, as `<unk>` is."""
    for line in sample.markup:
        bare = re.fullmatch(r"<\w+>", line) and not re.match(_STRUCTURE, line)
        if bare and sample.markup.count(line) > 1 and f"</{line[1:]}" not in sample.markup:
            raise CorpusError(
                f"{source}: {line} may be markup or a word; pass --from vertical or --from text"
            )
