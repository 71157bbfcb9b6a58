"""HMM files: tables in safetensors format, with names and ties as JSON in the header."""

import json
import os
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy

from tagger.errors import ModelError
from tagger.files import StrPath, atomic_write
from tagger.hmm.errors import HMMError

Model = TypeVar("Model")
KEY = "tagger.hmm"
VERSION = 1
TABLES = ("start", "transitions", "emissions", "end")
LISTS = ("states", "symbols", "silent", "tied_emissions", "tied_transitions")


def save(arguments: dict[str, Any], path: StrPath) -> None:
    header = {"version": VERSION} | {key: _to_json(arguments[key]) for key in LISTS}
    tables = {
        key: np.ascontiguousarray(arguments[key]) for key in TABLES if arguments[key] is not None
    }
    content = safetensors.numpy.save(tables, {KEY: json.dumps(header)})
    with atomic_write(path) as stream:
        stream.write(content)


def load(kind: type[Model], path: StrPath) -> Model:
    """Build a model from a file. Its constructor checks everything that the file holds."""
    if not os.path.isfile(path):
        raise ModelError(f"{path}: no such file")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if KEY not in metadata:
                raise ModelError(f"{path}: not an HMM: expected a file written by HMM.save")
            header = json.loads(metadata[KEY])
            if header["version"] != VERSION:
                raise ModelError(
                    f"{path}: HMM format {header['version']!r:.20}, but this release reads "
                    f"format {VERSION}: upgrade tagger"
                )
            tables = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        return kind(**tables, **{key: _from_json(header[key]) for key in LISTS})
    except OSError as error:
        raise ModelError(f"{path}: cannot read: {error.strerror or error}") from error
    except (
        safetensors.SafetensorError,
        AttributeError,
        KeyError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ModelError(f"{path}: damaged, or not written by HMM.save: {error}") from error


def _to_json(name: Any) -> Any:
    if isinstance(name, np.generic):
        name = name.item()
    if isinstance(name, tuple):
        return [_to_json(part) for part in name]
    if name is None or type(name) in (str, int, float, bool):
        return name
    raise HMMError(f"cannot save the name {name!r:.60}: use strings, numbers or tuples of them")


def _from_json(value: Any) -> Any:
    return tuple(map(_from_json, value)) if isinstance(value, list) else value
