"""Name the results of many inputs inside one output folder."""

import os
import sys

from tagger.corpus.formats import format_of_name, uncompressed_name
from tagger.errors import CorpusError
from tagger.files import StrPath
from tagger.formats.reader import Corpus
from tagger.formats.writing import default_output

_EXTENSIONS = {"text": "txt", "vertical": "vrt"}


def result_paths(corpus: Corpus, folder: StrPath, to: str | None, confident: bool) -> list[str]:
    """A path for each source, laid out as the sources are below the folder that they share."""
    names = [os.path.abspath(source.name if source.path else "stdin") for source in corpus.sources]
    try:
        root = os.path.commonpath([os.path.dirname(name) for name in names])
    except ValueError:
        raise CorpusError("the inputs are on different drives; tag each drive's apart") from None
    paths, owners = [], dict[str, str]()
    for source, name in zip(corpus.sources, names, strict=True):
        name = uncompressed_name(os.path.relpath(name, root))
        shown = format_of_name(name)
        wanted = to or (shown and default_output(corpus.format or shown, confident))
        # A result must not bear the extension of another format, or it would be misread.
        if wanted and wanted != shown:
            name += "." + _EXTENSIONS.get(wanted, wanted)
        paths.append(os.path.join(folder, name))
        key = name.casefold() if sys.platform in ("darwin", "win32") else name
        if key in owners:
            raise CorpusError(
                f"{paths[-1]}: would be the result of both {owners[key]} and {source.name}; "
                "rename one, or leave it out"
            )
        owners[key] = source.name
    return paths
