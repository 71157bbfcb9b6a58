"""Save and load a tagging model."""

import json
import zlib

from tagger.errors import ModelError
from tagger.files import StrPath
from tagger.model.model import Parameters
from tagger.storage.checks import require
from tagger.storage.migrations import migrate
from tagger.storage.parts import Contents
from tagger.storage.schema import MODEL
from tagger.storage.validation import validate
from tagger.tensor_file import TAGGING_MODEL, open_tensors, write_tensors

FORMAT_VERSION = TAGGING_MODEL.version


def save(parameters: Parameters, path: StrPath) -> None:
    write(contents_of(parameters), path)


def write(contents: Contents, path: StrPath) -> None:
    header = {"checksum": _checksum(contents), "fields": contents.values}
    write_tensors(path, TAGGING_MODEL, header, contents.arrays)


def load(path: StrPath) -> Parameters:
    """Read a model file and check all of it, since the kernels trust its indices."""
    with open_tensors(path, TAGGING_MODEL) as (header, arrays):
        contents = Contents(arrays, header["fields"])
        require(header["checksum"] == _checksum(contents), "its checksum is wrong")
        contents = migrate(contents, header["format"])
        parameters: Parameters = MODEL.take(contents, "")
        if unknown := contents.names():
            raise ModelError(
                f"{path}: the model has a part that this release does not know, "
                f"{unknown[0]!r:.60}; upgrade tagger"
            )
        validate(parameters)
    return parameters


def contents_of(parameters: Parameters) -> Contents:
    contents = Contents({}, {})
    MODEL.put(contents, "", parameters)
    return contents


def fingerprint(parameters: Parameters) -> str:
    """The checksum of the file that `save` would write."""
    return f"{_checksum(contents_of(parameters)):08x}"


def _checksum(contents: Contents) -> int:
    value = zlib.crc32(json.dumps(contents.values).encode())
    for name in sorted(contents.arrays):
        value = zlib.crc32(contents.arrays[name].data, value)
    return value
