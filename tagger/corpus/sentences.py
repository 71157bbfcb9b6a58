"""Sentences as Python lists, and the way between them and batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import cython
import numpy as np

from tagger.corpus.batch import Batch, Multiword, Spans
from tagger.corpus.documents import by_sentence
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import Picked, distinct
from tagger.corpus.tag_column import JOINT, TagColumn, given_layers, joint_tag

BATCH_WORDS = 50_000
# UTF-8 never uses this byte.
_VALUE_END = b"\xff"


class Sentence(list[tuple[str, str | None]]):
    """A list of (word, tag) pairs, with None for a missing tag, and how it was written."""

    # One byte a word: whether no space follows it. None if the corpus does not say.
    joined: bytes | None = None
    # Their words count from the start of this sentence.
    multiwords: Sequence[Multiword] = ()
    # The CoNLL-U column of the tags.
    column: TagColumn = None
    # Each word's values in those layers in turn, each ended by _VALUE_END: no object a word.
    layer_names: tuple[str, ...] = ()
    packed_layers: bytes = b""

    @property
    def layers(self) -> dict[str, list[str | None]]:
        """Each word's lemma, XPOS and features, where the corpus has them, or else None."""
        values = [value.decode() or None for value in self.packed_layers.split(_VALUE_END)]
        names = _layer_names(self)
        return {name: values[at : len(values) - 1 : len(names)] for at, name in enumerate(names)}


def sentences_of(batch: Batch) -> list[Sentence]:
    """The batch's sentences. Equal words share one string."""
    words, word_ids = distinct(batch.words)
    names, tag_ids = distinct(batch.tags) if batch.tags else ([""], np.zeros_like(word_ids))
    tags = [name or None for name in names]
    pairs = [(words[w], tags[t]) for w, t in zip(word_ids.tolist(), tag_ids.tolist(), strict=True)]
    joined = None if batch.joined is None else batch.joined.tobytes()
    column = batch.column if isinstance(batch, CorpusBatch) else None
    bounds = batch.bounds.tolist()
    layer_names, packed, edges = tuple(batch.layers), b"", []
    if layer_names:
        ends = Picked(Spans(_VALUE_END, *np.array([[0], [1]], np.int32)), np.zeros_like(word_ids))
        rows = by_sentence(batch, *[c for values in batch.layers.values() for c in (values, ends)])
        packed, edges = rows.data, [0, *rows.ends.tolist()]
    sentences = []
    for index in range(len(bounds) - 1):
        sentence = Sentence(pairs[bounds[index] : bounds[index + 1]])
        if joined is not None:
            sentence.joined = joined[bounds[index] : bounds[index + 1]]
        if column is not None:
            sentence.column = column
        if layer_names:
            sentence.layer_names = layer_names
            sentence.packed_layers = packed[edges[index] : edges[index + 1]]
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


def batches_of(
    sentences: Iterable[Any], column: TagColumn = None, layers: Sequence[str] = ()
) -> Iterator[CorpusBatch]:
    """Batches from a corpus, or from sentences of pairs, plain words or `conllu` tokens.

    Empty sentences are kept. `column` chooses the tag of `conllu` tokens. The batches have those
    of the `layers` that the sentences have.
    """
    if hasattr(sentences, "batches"):
        yield from sentences.batches(layers=layers) if layers else sentences.batches()
        return
    if isinstance(sentences, str | bytes) or not hasattr(sentences, "__iter__"):
        raise TypeError(
            f"expected sentences, got {_show(sentences)}; to read a file, use read_corpus(path)"
        )
    gathered: _Gatherer = _Gatherer(0, layers)
    for number, sentence in enumerate(sentences, 1):
        if type(sentence) is not list and not isinstance(sentence, Sentence):
            sentence = _as_list(sentence, number, column, layers)
        if not gathered.takes(sentence):
            yield gathered.batch()
            gathered = _Gatherer(number - 1, layers)
        gathered.add(sentence, number)
    if len(gathered.bounds) > 1:
        yield gathered.batch()


@cython.cclass
class _Gatherer:
    """Collects sentences that agree on their column and layers, and on recording spacing."""

    words: list
    tags: list
    bounds: list
    multiwords: list
    joined: list
    column: Any
    wanted_layers: tuple
    layer_names: tuple
    packed_layers: list
    tagged: cython.bint
    spaced: cython.bint
    skipped: cython.Py_ssize_t

    def __init__(self, skipped: int, layers: Sequence[str]) -> None:
        self.words, self.tags, self.bounds, self.multiwords = [], [], [0], []
        self.joined, self.packed_layers = [], []
        self.wanted_layers, self.layer_names = tuple(layers), ()
        self.skipped = skipped

    @cython.cfunc
    def takes(self, sentence: Any) -> cython.bint:
        if not self.words or not sentence:
            return True
        if self.wanted_layers and _layer_names(sentence) != self.layer_names:
            return False
        kind = _has_spacing(sentence), sentence.column if isinstance(sentence, Sentence) else None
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
            if self.wanted_layers and _layer_names(sentence):
                self.layer_names = sentence.layer_names
                self.packed_layers.append(sentence.packed_layers)
            if _has_spacing(sentence):
                self.spaced = True
                self.joined.append(sentence.joined)
                self.multiwords.extend([_shifted(token, first) for token in sentence.multiwords])

    def batch(self) -> CorpusBatch:
        words = Spans.of(self.words)
        tags = Spans.of(self.tags) if self.tagged else None
        return CorpusBatch(
            words,
            np.array(self.bounds, np.int32),
            tags,
            np.frombuffer(bytearray().join(self.joined), np.bool_) if self.spaced else None,
            self.multiwords,
            layers=given_layers(self._unpacked(), words, tags or words),
            column=self.column,
            skipped=self.skipped,
        )

    def _unpacked(self) -> dict[str, Spans]:
        if not self.layer_names:
            return {}
        data = b"".join(self.packed_layers)
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(_VALUE_END)).astype(np.int32)
        starts, step = np.append(np.int32(0), ends + 1)[: len(ends)], len(self.layer_names)
        return {
            name: Spans(data, starts[at::step].copy(), ends[at::step].copy())
            for at, name in enumerate(self.layer_names)
            if name in self.wanted_layers
        }


@cython.cfunc
def _layer_names(sentence: Any) -> tuple:
    """None of them if words were added or removed since the sentence was read."""
    if not isinstance(sentence, Sentence):
        return ()
    whole = sentence.packed_layers.count(_VALUE_END) == len(sentence) * len(sentence.layer_names)
    return sentence.layer_names if whole else ()


@cython.cfunc
def _has_spacing(sentence: Any) -> cython.bint:
    """False too if words were added or removed since the sentence was read."""
    if not isinstance(sentence, Sentence):
        return False
    return sentence.joined is not None and len(sentence.joined) == len(sentence)


def _as_list(sentence: Any, number: int, column: TagColumn, layers: Sequence[str]) -> Any:
    if isinstance(sentence, str | bytes | Mapping | set) or not hasattr(sentence, "__iter__"):
        raise TypeError(
            f"sentence {number}: expected a list of words or of (word, tag) pairs, "
            f"got {_show(sentence)}; put a single sentence in a list of its own"
        )
    tokens = list(sentence)
    if tokens and isinstance(tokens[0], Mapping) and "form" in tokens[0]:
        return _from_token_list(tokens, column or "upos", layers)
    return tokens


def _from_token_list(tokens: list[Any], column: TagColumn, layers: Sequence[str]) -> Sentence:
    sentence = Sentence()
    joined, multiwords, values = [], [], []
    range_stop, range_joined = 0, False
    for token in tokens:
        id_ = token.get("id", 0)
        no_space = (token.get("misc") or {}).get("SpaceAfter") == "No"
        if isinstance(id_, int):
            sentence.append((token["form"], _token_tag(token, column)))
            values += [_token_cell(token, name).encode() + _VALUE_END for name in layers]
            inside = len(sentence) <= range_stop
            joined.append(range_joined and len(sentence) == range_stop if inside else no_space)
        elif isinstance(id_, tuple) and id_[1] == "-":
            range_stop, range_joined = len(sentence) + 1 + id_[2] - id_[0], no_space
            multiwords.append(Multiword(len(sentence), range_stop, token["form"]))
    sentence.joined, sentence.column = bytes(joined), column
    sentence.layer_names, sentence.packed_layers = tuple(layers), b"".join(values)
    sentence.multiwords = [token for token in multiwords if token.stop <= len(sentence)]
    return sentence


def _token_tag(token: Any, column: TagColumn) -> Any:
    if column == JOINT:
        return joint_tag(_token_cell(token, "upos"), _token_cell(token, "feats"))
    return token.get(column)


def _token_cell(token: Any, name: str) -> str:
    """A field of a `conllu` token, as the file has it."""
    value = token.get(name) or "_"
    if isinstance(value, Mapping):
        return "|".join([f"{feature}={setting}" for feature, setting in value.items()])
    return str(value)


def _show(value: object) -> str:
    return f"{type(value).__name__} {value!r:.60}"
