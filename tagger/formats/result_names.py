"""Name the results of many inputs inside one output folder."""

import os
import re
import sys

from tagger.corpus.sources import Source
from tagger.errors import CorpusError
from tagger.files import StrPath, without_compression
from tagger.formats.base import Format
from tagger.formats.reader import Corpus
from tagger.formats.registry import FORMATS, format_of_name
from tagger.formats.vertical import VERTICAL
from tagger.formats.writer import default_output


def result_paths(corpus: Corpus, folder: StrPath, to: str | None, needs_room: bool) -> list[str]:
    """A path for each source, laid out as the sources are below the folder that they share."""
    names = [os.path.abspath(_file_name(source)) for source in corpus.sources]
    try:
        root = os.path.commonpath([os.path.dirname(name) for name in names])
    except ValueError:
        raise CorpusError("the inputs are on different drives; tag each drive's apart") from None
    paths, owners = [], dict[str, str]()
    for shard, name in zip(corpus.shards(), names, strict=True):
        [source] = shard.sources
        name = without_compression(os.path.relpath(name, root))
        name += _added_extension(shard, format_of_name(name), to, needs_room)
        paths.append(os.path.join(folder, name))
        key = name.casefold() if sys.platform in ("darwin", "win32") else name
        if key in owners:
            raise CorpusError(
                f"{paths[-1]}: would be the result of both {owners[key]} and {source.name}; "
                "rename one, or leave it out"
            )
        owners[key] = source.name
    return paths


def _file_name(source: Source) -> str:
    """Windows allows no colon in a name, and `nltk:brown` has one."""
    return re.sub(r"^nltk:", "nltk-", source.name) if source.path else "stdin"


def _added_extension(shard: Corpus, shown: Format | None, to: str | None, needs_room: bool) -> str:
    """A result must not bear the extension of another format, or it would be misread."""
    if to is None:
        if shown is None:
            return ""
        read_as = FORMATS[shard.format or shown.name]
        to = default_output(read_as, needs_room)
        if read_as.output is None:
            if shard.sources[0].once:
                return ""
            chunks = shard.reading().chunks(len, expects_tags=False, mark_ends=True)
            parser = next(chunks).parser
            read_as, to = FORMATS[parser.format], default_output(parser, needs_room)
        # Such a file is tagged in place, and so stays what its extension says.
        if shown.names_vertical and to == read_as.name == VERTICAL.name:
            return ""
    extensions = FORMATS[to].extensions
    return "" if shown is FORMATS[to] else f".{extensions[0] if extensions else 'txt'}"
