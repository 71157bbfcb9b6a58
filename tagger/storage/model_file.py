"""Save and load a tagging model. An older file is brought up to the current format as it loads."""

import json
import os
import zlib
from typing import Any

import numpy as np

from tagger.errors import ModelError
from tagger.files import StrPath
from tagger.model.model import Parameters
from tagger.storage.parts import Contents, require
from tagger.storage.schema import MODEL
from tagger.storage.validation import validate
from tagger.tensor_file import TAGGING_MODEL, open_tensors, write_tensors

FORMAT_VERSION = TAGGING_MODEL.version
# A shorter value of JSON is not worth sharing with another file.
LARGE_VALUE = 1_000


def save(parameters: Parameters, path: StrPath, *, sharing: StrPath | None = None) -> None:
    """What equals the same part of the file `sharing` is left out. That must then lie beside it."""
    write(contents_of(parameters), path, sharing)


def write(contents: Contents, path: StrPath, sharing: StrPath | None = None) -> None:
    arrays, values = dict(contents.arrays), dict(contents.values)
    header: dict[str, Any] = {"checksum": _checksum(contents), "fields": values}
    if sharing is not None:
        shared = _common_names(contents, sharing)
        header["shared"] = {"file": os.path.basename(sharing), "names": shared}
        arrays = {name: array for name, array in arrays.items() if name not in shared}
        # The checksum depends on the order of the values, so their names keep their places.
        values |= {name: None for name in shared if name in values}
    write_tensors(path, TAGGING_MODEL, header, arrays)


def load(path: StrPath) -> Parameters:
    """Read a model file and check all of it, since the kernels trust its indices."""
    with open_tensors(path, TAGGING_MODEL) as (header, arrays):
        contents, fault = Contents(arrays, header["fields"]), "its checksum is wrong"
        if shared := header.get("shared"):
            _add_shared(contents, path, shared["file"], shared["names"])
            fault += f", or {shared['file']:.60} is not the file that it shares parts with"
        require(header["checksum"] == _checksum(contents), fault)
        # Format 3 only added optional parts to format 2.
        if header["format"] == 1:
            contents = _from_format_1(contents)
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


def _common_names(contents: Contents, other: StrPath) -> list[str]:
    with open_tensors(other, TAGGING_MODEL) as (header, arrays):
        values = header["fields"]
    return [
        name
        for name, own in contents.arrays.items()
        if name in arrays and own.dtype == arrays[name].dtype and np.array_equal(own, arrays[name])
    ] + [
        name
        for name, own in contents.values.items()
        if len(text := json.dumps(own)) >= LARGE_VALUE and text == json.dumps(values.get(name))
    ]


def _add_shared(contents: Contents, path: StrPath, file: str, names: list[str]) -> None:
    other = os.path.join(os.path.dirname(path), os.path.basename(file))
    if not os.path.isfile(other):
        raise ModelError(f"{path}: it shares parts with {file:.60}, which must lie beside it")
    with open_tensors(other, TAGGING_MODEL, names) as (header, arrays):
        contents.arrays.update(arrays)
        contents.values.update(
            {name: value for name, value in header["fields"].items() if name in names}
        )


def _checksum(contents: Contents) -> int:
    value = zlib.crc32(json.dumps(contents.values).encode())
    for name in sorted(contents.arrays):
        value = zlib.crc32(contents.arrays[name].data, value)
    return value


def _from_format_1(contents: Contents) -> Contents:
    arrays = {
        name.replace("learned.", "expected_counts.")
        .replace("word_tags.states", "word_tags.tags")
        .replace("word_tags.weights", "word_tags.counts"): array
        for name, array in contents.arrays.items()
    }
    # Arrays were flat, and their shapes were constants of the code.
    for key, shape in {"templates": (-1, 3, 2), "table": (-1, 64), "tag_vectors": (-1, 64)}.items():
        if (name := f"network.{key}") in arrays:
            arrays[name] = arrays[name].reshape(shape)
    values = dict(contents.values)
    values |= {f"settings.{key}": value for key, value in values.pop("settings").items()}
    values |= {"settings.pruned_doubt": 0, "settings.ready_words": 500_000}
    no_traits = {"traits": "", "reporting_verbs_known": False, "splits_units": False}
    values["tokenizer"] = values.pop("habits") | no_traits
    return Contents(arrays, values)
