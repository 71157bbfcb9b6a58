"""The formats and tag columns by name, and how a file's first lines show which it has."""

import re
from typing import NamedTuple

from tagger.corpus.tag_column import TagColumn, check_column  # noqa: F401
from tagger.corpus.tagsets import is_brown
from tagger.errors import CorpusError

FORMATS = ("text", "tokens", "slash", "vertical", "conllu", "jsonl")
HEAD_BYTES = 64 * 1024

_EXTENSIONS = {
    "conllu": "conllu",
    "vrt": "vertical",
    "vert": "vertical",
    "vertical": "vertical",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "slash": "slash",
    "tok": "tokens",
    "tokens": "tokens",
}
# Comments or markup may fill many lines before the first word.
_MOST_LINES = 600
_SAMPLE_LINES = 60
_SAMPLE_TOKENS = 400


class Layout(NamedTuple):
    """How one file is written."""

    format: str
    # What parts a word from its tag in `slash`, and columns in `vertical`.
    separator: str = "\t"
    # Brown's tags are lower case on disk and upper case everywhere else.
    upper_tags: bool = False


def check_format(format: str) -> str:
    """Return the format if it is one of ours."""
    if format not in FORMATS:
        raise CorpusError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    return format


def uncompressed_name(name: str) -> str:
    return re.sub(r"(?i)\.(gz|xz|bz2)$", "", name)


def format_of_name(name: str) -> str | None:
    """The format that a file's extension shows, if any."""
    return _EXTENSIONS.get(_extension(name))


def _extension(name: str) -> str:
    return uncompressed_name(name).lower().rpartition(".")[2]


def detect(name: str, head: bytes, format: str | None, *, complete: bool) -> Layout | None:
    """Work out a file's layout from its name and first bytes.

    Unless `head` is `complete`, return None if it may stop short of a sentence's end.
    """
    if b"\0" in head[:512]:
        raise CorpusError(
            f"{name}:1: not a text file; leave it out, or if it is UTF-16, pass --encoding utf-16"
        )
    format = format or format_of_name(name)
    if format == "text":
        return Layout(format)
    text = head[:HEAD_BYTES].decode(errors="replace").replace("\ufeff", "")
    if len(head) > HEAD_BYTES:
        text = text.rpartition("\n")[0] or text
    lines = [line.strip() for line in text.lstrip().split("\n", _MOST_LINES)[:_MOST_LINES]]
    markup = {line for line in lines if line[:1] == "<" and re.fullmatch("<[^<>]+>", line)}
    rows = [line for line in lines if line and line not in markup]
    if not complete and _needs_more(text, rows, format):
        return None
    if format is None:
        format = _guess_format(rows, bool(markup))
        if format == "vertical" and _is_spreadsheet(rows):
            raise CorpusError(
                f"{name}: this looks like a spreadsheet's export; save it with tabs between "
                "columns and no added quotes, or pass --from vertical to read it as it is"
            )
    if format != "text" and text.count("\r") > 2 * text.count("\n") + 1:
        raise CorpusError(f"{name}:1: lines end in CR alone; save the file with LF or CRLF")
    if _extension(name) in ("mrg", "prd") or (format == "slash" and _is_chunked(rows)):
        raise CorpusError(
            f"{name}: Penn Treebank files do not have one sentence a line; read nltk:treebank"
        )
    if format == "slash":
        return _slash_layout(name, _sample_tokens(rows))
    if format == "vertical" and _has_spaced_columns(rows[:_SAMPLE_LINES]):
        return Layout(format, " ")
    return Layout(format)


def _needs_more(text: str, rows: list[str], format: str | None) -> bool:
    if format not in (None, "slash", "vertical"):
        return "\n" not in text
    if not rows or (format is None and not text.endswith("\n")):
        return True
    if format == "slash":
        return "\n" not in text.lstrip()
    if re.search(r"\n(</s>)?[ \t\r]*\n", text[text.index(rows[0]) :]):
        return False
    if format == "vertical":
        return True
    if rows[0].startswith("{") or _is_slash(_sample_tokens(rows)):
        return False
    # These could be the first rows of a sentence that has one word a line.
    return all(row[0] == "#" or "\t" in row or _is_short_row(row) for row in rows)


def _is_spreadsheet(rows: list[str]) -> bool:
    quoted = [row for row in rows if re.match(r'"[^\t]+"(\t|$)', row)]
    delimited = [row for row in rows if re.fullmatch(r"\S+[,;][A-Z][A-Z$]*", row)]
    escaped = any(row.startswith(('""""\t', '","\t')) for row in quoted)
    return escaped or len(quoted) + len(delimited) > len(rows) / 2


def _is_short_row(row: str) -> bool:
    fields = row.split()
    return len(fields) == 1 or (len(fields) <= 4 and fields[1].isupper())


def _guess_format(rows: list[str], marked_up: bool) -> str:
    if not rows:
        return "vertical" if marked_up else "text"
    if re.match(r'\{\s*"', rows[0]):
        return "jsonl"
    if _is_conllu(rows):
        return "conllu"
    rows = rows[:_SAMPLE_LINES]
    tokens = _sample_tokens(rows)
    if _is_slash(tokens) or _is_chunked(rows):
        return "slash"
    if _is_vertical(rows, marked_up):
        return "vertical"
    return "tokens" if _is_tokenised(rows, tokens) else "text"


def _sample_tokens(lines: list[str]) -> list[str]:
    return " ".join(lines[:_SAMPLE_LINES]).split(maxsplit=_SAMPLE_TOKENS)[:_SAMPLE_TOKENS]


def _is_conllu(rows: list[str]) -> bool:
    if any(row.startswith(("# sent_id =", "# text =")) for row in rows[:_SAMPLE_LINES]):
        return True
    words = [row for row in rows if row[0] != "#"][:3]
    return bool(words) and all(re.match(r"\d+([-.]\d+)?(\t[^\t]*){5}", row) for row in words)


def _tags(tokens: list[str], separator: str) -> list[str]:
    pieces = (token.rpartition(separator) for token in tokens)
    return [tag for word, _, tag in pieces if word and tag]


def _is_slash(tokens: list[str]) -> bool:
    # Dates, fractions and web addresses have slashes of their own.
    words = [token for token in tokens if "://" not in token and token.strip("0123456789/")]
    for separator in "/_":
        tags = _tags(words, separator)
        # A lone `and/or` is too little to go on.
        if len(tags) > 0.6 * len(tokens) and (len(tags) > 1 or tags[0].isupper()):
            return True
    return False


def _is_chunked(lines: list[str]) -> bool:
    """Whether tagged words stand between bare brackets, as in the Treebank's .pos files."""
    chunks = [line for line in lines[:_SAMPLE_LINES] if line[:2] + line[-2:] == "[  ]"]
    return bool(chunks) and all("/" in word for line in chunks for word in line.split()[1:-1])


def _slash_layout(name: str, tokens: list[str]) -> Layout:
    slashed, underscored = _tags(tokens, "/"), _tags(tokens, "_")
    if len(underscored) > len(slashed):
        return Layout("slash", "_")
    brown = re.search(r"(^|[/\\])c[a-r]\d\d$", name) or is_brown(map(str.upper, set(slashed)))
    return Layout("slash", "/", bool(brown) and "".join(slashed).islower())


def _has_spaced_columns(rows: list[str]) -> bool:
    """Whether every row has the same two or more columns, with spaces between them."""
    widths = {len(row.split()) for row in rows}
    if len(widths) != 1 or widths == {1} or any("\t" in row for row in rows):
        return False
    # A row or two may be names such as `New York`.
    return len(rows) > 2 or "".join(row.split()[1] for row in rows).isupper()


def _is_vertical(rows: list[str], marked_up: bool) -> bool:
    tabbed = [row for row in rows if "\t" in row and row.count(" ") <= 6]
    alone = [row for row in rows if len(row) <= 40 and len(row.split()) == 1]
    if tabbed and len(tabbed) + len(alone) >= 0.8 * len(rows):
        return True
    if len(rows) < 2 and not marked_up:
        return False
    if len(alone) >= 0.8 * len(rows):
        return _attached_punctuation(alone, alone) <= 0.3 * len(rows)
    if not _has_spaced_columns(rows):
        return False
    tags = "".join(row.split()[1] for row in rows)
    return tags.isupper() and not "".join(rows).isupper()


def _attached_punctuation(lines: list[str], tokens: list[str]) -> int:
    inside = sum(token[-1] in ",;!?。，" and token[-2:-1].isalpha() for token in tokens)
    return inside + sum(line[-1] == "." and line[-3:-1].isalpha() for line in lines)


def _is_tokenised(lines: list[str], tokens: list[str]) -> bool:
    if len(lines) > 1 and "".join(tokens).isalnum():
        return True
    # French prose sets a space before ! and ?, so only full stops and commas are evidence.
    sample = f" {' '.join(lines)} ".replace(" . . .", "")
    detached = sample.count(" . ") + sample.count(" , ")
    return detached > 3 * _attached_punctuation(lines, sample.split())
