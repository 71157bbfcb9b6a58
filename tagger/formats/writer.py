"""Write tagged batches in any format.

Batches are rendered apart, perhaps in parallel, as pieces. `join_pieces` then does the little
that depends on order, so that the output is the same wherever the input was cut.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

from tagger.corpus.batch import Tagging
from tagger.corpus.parsing import CorpusBatch, Parser
from tagger.corpus.tag_column import TagColumn
from tagger.errors import CorpusError
from tagger.formats.base import Format, Piece
from tagger.formats.registry import FORMATS, WRITABLE, check_output_format
from tagger.formats.tokens import TOKENS
from tagger.formats.vertical import VERTICAL


def default_output(format: Parser | Format, needs_room: bool = False) -> str:
    """What a parser's or a format's sources become, with room for more columns if need be."""
    row = format if isinstance(format, Format) else FORMATS[format.format]
    usual = FORMATS[format.output or row.output or VERTICAL.name]
    return (VERTICAL if needs_room and not usual.has_room else usual).name


def check_room(to: str, confidences: bool, layers: bool) -> None:
    if (confidences or layers) and not FORMATS[to].has_room:
        *others, last = [name for name in WRITABLE if FORMATS[name].has_room]
        raise CorpusError(
            f"{to} has no room for {'confidences' if confidences else 'layers'}; "
            f"use --to {', '.join(others)} or {last}"
        )


def render_piece(
    batch: CorpusBatch, tagging: Tagging, to: str | None = None, column: TagColumn = None
) -> Piece:
    """Write a batch in the format `to`. `column` is the CoNLL-U column that takes the tags."""
    extras = tagging.confidence is not None, bool(tagging.layers)
    format = FORMATS[check_output_format(to or default_output(batch.parser or TOKENS, any(extras)))]
    check_room(format.name, *extras)
    assert format.write is not None
    opens_source = batch.chunk is not None and batch.chunk.offset == 0
    piece = format.write(batch, tagging, column)
    return piece._replace(format=format.name, opens_source=opens_source)


def join_pieces(pieces: Iterable[Piece], several_sources: bool = False) -> Iterator[bytes]:
    """The bytes of one output, whose pieces are all in one format."""
    pieces = iter(pieces)
    if first := next(pieces, None):
        yield from FORMATS[first.format].join(
            chain([first._replace(shares_output=several_sources)], pieces)
        )
