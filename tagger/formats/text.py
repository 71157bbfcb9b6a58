"""`text`: running text, which a tokeniser splits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.documents import Documents, has_blank_line, sentence_texts
from tagger.corpus.parsing import Chunk, CorpusBatch, Cut, Parser, Wanted
from tagger.corpus.scripts import check_spaces
from tagger.corpus.sources import BLOCK_BYTES, Blocks
from tagger.corpus.splice import constant, weave
from tagger.corpus.tag_column import TagColumn
from tagger.formats.base import Format, Piece
from tagger.formats.cells import check_cells
from tagger.formats.documents import no_tokenizer
from tagger.limits import MAX_SENTENCE_BYTES


@dataclass(frozen=True)
class TextParser(Parser):
    format = "text"
    is_running_text = True
    has_tags = False

    # On a pipe a paragraph is tagged as soon as it ends, without the white space yet to come.
    is_live: bool = False
    opens_paragraph: bool = True

    def chunks(self, blocks: Blocks, start: Chunk, cut: Cut | None) -> Iterator[tuple[Chunk, int]]:
        if cut is not None:
            parser = self
            for chunk, position in super().chunks(blocks, start, cut):
                yield chunk._replace(parser=parser), position
                end = chunk.data[-1000:].decode(errors="ignore")
                parser = replace(self, opens_paragraph=has_blank_line(end[len(end.rstrip()) :]))
            return
        for block, _ in blocks:
            if block.decode(errors="replace").replace("\ufeff", "").strip():
                start.split_off(bytearray(block), block.rfind(b"\n") + 1)  # Bad bytes come first.
                raise no_tokenizer(start.source)

    def last_boundary(self, pending: bytearray, searched: int, cut: Cut | None) -> int:
        assert cut is not None
        # `cut` starts afresh each time, so past a block it is asked only as the size doubles.
        doubled = len(pending).bit_length() > searched.bit_length()
        if searched < BLOCK_BYTES or doubled or len(pending) > MAX_SENTENCE_BYTES:
            return cut(bytes(pending if self.is_live else pending.rstrip()))
        return 0

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        if wanted.tokenizer is None:
            raise no_tokenizer(chunk.source)
        if chunk.offset == 0:
            check_spaces(chunk.data, chunk.source)
        batch = wanted.tokenizer.tokenize(chunk.data, chunk.offset)
        documents = Documents(
            Spans.of([chunk.title]),
            np.array([0, len(batch.bounds) - 1], np.int32),
            continued=chunk.offset > 0,
            unfinished=True,
            paragraphs=np.zeros(int(self.opens_paragraph), np.int32),
            texts=Spans(chunk.data, np.zeros(1, np.int32), np.array([len(chunk.data)], np.int32)),
            positions=batch.offsets,
            origin=chunk.offset,
            respelled=wanted.tokenizer.respells,
        )
        return CorpusBatch(**vars(batch), chunk=chunk, documents=documents)


def _write(batch: CorpusBatch, tagging: Tagging, column: TagColumn) -> Piece:
    check_cells(batch, "text", b"\n\r")
    texts = sentence_texts(batch)
    return Piece(weave(texts, constant("\n", len(texts))).data)


TEXT = Format("text", (), lambda head, options: TextParser(head.source.once), write=_write)
