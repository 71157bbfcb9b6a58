"""Which row of a table is its header, and what each column holds."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import containing, take
from tagger.corpus.tag_column import COLUMNS, TagColumn
from tagger.corpus.tagsets import is_well_known
from tagger.errors import CorpusError
from tagger.formats.base import Layout, Options, column_named, find_column, plain_name
from tagger.formats.detect.evidence import MIN_SAMPLE, is_prose, wrong_guess
from tagger.formats.plain.vertical import ColumnMap, VerticalParser

Row = Sequence[str]
# A title and notes may stand above the header.
MAX_TITLE_ROWS = 5

# The names that headers give to each thing, without case or punctuation. Earlier ones win.
_WORD_NAMES = ("word", "form", "token", "wordform", "words", "tokens", "orth")
TAG_NAMES = ("upos", "upostag", "pos", "postag", "partofspeech", "tag", "tags", "xpos", "xpostag")
_LAYERS = {
    "lemma": ("lemma", "lemmas", "lemme", "baseform"),
    "xpos": ("xpos", "xpostag"),
    "feats": ("feats", "features", "morph"),
}
_SENTENCE = r"(sent|sentence|satz)(id|no|nr|num|number|idx|index)?"
_DOCUMENT = r"(doc|document|file)(id|no|nr|num|number|name)?|textid"
_FEATURES = r"[A-Z][\w\[\]]*=[^|=\s]+(\|[A-Z][\w\[\]]*=[^|=\s]+)*"


class TokenRows(NamedTuple):
    """The first rows of a file with a token in each, below any header."""

    names: Row
    rows: list[Row]
    # The line of the first of them, and whether anything stands above the header.
    line: int
    is_titled: bool
    # Whether something other than a column says where sentences end.
    marks_sentences: bool


def find_header(rows: Sequence[Row], is_named: Callable[[Row], bool]) -> int:
    """Which row `is_named`, or -1. Rows above it must be narrower, or apart from it."""
    filled = [at for at, row in enumerate(rows) if any(row)]
    for rank, at in enumerate(filled[: MAX_TITLE_ROWS + 1]):
        *above, width = (sum(map(bool, rows[n])) for n in filled[: rank + 1])
        # A first row of plain names is no title, but a header whose names we do not know.
        is_title = not all(re.fullmatch(r"[^\W\d][^:]*|", cell) for cell in rows[filled[0]])
        is_apart = is_title and width > 1 and not any(rows[at - 1])
        if is_named(rows[at]) and (is_apart or max(above, default=0) < width):
            return at
    return -1


def word_column(row: Row, options: Options) -> int:
    """The column that a row would name as that of the words, if it were a header; or else 0."""
    chosen = options.word_column
    return column_named(row, *([chosen] if isinstance(chosen, str) else _WORD_NAMES))


def _matching(names: Row, pattern: str) -> int:
    found = (n for n, name in enumerate(names, 1) if re.fullmatch(pattern, plain_name(name)))
    return next(found, 0)


def is_header(row: Row, options: Options) -> bool:
    chosen = [c for c in (options.column, options.word_column) if isinstance(c, str)]
    if column_named(row, *(name for name in chosen if name not in COLUMNS)):
        return True
    roles = [
        column_named(row, *names)
        for names in (_WORD_NAMES, (*TAG_NAMES, "label"), *_LAYERS.values(), ["id"])
    ]
    roles += [_matching(row, _SENTENCE), _matching(row, _DOCUMENT)]
    # `word NOUN word` is a token, and so is `lemma NOUN lemma`.
    tagged = any(is_well_known(cell) and cell != "POS" for cell in row)
    names = [cell for cell in row if cell]
    distinct = len(set(names)) == len(names)
    return len(set(roles) - {0}) > max(1, len(names) / 8) and distinct and not tagged


def token_layout(
    make: Callable[..., VerticalParser], sample: TokenRows, options: Options, source: str
) -> Layout:
    """`make` is a class of parser, which has been told all that does not depend on the columns."""
    names, rows = sample.names, sample.rows
    columns, notes = _map_columns(names, rows, options, source), []
    word = columns.word
    words = [row[word - 1] for row in rows if word < len(row)]
    refuse_lists(words, source)
    if options.word_column is None and not names and are_known_tags(words):
        raise CorpusError(
            f"{source}: column {word} holds tags, not words. Are the word and tag "
            f"columns swapped? Pass --word-column {word + 1} --column {word}"
        )
    tags = [row[columns.tag - 1] for row in rows if columns.tag <= len(row)]
    chosen = names or isinstance(options.column, int) or not options.expects_tags
    if not chosen and len(tags) > MIN_SAMPLE and stands_out(tags):
        raise CorpusError(
            f"{source}:{sample.line}: this row looks like a header. If it is, name the "
            f"tags' column with --column {tags[0]!r}; if not, pass --column {columns.tag}"
        )
    if sample.is_titled:
        notes.append("the rows above the header were skipped")
    if not names and options.word_column is None and word > 1:
        notes.append(f"the words were read from column {word}; --word-column chooses another")
    if options.expects_tags and not names and options.column is None and columns.tag > 2:
        notes.append(f"the tags were read from column {columns.tag}; --column chooses another")
    counts = [row[columns.counter - 1] for row in rows if 0 < columns.counter <= len(row)]
    marked = sample.marks_sentences or columns.sentence or columns.first_count in counts[1:]
    parser = make(
        columns,
        usual_width=len(names) or usual_width(rows),
        splits_at_stops=not marked,
        sample_tags=frozenset(tags),
    )
    check = _refuse_prose if options.guessed and not options.expects_tags else None
    return Layout(parser, [f"{source}: {note}" for note in notes], check)


def refuse_lists(cells: Row, source: str) -> None:
    """Parquet, and CSV from pandas, may have a sentence's words as a list in one cell."""
    lists = [cell for cell in cells if re.fullmatch(r"""(?s)\[["'].+["']\]""", cell)]
    if len(lists) > len(cells) / 2:
        raise CorpusError(
            f"{source}: its cells hold lists, such as {lists[0][:40]}; save it as jsonl, which "
            'may have a list of "tokens" on each line'
        )


def _refuse_prose(batch: CorpusBatch) -> None:
    """Running text, however far on, disproves a guess that each row is a token."""
    rows = containing(batch.words, b" ")
    for row, word in zip(rows, take(batch.words, rows).strings(), strict=True):
        if batch.parser and is_prose(word):
            raise wrong_guess(batch.locate(row), batch.parser.format)


def trimmed(cells: Iterable[str]) -> list[str]:
    """A row's cells without the spaces around them, less the empty ones at its end."""
    row = [cell.strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def usual_width(rows: Sequence[Row]) -> int:
    """Rows with only a word are those that have yet to be tagged."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    return width if count >= 0.6 * widths.total() else 0


def are_known_tags(cells: list[str]) -> bool:
    return len(set(filter(str.isalpha, cells))) > 2 and all(map(is_well_known, cells))


def stands_out(tags: list[str]) -> bool:
    """Whether the first tag is so unlike the others that it may be the name of their column."""
    first, *others = tags
    if first in others or not "".join(others).isupper():
        return False
    return first == "POS" or (first != first.upper() and not is_well_known(first.upper()))


def _map_columns(names: Row, rows: Sequence[Row], options: Options, source: str) -> ColumnMap:
    """`names` are those of the header, if there is one, and `rows` a sample of the others."""
    width = max(map(len, [names, *rows]))
    cells = {n: [row[n - 1] if n <= len(row) else "" for row in rows] for n in range(1, width + 1)}
    if options.word_column is None:
        word = column_named(names, *_WORD_NAMES) or _first_words(cells, options.column)
    else:
        word = find_column(names, options.word_column, source)
    if rows and word > width:
        raise CorpusError(f"{source}: has no column {word}, only {width}; change --word-column")
    keys = [n for n in range(1, min(word, width + 1)) if _are_numbers(cells[n])]
    sentence, document = _matching(names, _SENTENCE), _matching(names, _DOCUMENT)
    counter = max(
        (n for n in keys if n not in (sentence, document) and _counts_up(cells[n])), default=0
    )
    others = [n for n in cells if n != word and n not in keys and not _counts_up(cells[n])]
    if names:
        layers = {
            layer: n for layer, known in _LAYERS.items() if (n := column_named(names, *known))
        }
    else:
        layers = _find_layers({n: cells[n] for n in others}, cells.get(word, []))
        sentence = max((n for n in keys if n != counter), default=0)
    free = [n for n in others if n not in (*layers.values(), sentence, document)]
    # A column with nothing in it is the tag column of a file that has yet to be tagged.
    tag = column_named(names, *TAG_NAMES) or min(
        free, key=lambda n: (n < word, n), default=max(width, word) + 1
    )
    if not names and width == 2 and word == 1:
        tag, layers = 2, {}
    first = min(filter(_is_count, cells.get(counter, [])), key=float, default="1")
    return ColumnMap(tuple(names), word, tag, layers, sentence, document, counter, first)


def _is_count(cell: str) -> bool:
    """A spreadsheet may have written 2 as 2.0 or 2E+00."""
    return bool(re.fullmatch(r"\d{1,19}(\.0+)?|\d(\.\d+)?E\+0\d", cell))


def _are_numbers(cells: Row) -> bool:
    """Ranges such as 2-3 may stand among them."""
    whole = sum(map(_is_count, cells))
    ids = sum(_is_count(cell) or bool(re.fullmatch(r"\d+[-.]\d+", cell)) for cell in cells)
    return whole > len(cells) / 2 and ids >= 0.9 * len(cells)


def _counts_up(cells: Row) -> bool:
    if not _are_numbers(cells):
        return False
    numbers = [round(float(cell)) for cell in cells if _is_count(cell)]
    steps = [b == a + 1 for a, b in pairwise(numbers) if b > 1 or b == a + 1]
    return sum(steps) >= 0.9 * len(steps) > 0 and max(numbers) > 1


def _first_words(cells: dict[int, list[str]], tag: TagColumn) -> int:
    """The first column after any that number the sentences and words."""
    number = 1
    while number + 1 in cells and _are_numbers(cells[number]):
        number += 1
    if number == tag == 1:
        return 2
    # Numbers that have tags are words.
    if number > 1 and (number == tag or all(map(is_well_known, cells[number]))):
        return number - 1
    return number


def _find_layers(cells: dict[int, list[str]], words: Row) -> dict[str, int]:
    layers = {}
    long = [at for at, word in enumerate(words) if len(word) > 2 and word.isalpha()]

    def likeness(number: int) -> int:
        column = cells[number]
        return sum(column[at][:3] in (words[at][:3], words[at][:3].lower()) for at in long)

    lemma = max(cells, key=likeness, default=0)
    if lemma and likeness(lemma) > len(long) / 3:
        layers["lemma"] = lemma
    for number, column in list(cells.items())[1:]:
        values = set(column) - {"", "_"}
        if values and all(re.fullmatch(_FEATURES, value) for value in values):
            layers.setdefault("feats", number)
    return layers
