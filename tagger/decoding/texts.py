"""Tag texts that are held as strings: one, or many in few batches."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from tagger.corpus.batch import Spans
from tagger.corpus.documents import split_texts
from tagger.decoding.engine import Engine
from tagger.decoding.results import Token, tokens_of
from tagger.decoding.tagging import Request

# Batches double from the first size to the second, so that the first answers come soon.
FIRST_BATCH, FULL_BATCH = 4_000, 256_000


def tag_text(tagger: Engine, text: Any, request: Request) -> list[list[Token]]:
    if not isinstance(text, str):
        raise TypeError(f"expected a str, not {type(text).__name__}; {_advice(text)}")
    data = text.encode(errors="surrogatepass")
    tagger.tokenizer.check(data, "the text")
    batch = tagger.tokenizer.tokenize(data)
    return tagger.tokens(batch, request)


def tag_texts(
    tagger: Engine, texts: Iterable[Any], request: Request
) -> Iterator[list[list[Token]]]:
    """Wrong arguments are refused at once, and the texts are read as the results are."""
    request.check()
    if isinstance(texts, str | bytes):
        raise TypeError("expected many texts, not one string; for one text, use `tag_text`")
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        raise TypeError(
            f'expected texts, not a {type(texts).__name__}; pass one column, as in `table["text"]`'
        )
    return _tagged(tagger, _batches(iter(texts)), request)


def _tagged(
    tagger: Engine, batches: Iterator[list[str]], request: Request
) -> Iterator[list[list[Token]]]:
    for number, strings in enumerate(batches):
        texts = Spans.of(strings)
        batch, documents = split_texts(tagger.tokenizer, texts, texts)
        if number == 0 and documents.texts is not None:
            tagger.tokenizer.check(documents.texts.data, "the texts")
        sentences = tokens_of(batch, tagger.tag_batch(batch, request))
        for first, stop in pairwise(documents.bounds.tolist()):
            yield sentences[first:stop]


def _batches(texts: Iterator[Any]) -> Iterator[list[str]]:
    batch: list[str] = []
    size, limit = 0, FIRST_BATCH
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            if not _is_missing(text):
                advice = (
                    "for words already split, use `tag_sents`"
                    if isinstance(text, list | tuple)
                    else "convert it"
                )
                raise TypeError(
                    f"item {number} is of type {type(text).__name__}, not a str; {advice}"
                )
            text = ""
        batch.append(text)
        size += len(text) + 16
        if size >= limit:
            yield batch
            batch, size, limit = [], 0, min(2 * limit, FULL_BATCH)
    if batch:
        yield batch


def _is_missing(value: Any) -> bool:
    """None, NaN, or one of pandas's own marks."""
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return True
    return hasattr(value, "is_integer") and bool(value != value)


def _advice(value: Any) -> str:
    if _is_missing(value):
        return "for a column with missing values, use `tag_texts`, which takes them as empty"
    if isinstance(value, bytes | bytearray):
        return "decode it first"
    if hasattr(value, "__fspath__") or hasattr(value, "read"):
        return "for a file, use `tag_files`, or read it first"
    if isinstance(value, Iterable):
        return "for many texts, use `tag_texts`; for one sentence's words, use `tag`"
    return "convert it with str()"
