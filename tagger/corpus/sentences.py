"""Sentences as Python lists, and the way between them and batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import cython
import numpy as np

from tagger.corpus.batch import Batch, Multiword, Spans
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import distinct
from tagger.corpus.tag_column import TagColumn

BATCH_WORDS = 50_000


class Sentence(list[tuple[str, str | None]]):
    """A list of (word, tag) pairs, with None for a missing tag, and how it was written."""

    # One byte a word: whether no space follows it. None if the corpus does not say.
    joined: bytes | None = None
    # Their words count from the start of this sentence.
    multiwords: Sequence[Multiword] = ()
    # The CoNLL-U column of the tags.
    column: TagColumn = None


def sentences_of(batch: Batch) -> list[Sentence]:
    """The batch's sentences. Equal words share one string."""
    words, word_ids = distinct(batch.words)
    names, tag_ids = distinct(batch.tags) if batch.tags else ([""], np.zeros_like(word_ids))
    tags = [name or None for name in names]
    pairs = [(words[w], tags[t]) for w, t in zip(word_ids.tolist(), tag_ids.tolist(), strict=True)]
    joined = None if batch.joined is None else batch.joined.tobytes()
    column = getattr(batch, "column", None)
    bounds = batch.bounds.tolist()
    sentences = []
    for index in range(len(bounds) - 1):
        sentence = Sentence(pairs[bounds[index] : bounds[index + 1]])
        if joined is not None:
            sentence.joined = joined[bounds[index] : bounds[index + 1]]
        if column is not None:
            sentence.column = column
        sentences.append(sentence)
    owners = np.searchsorted(batch.bounds, [token.first for token in batch.multiwords], "right") - 1
    owned: dict[int, list[Multiword]] = {}
    for index, token in zip(owners.tolist(), batch.multiwords, strict=True):
        owned.setdefault(index, []).append(_shifted(token, -bounds[index]))
    for index, tokens in owned.items():
        sentences[index].multiwords = tokens
    return sentences


def _shifted(token: Multiword, by: int) -> Multiword:
    return Multiword(token.first + by, token.stop + by, token.form)


def batches_of(sentences: Iterable[Any], column: TagColumn = None) -> Iterator[CorpusBatch]:
    """Batches from a corpus, or from sentences of pairs, plain words or `conllu` tokens.

    Empty sentences are kept. `column` chooses the tag of `conllu` tokens.
    """
    if hasattr(sentences, "batches"):
        yield from sentences.batches()
        return
    if isinstance(sentences, str | bytes) or not hasattr(sentences, "__iter__"):
        raise TypeError(
            f"expected sentences, got {_show(sentences)}; to read a file, use read_corpus(path)"
        )
    gathered: _Gatherer = _Gatherer(0)
    for number, sentence in enumerate(sentences, 1):
        if type(sentence) is not list and not isinstance(sentence, Sentence):
            sentence = _as_list(sentence, number, column)
        if not gathered.takes(sentence):
            yield gathered.batch()
            gathered = _Gatherer(number - 1)
        gathered.add(sentence, number)
    if len(gathered.bounds) > 1:
        yield gathered.batch()


@cython.cclass
class _Gatherer:
    """Collects sentences that agree on their column, and on whether they record spacing."""

    words: list
    tags: list
    bounds: list
    multiwords: list
    joined: list
    column: Any
    tagged: cython.bint
    spaced: cython.bint
    skipped: cython.Py_ssize_t

    def __init__(self, skipped: int) -> None:
        self.words, self.tags, self.bounds, self.multiwords = [], [], [0], []
        self.joined = []
        self.skipped = skipped

    @cython.cfunc
    def takes(self, sentence: Any) -> cython.bint:
        if not self.words or not sentence:
            return True
        kind = _has_spacing(sentence), getattr(sentence, "column", None)
        return len(self.words) < BATCH_WORDS and kind == (self.spaced, self.column)

    @cython.cfunc
    def add(self, sentence: Any, number: int) -> cython.void:
        first = len(self.words)
        word: Any
        tag: Any
        for token in sentence:
            if isinstance(token, str):
                word, tag = token, None
            elif isinstance(token, (tuple, list)) and len(token) == 2:
                word, tag = token
                self.tagged = True
            else:
                word = tag = None
            if not isinstance(word, str) or not (tag is None or isinstance(tag, str)):
                raise TypeError(
                    f"sentence {number}: expected a word or a (word, tag) pair of strings, "
                    f"got {_show(token)}"
                )
            self.words.append(word)
            self.tags.append("" if tag is None or tag == "_" else tag)
        self.bounds.append(len(self.words))
        if isinstance(sentence, Sentence) and sentence:
            self.column = sentence.column
            if _has_spacing(sentence):
                self.spaced = True
                self.joined.append(sentence.joined)
                self.multiwords.extend([_shifted(token, first) for token in sentence.multiwords])

    def batch(self) -> CorpusBatch:
        return CorpusBatch(
            Spans.of(self.words),
            np.array(self.bounds, np.int32),
            Spans.of(self.tags) if self.tagged else None,
            np.frombuffer(bytearray().join(self.joined), np.bool_) if self.spaced else None,
            self.multiwords,
            column=self.column,
            skipped=self.skipped,
        )


@cython.cfunc
def _has_spacing(sentence: Any) -> cython.bint:
    """False too if words were added or removed since the sentence was read."""
    if not isinstance(sentence, Sentence):
        return False
    return sentence.joined is not None and len(sentence.joined) == len(sentence)


def _as_list(sentence: Any, number: int, column: TagColumn) -> Any:
    if isinstance(sentence, str | bytes | Mapping | set) or not hasattr(sentence, "__iter__"):
        raise TypeError(
            f"sentence {number}: expected a list of words or of (word, tag) pairs, "
            f"got {_show(sentence)}; put a single sentence in a list of its own"
        )
    tokens = list(sentence)
    if tokens and isinstance(tokens[0], Mapping) and "form" in tokens[0]:
        return _from_token_list(tokens, column or "upos")
    return tokens


def _from_token_list(tokens: list[Any], column: TagColumn) -> Sentence:
    sentence = Sentence()
    joined, multiwords = [], []
    range_stop, range_joined = 0, False
    for token in tokens:
        id_ = token.get("id", 0)
        no_space = (token.get("misc") or {}).get("SpaceAfter") == "No"
        if isinstance(id_, int):
            sentence.append((token["form"], _token_tag(token, column)))
            inside = len(sentence) <= range_stop
            joined.append(range_joined and len(sentence) == range_stop if inside else no_space)
        elif isinstance(id_, tuple) and id_[1] == "-":
            range_stop, range_joined = len(sentence) + 1 + id_[2] - id_[0], no_space
            multiwords.append(Multiword(len(sentence), range_stop, token["form"]))
    sentence.joined, sentence.column = bytes(joined), column
    sentence.multiwords = [token for token in multiwords if token.stop <= len(sentence)]
    return sentence


def _token_tag(token: Any, column: TagColumn) -> Any:
    if column != "upos+feats":
        return token.get(column)
    if (token.get("upos") or "_") == "_":
        return None
    features = [f"{name}={value}" for name, value in (token.get("feats") or {}).items()]
    return "|".join([token["upos"], *features])


def _show(value: object) -> str:
    return f"{type(value).__name__} {value!r:.60}"
