"""Tag a corpus as a stream: chunks of bytes in, bytes out."""

from collections.abc import Iterator

from tagger.api import Tagger
from tagger.corpus.chunks import Chunk
from tagger.corpus.formats import TagColumn
from tagger.corpus.parsing import parse
from tagger.corpus.reader import Corpus
from tagger.corpus.write_conllu import output_column
from tagger.corpus.writing import Piece, join_pieces, render_piece
from tagger.model.tagging import Request


def tag_corpus(tagger: Tagger, corpus: Corpus, request: Request, to: str | None) -> Iterator[bytes]:
    """Yield the output for each chunk of the corpus as soon as it is ready."""
    chunks = corpus.chunks(lambda data: tagger.tokenizer.cut(data))
    return join_pieces(tag_chunk(tagger, chunk, request, to, corpus.column) for chunk in chunks)


def tag_chunk(
    tagger: Tagger, chunk: Chunk, request: Request, to: str | None, column: TagColumn
) -> Piece:
    """`column` holds the tags to keep, and in CoNLL-U takes the new ones."""
    target = output_column(tagger.column, tagger.model.tags)
    if chunk.format == "conllu":
        target = column = column or target
    tokenizer = tagger.tokenizer if chunk.format == "text" else None
    batch = parse(chunk, column, request.keep_tags, tokenizer)
    return render_piece(batch, tagger.tag_batch(batch, request), to, target)
