"""`text`: running text, which a tokeniser splits."""

from collections.abc import Iterator

from tagger.corpus.batch import Tagging
from tagger.corpus.columns import constant, sentence_texts
from tagger.corpus.decoding import Blocks
from tagger.corpus.parsing import Chunk, CorpusBatch, Cut, Parser, Wanted
from tagger.corpus.sources import BLOCK_BYTES
from tagger.corpus.splice import weave
from tagger.corpus.tag_column import TagColumn
from tagger.errors import CorpusError
from tagger.formats.cells import check_cells
from tagger.formats.format import Format, Piece
from tagger.limits import MAX_SENTENCE_BYTES


class TextParser(Parser):
    format = "text"
    is_running_text = True
    has_tags = False

    def chunks(self, blocks: Blocks, start: Chunk, cut: Cut | None) -> Iterator[tuple[Chunk, int]]:
        if cut is not None:
            yield from super().chunks(blocks, start, cut)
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
            return cut(bytes(pending))
        return 0

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        if wanted.tokenizer is None:
            raise no_tokenizer(chunk.source)
        return CorpusBatch(**vars(wanted.tokenizer.tokenize(chunk.data, chunk.offset)), chunk=chunk)


def no_tokenizer(source: str) -> CorpusError:
    """The error for running text where words, and most likely tags, were wanted."""
    return CorpusError(
        f"{source}: this is running text, with no tags and no word boundaries; give a corpus "
        "in conllu, slash, vertical, csv or jsonl format, or name the file's format with --from"
    )


def _write(batch: CorpusBatch, tagging: Tagging, column: TagColumn) -> Piece:
    check_cells(batch, "text", b"\n\r")
    texts = sentence_texts(batch)
    return Piece(weave(texts, constant("\n", len(texts))).data)


TEXT = Format("text", (), lambda head, options: TextParser(), write=_write)
