"""Work out what each column of a token table holds, from its header or else from its rows."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from tagger.corpus.tag_column import COLUMNS, JOINT, TagColumn
from tagger.corpus.tagsets import is_well_known
from tagger.errors import CorpusError
from tagger.formats.base import Options

Row = Sequence[str]

# The names that headers give to each thing, without case or punctuation. Earlier ones win.
_WORD = ("word", "form", "token", "wordform", "words", "tokens", "orth")
_TAG = ("upos", "upostag", "pos", "postag", "partofspeech", "tag", "tags", "xpos", "xpostag")
_LAYERS = {
    "lemma": ("lemma", "lemmas", "lemme", "baseform"),
    "xpos": ("xpos", "xpostag"),
    "feats": ("feats", "features", "morph"),
}
_SENTENCE = r"(sent|sentence|satz)(id|no|nr|num|number|idx|index)?"
_DOCUMENT = r"(doc|document|file)(id|no|nr|num|number|name)?|textid"
_FEATURES = r"[A-Z][\w\[\]]*=[^|=\s]+(\|[A-Z][\w\[\]]*=[^|=\s]+)*"


class ColumnMap(NamedTuple):
    """Columns are numbered from 1, and 0 is none."""

    names: tuple[str, ...]
    word: int
    tag: int
    layers: dict[str, int]
    # A new sentence starts where one of these changes.
    sentence: int = 0
    document: int = 0
    # It numbers the words of each sentence, starting at `first_count`.
    counter: int = 0
    first_count: str = "1"

    def tag_column(self, column: TagColumn, source: str) -> int:
        """The number of the column that was asked for."""
        if column in COLUMNS:
            name = "upos" if column == JOINT else str(column)
            return _named(self.names, [name, f"{name}tag"]) or self.tag
        number = self.tag if column is None else find_column(self.names, column, source)
        if number == self.word:
            raise CorpusError(
                f"{source}: column {number} holds the words, so it cannot hold the tags too; "
                "choose with --column and --word-column"
            )
        return number


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()) or name


def _named(names: Row, wanted: Iterable[str]) -> int:
    plain = [_plain(name) for name in names]
    return next((plain.index(name) + 1 for name in wanted if name in plain), 0)


def _matching(names: Row, pattern: str) -> int:
    return next((n for n, name in enumerate(names, 1) if re.fullmatch(pattern, _plain(name))), 0)


def find_column(names: Row, column: str | int, source: str) -> int:
    if isinstance(column, int):
        return column
    if number := names.index(column) + 1 if column in names else _named(names, [_plain(column)]):
        return number
    choices = f"choose from {', '.join(names)}" if names else "with no header, give its number"
    raise CorpusError(f"{source}: unknown column {column!r}; {choices}")


def names_words(row: Row, options: Options) -> bool:
    """Whether a row could be a header that names the column of words."""
    chosen = options.word_column
    return bool(_named(row, [_plain(chosen)] if isinstance(chosen, str) else _WORD))


def is_header(row: Row, options: Options) -> bool:
    chosen = [c for c in (options.column, options.word_column) if isinstance(c, str)]
    if _named(row, [_plain(name) for name in chosen if name not in COLUMNS]):
        return True
    roles = [_named(row, names) for names in (_WORD, (*_TAG, "label"), *_LAYERS.values(), ["id"])]
    roles += [_matching(row, _SENTENCE), _matching(row, _DOCUMENT)]
    # `word NOUN word` is a token, and so is `lemma NOUN lemma`.
    tagged = any(is_well_known(cell) and cell != "POS" for cell in row)
    names = [cell for cell in row if cell]
    distinct = len(set(names)) == len(names)
    return len(set(roles) - {0}) > max(1, len(names) / 8) and distinct and not tagged


def map_columns(names: Row, rows: Sequence[Row], options: Options, source: str) -> ColumnMap:
    """`names` are those of the header, if there is one, and `rows` a sample of the others."""
    width = max(map(len, [names, *rows]))
    cells = {n: [row[n - 1] if n <= len(row) else "" for row in rows] for n in range(1, width + 1)}
    if options.word_column is None:
        word = _named(names, _WORD) or _first_words(cells, options.column)
    else:
        word = find_column(names, options.word_column, source)
    if rows and word > width:
        raise CorpusError(f"{source}: has no column {word}, only {width}; change --word-column")
    keys = [n for n in range(1, min(word, width + 1)) if _are_numbers(cells[n])]
    counter = next((n for n in reversed(keys) if _counts_up(cells[n])), 0)
    others = [n for n in cells if n != word and n not in keys and not _counts_up(cells[n])]
    if names:
        layers = {layer: n for layer, known in _LAYERS.items() if (n := _named(names, known))}
        sentence, document = _matching(names, _SENTENCE), _matching(names, _DOCUMENT)
    else:
        layers = _find_layers({n: cells[n] for n in others}, cells.get(word, []))
        sentence, document = max((n for n in keys if n != counter), default=0), 0
    free = [n for n in others if n not in (*layers.values(), sentence, document)]
    # A column with nothing in it is the tag column of a file that has yet to be tagged.
    tag = _named(names, _TAG) or min(
        free, key=lambda n: (n < word, n), default=max(width, word) + 1
    )
    if not names and width == 2 and word == 1:
        tag, layers = 2, {}
    first = min(
        (cell for cell in cells.get(counter, []) if _is_count(cell)), key=float, default="1"
    )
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

    def is_copy(number: int) -> bool:
        return len(long) > 50 and all(cells[number][at].lower() == words[at].lower() for at in long)

    lemma = max((n for n in cells if not is_copy(n)), key=likeness, default=0)
    if lemma and likeness(lemma) > len(long) / 3:
        layers["lemma"] = lemma
    for number, column in list(cells.items())[1:]:
        values = set(column) - {"", "_"}
        if values and all(re.fullmatch(_FEATURES, value) for value in values):
            layers.setdefault("feats", number)
    return layers
