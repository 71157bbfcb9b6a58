"""Number the words and tags of a corpus. Parts can be numbered apart and merged in order."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tagger.arrays import Ints, Longs
from tagger.corpus.batch import UNLABELLED, Batch, IndexedCorpus, IndexedLayer, Multiword, Spans
from tagger.corpus.findings import Findings
from tagger.corpus.parsing import Chunk, parse
from tagger.corpus.sentences import batches_of
from tagger.corpus.tag_column import TagColumn
from tagger.corpus.word_table import WordTable
from tagger.errors import CorpusError
from tagger.formats.reader import Corpus
from tagger.lattice.lattice import gather
from tagger.limits import MAX_TAGS
from tagger.model.words.canonical import canonical
from tagger.parallel import THIS_THREAD, Workers

# A corpus may have more tags than words only if it has fewer tags than this.
FEW_TAGS = 50


class IndexedBatch(NamedTuple):
    """One batch, with each distinct word and tag spelled once. The empty tag means none."""

    words: Spans
    tags: Spans
    word_ids: Ints
    tag_ids: Ints
    layout: Batch
    column: TagColumn
    place: str
    # Each layer's distinct values, of which the first is empty, and each word's number in them.
    layers: Mapping[str, tuple[Spans, Ints]]


def index_corpus(
    sentences: Iterable[Any],
    column: TagColumn = None,
    workers: Workers = THIS_THREAD,
    layers: Sequence[str] = (),
) -> tuple[IndexedCorpus, TagColumn]:
    """`merge_parts` for a corpus or any sentences, with the same result for any workers."""
    return index_corpora([sentences], column, workers, layers)[:2]


def index_corpora(
    corpora: Sequence[Iterable[Any]], column: TagColumn, workers: Workers, layers: Sequence[str]
) -> tuple[IndexedCorpus, TagColumn, list[int]]:
    """Several as one, the column of the first, and how many sentences each has."""
    sizes = [0] * len(corpora)
    columns: list[TagColumn] = [None] * len(corpora)

    def parts() -> Generator[IndexedBatch, None, None]:
        for number, sentences in enumerate(corpora):
            with closing(_parts(sentences, column, layers, workers)) as own:
                for part in own:
                    sizes[number] += len(part.layout.bounds) - 1
                    columns[number] = columns[number] or part.column
                    yield part

    with closing(parts()) as every:
        return merge_parts(every)[0], columns[0], sizes


def _parts(
    sentences: Iterable[Any], column: TagColumn, layers: Sequence[str], workers: Workers
) -> Generator[IndexedBatch, None, None]:
    # What a tagset makes of a tag can depend on the tags before it, so it is applied in order.
    if not isinstance(sentences, Corpus) or sentences.tagset is not None:
        yield from workers.map(_index_parsed, None, batches_of(sentences, column, layers))
        return
    for part, findings in workers.map(_index_chunk, (sentences.column, layers), sentences.chunks()):
        sentences.findings.merge(findings)
        if len(part.word_ids):
            yield part


def _index_parsed(_: None, batch: Batch) -> IndexedBatch:
    return index_batch(batch)


def _index_chunk(
    wanted: tuple[TagColumn, Sequence[str]], chunk: Chunk
) -> tuple[IndexedBatch, Findings]:
    column, layers = wanted
    batch = parse(chunk, column, layers=layers)
    findings = Findings.of(batch)
    findings.count_tags(batch)
    return index_batch(batch), findings


def index_batch(batch: Batch) -> IndexedBatch:
    words, tags = WordTable(capacity=len(batch.words) // 4), WordTable([""])
    word_ids = words.number(batch.words, add=True)
    tag_ids = np.zeros_like(word_ids) if batch.tags is None else tags.number(batch.tags, add=True)
    layout = Batch(Spans.of([]), np.unique(batch.bounds), None, batch.joined, batch.multiwords)
    place = batch.locate(len(word_ids) - 1) if len(word_ids) else ""
    column = getattr(batch, "column", None)
    layers = {name: _numbered(values) for name, values in batch.layers.items()}
    return IndexedBatch(
        words.spans(), tags.spans(), word_ids, tag_ids, layout, column, place, layers
    )


def _numbered(values: Spans) -> tuple[Spans, Ints]:
    table = WordTable([""])
    ids = table.number(values, add=True)
    return table.spans(), ids


def _merged_layer(runs: Mapping[int, tuple[Spans, Ints]], size: int) -> IndexedLayer:
    """`runs` has the layer of each part that has it, by the part's first token."""
    values, ids = WordTable([""]), np.full(size, UNLABELLED, np.int32)
    for first, (own, run) in runs.items():
        ids[first : first + len(run)] = values.number(own, add=True)[run] + UNLABELLED
    return IndexedLayer(values.spans().strings()[1:], ids)


def merge_parts(
    parts: Iterable[IndexedBatch], *, as_written: bool = False
) -> tuple[IndexedCorpus, TagColumn]:
    """The whole corpus, with its tags sorted and no empty sentence, and the tags' column."""
    words, tags = WordTable(), WordTable([""])
    word_ids, tag_ids = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
    bounds, joined = [np.zeros(1, np.int64)], [np.zeros(0, np.bool_)]
    multiwords: list[Multiword] = []
    layers: dict[str, dict[int, tuple[Spans, Ints]]] = defaultdict(dict)
    column: TagColumn = None
    size, unknown = 0, [np.zeros(0, np.bool_)]
    for part in parts:
        word_ids.append(words.number(part.words, add=True)[part.word_ids])
        tag_ids.append(tags.number(part.tags, add=True)[part.tag_ids])
        _check_tag_count(len(tags) - 1, len(words), part.place)
        layout = part.layout
        bounds.append(layout.bounds[1:].astype(np.int64) + size)
        unknown.append(np.full(len(part.word_ids), layout.joined is None))
        joined.append(
            np.zeros(len(part.word_ids), bool) if layout.joined is None else layout.joined
        )
        multiwords += [Multiword(m.first + size, m.stop + size, m.form) for m in layout.multiwords]
        for name, numbered in part.layers.items():
            layers[name][size] = numbered
        column = column or part.column
        size += len(part.word_ids)
    names = tags.spans().strings()
    ranks = {name: rank for rank, name in enumerate(sorted(names), UNLABELLED)}
    corpus = IndexedCorpus(
        words.spans().strings(),
        sorted(names)[1:],
        np.concatenate(word_ids),
        np.array([ranks[name] for name in names], np.int32)[np.concatenate(tag_ids)],
        np.concatenate(bounds),
        None if all(map(np.all, unknown)) else np.concatenate(joined),
        multiwords,
        {name: _merged_layer(runs, size) for name, runs in layers.items()},
        np.concatenate(unknown) if any(map(np.any, unknown)) else None,
    )
    return corpus if as_written else _with_canonical_words(corpus), column


def _with_canonical_words(corpus: IndexedCorpus) -> IndexedCorpus:
    words = [canonical(word) for word in corpus.words]
    if words == corpus.words:
        return corpus
    numbers: dict[str, int] = {}
    renumbered = np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int32)
    return replace(corpus, words=list(numbers), word_ids=renumbered[corpus.word_ids])


def _check_tag_count(tags: int, words: int, place: str) -> None:
    if tags > MAX_TAGS or tags > max(words, FEW_TAGS):
        limit = f", over the limit of {MAX_TAGS:,}" if tags > MAX_TAGS else ""
        raise CorpusError(
            f"{place}: {tags:,} different tags so far{limit}, for {words:,} different words. "
            "Are the word and tag columns swapped? The word comes first, and --column "
            "chooses the tag"
        )


def select(corpus: IndexedCorpus, sentences: Longs) -> IndexedCorpus:
    """Those sentences, without their spacing. Words and tags keep their numbers."""
    bounds, at = gather(corpus.bounds, sentences)
    layers = {name: layer._replace(ids=layer.ids[at]) for name, layer in corpus.layers.items()}
    ids = corpus.word_ids[at], corpus.tag_ids[at]
    return IndexedCorpus(corpus.words, corpus.tags, *ids, bounds, layers=layers)
