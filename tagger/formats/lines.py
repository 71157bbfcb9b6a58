"""`lines`: running text, with a document on each line."""

from codecs import BOM_UTF8

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans
from tagger.corpus.parsing import Chunk
from tagger.corpus.splice import decimals
from tagger.formats.base import Format
from tagger.formats.documents import DocumentParser


class LineParser(DocumentParser):
    format = "lines"

    def documents(self, chunk: Chunk) -> tuple[Spans, Spans, Ints]:
        codes = np.frombuffer(chunk.data.removesuffix(b"\n") + b"\n", np.uint8)
        ends = np.flatnonzero(codes == ord("\n")).astype(np.int32)
        first = len(BOM_UTF8) * (chunk.offset == 0 and chunk.data.startswith(BOM_UTF8))
        starts = np.append(first, ends[:-1] + 1).astype(np.int32)
        ends -= codes[ends - 1] == ord("\r")
        return Spans(chunk.data, starts, ends), decimals(chunk.line + np.arange(len(ends))), starts


LINES = Format("lines", (), lambda head, options: LineParser(), output="csv")
