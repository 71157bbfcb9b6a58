"""NLTK's corpora, read by NLTK's own readers and passed on as `jsonl` or `text`."""

import json
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from nltk.corpus import CorpusReader, LazyCorpusLoader, PlaintextCorpusReader

from tagger.corpus.sources import Source
from tagger.errors import CorpusError


class NltkSource(Source):
    """`path` names the corpus, and `member` one of its files if it is raw text."""

    @property
    def once(self) -> bool:
        return False

    def blocks(self, open_zip: Callable[[str], Any]) -> Iterator[tuple[bytes, int]]:
        reader = _reader(str(self.path))
        try:
            if self.format == "text":
                yield reader.raw(self.member).encode(), 0
                return
            sentences = iter(_tagged_sentences(reader)())
            while group := list(islice(sentences, 2_000)):
                yield "".join(map(_json_line, group)).encode(), 0
        except Exception as error:  # NLTK's readers have no error class of their own.
            raise CorpusError(f"{self.name}: NLTK cannot read it: {error}") from error


def find_nltk_sources(name: str) -> list[Source]:
    """One source for a tagged corpus, or one for each file of a raw one."""
    reader = _reader(name)
    if _tagged_sentences(reader):
        return [NltkSource(f"nltk:{name}", name, format="jsonl")]
    if not isinstance(reader, PlaintextCorpusReader):
        raise CorpusError(f"nltk:{name}: has neither tagged sentences nor plain text")
    return [
        NltkSource(f"nltk:{name}/{file}", name, file, format="text") for file in reader.fileids()
    ]


def _tagged_sentences(reader: Any) -> Any:
    """The reader's method for them, or None. Chat has posts, and speech has turns."""
    names = "tagged_sents", "tagged_posts", "tagged_turns"
    return next((getattr(reader, name) for name in names if hasattr(reader, name)), None)


def _reader(name: str) -> Any:
    reader = vars(sys.modules["nltk.corpus"]).get(name)
    if not isinstance(reader, LazyCorpusLoader | CorpusReader):
        raise CorpusError(f"nltk:{name}: NLTK has no such corpus; try nltk:brown or nltk:treebank")
    try:
        reader.ensure_loaded()
    except LookupError as error:
        package = vars(reader).get("_LazyCorpusLoader__name", name).split("/")[0]
        raise CorpusError(
            f"nltk:{name}: not installed; get it with `python -m nltk.downloader {package}`, "
            "or set NLTK_DATA to the folder that has it"
        ) from error
    except Exception as error:
        raise CorpusError(f"nltk:{name}: NLTK cannot read it: {error}") from error
    return reader


def _json_line(sentence: list[tuple[str, str | None]]) -> str:
    # The Penn Treebank writes a slash as \/. A tag with no word stays, as it does in `slash`.
    # Its traces are not words, and no text has them.
    pairs = [
        (word.replace("\\/", "/"), tag) if word else (f"_{tag}", None)
        for word, tag in sentence
        if tag != "-NONE-"
    ]
    record = {"tokens": [word for word, _ in pairs], "tags": [tag for _, tag in pairs]}
    return json.dumps(record) + "\n"
