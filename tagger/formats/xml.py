"""`xml`: running text inside elements, all of which are kept."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from tagger.arrays import Longs
from tagger.corpus.batch import Spans
from tagger.corpus.chunks import Head
from tagger.corpus.documents import Documents
from tagger.corpus.parsing import Chunk, CorpusBatch, Cut, Parser, Wanted
from tagger.corpus.scripts import check_spaces
from tagger.corpus.sources import Blocks, check_encoding, transcode
from tagger.errors import CorpusError
from tagger.formats.base import Format, Options
from tagger.formats.documents import no_tokenizer
from tagger.formats.row_sample import is_markup
from tagger.formats.vertical import VERTICAL, open_vertical

if TYPE_CHECKING:
    from tagger.formats.xml_reader import Extract


@dataclass(frozen=True)
class XmlParser(Parser):
    """The file is read in order, and a chunk is its text, with the markup here in `extract`."""

    format = "xml"
    is_running_text = True
    has_tags = False

    encoding: str = "utf-8"
    # Whether the file has an element for each document, as CWB wants.
    marks_texts: bool = False
    extract: "Extract | None" = None

    def chunks(self, blocks: Blocks, start: Chunk, cut: Cut | None) -> Iterator[tuple[Chunk, int]]:
        from tagger.formats.xml_reader import XmlReader

        if cut is None:
            raise no_tokenizer(start.source)
        if self.encoding != "utf-8":
            blocks = transcode(blocks, start.source, self.encoding)
        reader, offset, position = XmlReader(start.source, start.title), 0, 0

        def ready(final: bool) -> Iterator[tuple[Chunk, int]]:
            nonlocal offset
            for extract in reader.extracts(cut, final):
                data, parser = extract.text.encode() + b"\n", replace(self, extract=extract)
                yield (
                    start._replace(data=data, parser=parser, line=extract.line, offset=offset),
                    position,
                )
                offset += len(extract.text) + 1

        for block, position in blocks:  # noqa: B007
            reader.feed(block)
            yield from ready(False)
        if position:
            reader.feed(b"", final=True)
            yield from ready(True)

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        extract = self.extract
        assert wanted.tokenizer is not None and extract is not None
        if chunk.offset == 0:
            check_spaces(chunk.data, chunk.source)
        batch = wanted.tokenizer.tokenize(chunk.data, 0)
        assert batch.offsets is not None
        openings = batch.offsets[batch.bounds[:-1], 0]
        firsts = np.searchsorted(openings, [at for at, _ in extract.documents])
        breaks = [match.end() for match in re.finditer(r"\n[ \t]*\n", extract.text)]
        documents = Documents(
            Spans.of([name for _, name in extract.documents]),
            np.append(firsts, len(openings)).astype(np.int32),
            continued=extract.continues_document,
            unfinished=True,
            paragraphs=np.searchsorted(openings, [0] * extract.opens_paragraph + breaks).astype(
                np.int32
            ),
            positions=batch.offsets,
            respelled=wanted.tokenizer.respells,
        )
        nowhere = np.zeros(len(batch.words), np.int32)
        return CorpusBatch(
            **vars(replace(batch, offsets=_in_file(batch.offsets, extract.runs))),
            chunk=chunk,
            places=Spans(chunk.data, nowhere, nowhere),
            documents=documents,
        )


def _in_file(offsets: Longs, runs: Longs) -> Longs:
    """Offsets in the running text as offsets in the file. A word that ends a run ends with it."""
    positions, starts, ends, lengths = runs.T
    first = np.searchsorted(positions, offsets[:, 0], "right") - 1
    last = np.searchsorted(positions, offsets[:, 1]) - 1
    # The words of an entity's text each have the whole reference.
    literal = ends - starts == lengths
    start = starts[first] + (offsets[:, 0] - positions[first]) * literal[first]
    end = np.where(literal[last], starts[last] + offsets[:, 1] - positions[last], ends[last])
    return np.column_stack((start, end))


def _open(head: Head, options: Options) -> Parser:
    rows = [row for row in head.rows() if not is_markup(row)]
    if sum("\t" in row and " " not in row for row in rows) > len(rows) / 2:
        return open_vertical(head, options)
    if options.expects_tags and VERTICAL.resembles(head, options) and rows:
        return open_vertical(head, options)
    declared = re.match(r"""<\?xml[^>]*encoding\s*=\s*["']([^"']+)""", next(head.rows(), ""))
    encoding = "utf-8"
    # What --encoding names has been decoded already, and so has UTF-16 if it could be read.
    if (
        declared
        and check_encoding(options.encoding) == "utf-8"
        and declared[1][:3].lower() != "utf"
    ):
        try:
            encoding = check_encoding(declared[1])
        except CorpusError as error:
            raise CorpusError(f"{head.name}:1: {error}") from None
    marks_texts = any(re.search(r"<(TEI|teiCorpus|text|doc)[\s>]", row) for row in head.rows())
    return XmlParser(encoding, marks_texts)


def _resembles(head: Head, options: Options) -> bool:
    """With no extension, it must begin as only XML does, or be one element from end to end."""
    first = next(head.rows(), "")
    if re.match(r"<(\?xml\s|TEI[\s>]|teiCorpus[\s>])", first):
        return True
    root = re.match(r"<(text|doc|corpus|p|div|body|html|article)(\s[^<>]*)?>", first)
    if options.expects_tags or not root:
        return False
    text = "\n".join(islice(head.rows(), 600))
    closing = text.find(f"</{root[1]}>")
    return (
        text.endswith(f"</{root[1]}>") and (text.count(f"</{root[1]}>") == 1 or root[1] == "div")
    ) or (closing < 0 and root[1] != "p" and "</" in text)


XML = Format("xml", ("xml", "tei"), _open, output="vrt", resembles=_resembles)
