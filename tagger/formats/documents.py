"""What the formats with many documents in a file share, and the documents of any other batch."""

import json
from dataclasses import replace

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans
from tagger.corpus.documents import Documents, split_texts
from tagger.corpus.parsing import Chunk, CorpusBatch, Parser, Wanted
from tagger.corpus.scripts import check_spaces
from tagger.corpus.splice import Column, constant, decimals, emptied, is_empty, respell, weave
from tagger.errors import CorpusError

# The members of a sentence in JSON that tagging writes.
WRITTEN_MEMBERS = ("doc", "tokens", "tags", "offsets", "confidence", "guessed", "alternatives")


class DocumentParser(Parser):
    """Parses chunks of whole documents, such as rows or lines."""

    is_running_text = True
    has_tags = False

    def documents(self, chunk: Chunk) -> tuple[Spans, Spans, Ints]:
        """Each document's text, its name, and where it starts in the chunk."""
        raise NotImplementedError

    def metadata(self, chunk: Chunk) -> dict[str, Spans]:
        """What else is known of each document, by name."""
        return {}

    def json_members(self, chunk: Chunk) -> Spans | None:
        """The same as members of a JSON object, each after a comma."""
        columns: list[Column] = []
        for name, values in self.metadata(chunk).items():
            if name not in WRITTEN_MEMBERS:
                key = constant(f', {json.dumps(name, ensure_ascii=False)}: "', len(values))
                columns += [key, json_escaped(values), constant('"', len(values))]
        return weave(*columns) if columns else None

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        if wanted.tokenizer is None:
            raise no_tokenizer(chunk.source)
        texts, names, starts = self.documents(chunk)
        batch, documents = split_texts(wanted.tokenizer, texts, names)
        if chunk.offset == 0 and documents.texts is not None:
            check_spaces(documents.texts.data, chunk.source)
        places = np.repeat(starts, np.diff(batch.bounds[documents.bounds]))
        return CorpusBatch(
            **vars(batch),
            chunk=chunk,
            places=Spans(chunk.data, places, places),
            documents=documents,
        )


def no_tokenizer(source: str) -> CorpusError:
    """The error for running text where words, and most likely tags, were wanted."""
    return CorpusError(
        f"{source}: this is running text, with no tags and no word boundaries; give a corpus "
        "in conllu, slash, vertical, csv or jsonl format, or name the file's format with --from"
    )


def json_escaped(strings: Spans) -> Spans:
    """Each string as it stands between JSON's quotes."""
    special = bytes(range(32)) + b'"\\'
    return respell(strings, special, lambda string: json.dumps(string, ensure_ascii=False)[1:-1])


def names_or_numbers(ids: Spans, numbers: Ints) -> Spans:
    missing = is_empty(ids)
    return weave(ids, emptied(decimals(numbers), ~missing)) if missing.any() else ids


def documents_of(batch: CorpusBatch) -> Documents:
    """The documents of running text, those that a corpus marks, or else the file as one."""
    if batch.documents is not None:
        return batch.documents
    chunk, sentences = batch.chunk, len(batch.bounds) - 1
    whole = Documents(
        Spans.of([chunk.title if chunk else "1"]),
        np.array([0, sentences], np.int32),
        continued=bool(chunk.offset if chunk else batch.skipped),
        unfinished=True,
        respelled=chunk is not None and chunk.parser.has_ud_columns,
    )
    if chunk is None or batch.places is None or not sentences:
        return whole
    starts = batch.places.starts[batch.bounds[:-1]]
    marks = chunk.parser.document_marks(chunk.data)
    firsts = np.searchsorted(starts, [at for at, _ in marks]).tolist()
    names = [name or chunk.title for _, name in marks]
    opens_with_mark = firsts[:1] == [0]
    if not opens_with_mark:
        names, firsts = [chunk.title, *names], [0, *firsts]
    return replace(
        whole,
        names=Spans.of(names),
        bounds=np.array([*firsts, sentences], np.int32),
        continued=whole.continued and not opens_with_mark,
        paragraphs=np.searchsorted(starts, chunk.parser.paragraph_marks(chunk.data)).astype(
            np.int32
        ),
    )
