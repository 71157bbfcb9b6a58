"""The model file: arrays in safetensors format, and the rest as JSON in its header.

Each array is named by its path through `Parameters`, such as `counts.trigrams.states`.
"""

import json
import os
import zlib
from types import NoneType
from typing import Any, get_args, get_type_hints

import numpy as np
import safetensors
import safetensors.numpy

from tagger.arrays import Bytes, Doubles, Floats, Ints, Longs
from tagger.corpus.batch import Spans
from tagger.errors import ModelError, TaggerError
from tagger.files import StrPath, atomic_write
from tagger.model.model import Parameters
from tagger.model.settings import Settings
from tagger.storage.validation import require, validate
from tagger.tokenizer.conventions import Habits

FORMAT_VERSION = 1
KEY = "tagger"
DTYPES = {Bytes: np.int8, Ints: np.int32, Longs: np.int64, Floats: np.float32, Doubles: np.float64}
BUNDLED = ("en", "en-penn")

Arrays = dict[str, np.ndarray]


def locate(model: StrPath | None) -> str:
    """The file for a path or a bundled model's name. A file of that name comes first."""
    name = "en" if model is None else os.fspath(model)
    if name in BUNDLED and (model is None or not os.path.isfile(name)):
        package = os.path.dirname(os.path.dirname(__file__))
        return os.path.join(package, "pretrained", f"{name}.tagger")
    if not os.path.isfile(name):
        raise ModelError(f"{name}: no such model file; the bundled models are en and en-penn")
    return name


def save(parameters: Parameters, path: StrPath) -> None:
    arrays, fields = flatten(parameters)
    header = {"format": FORMAT_VERSION, "checksum": checksum(arrays, fields), "fields": fields}
    content = safetensors.numpy.save(arrays, {KEY: json.dumps(header)})
    with atomic_write(path) as stream:
        stream.write(content)


def load(path: str) -> Parameters:
    """Read a model file and check all of it, since the kernels trust its indices."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if "tagger.hmm" in metadata:
                raise ModelError(
                    f"{path}: this is a general HMM, which tagger.hmm.HMM.load reads; "
                    "make a tagging model with `tagger train`"
                )
            require(KEY in metadata, "it has no tagger header")
            header = json.loads(metadata[KEY])
            if header["format"] != FORMAT_VERSION:
                raise ModelError(
                    f"{path}: the model has format {header['format']!r:.20}, and this release "
                    f"reads format {FORMAT_VERSION}; upgrade tagger"
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        require(header["checksum"] == checksum(arrays, header["fields"]), "its checksum is wrong")
        parameters = _assemble(Parameters, "", arrays, header["fields"])
        validate(parameters)
    except ModelError:
        raise
    except OSError as error:
        raise ModelError(f"{path}: cannot read: {error.strerror or error}") from error
    except (
        safetensors.SafetensorError,
        TaggerError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ModelError(
            f"{path}: damaged, or not a tagger model ({error}); copy or train it again"
        ) from error
    return parameters


def checksum(arrays: Arrays, fields: dict[str, Any]) -> int:
    value = zlib.crc32(json.dumps(fields).encode())
    for name in sorted(arrays):
        value = zlib.crc32(arrays[name].data, value)
    return value


def flatten(record: Any, prefix: str = "") -> tuple[Arrays, dict[str, Any]]:
    """A record's arrays and its other fields, each under its dotted name."""
    arrays: Arrays = {}
    fields: dict[str, Any] = {}
    for field, value in record._asdict().items():
        name = prefix + field
        if isinstance(value, np.ndarray):
            arrays[name] = np.ascontiguousarray(value)
        elif isinstance(value, Spans):
            # The spans of a model lie end to end, so their ends say it all.
            arrays[f"{name}.data"] = np.frombuffer(value.data, np.uint8)
            arrays[f"{name}.ends"] = np.ascontiguousarray(value.ends)
        elif isinstance(value, Habits):
            fields[name] = value.to_json()
        elif isinstance(value, Settings):
            fields[name] = value._asdict()
        elif hasattr(value, "_asdict"):
            inner_arrays, inner_fields = flatten(value, f"{name}.")
            arrays |= inner_arrays
            fields |= inner_fields
        elif value is not None:
            fields[name] = value
    return arrays, fields


def _assemble(kind: Any, name: str, arrays: Arrays, fields: dict[str, Any]) -> Any:
    """The inverse of `flatten`. It checks the type of each array, and nothing else."""
    if NoneType in get_args(kind):
        # An optional part leaves no trace in the file when it is absent.
        if not any(key == name or key.startswith(f"{name}.") for key in (*arrays, *fields)):
            return None
        kind = get_args(kind)[0]
    if kind in DTYPES:
        return _array(arrays, name, DTYPES[kind])
    if kind is Spans:
        offsets = np.insert(_array(arrays, f"{name}.ends", np.int32), 0, 0)
        return Spans(_array(arrays, f"{name}.data", np.uint8).tobytes(), offsets[:-1], offsets[1:])
    if kind is Habits:
        return Habits.from_json(fields[name])
    if kind is Settings:
        return Settings(**fields[name])
    if hasattr(kind, "_fields"):
        prefix = f"{name}." if name else ""
        parts = get_type_hints(kind).items()
        return kind(*(_assemble(part, prefix + field, arrays, fields) for field, part in parts))
    return fields[name]


def _array(arrays: Arrays, name: str, dtype: type) -> np.ndarray:
    array = arrays[name]
    require(array.dtype == dtype and array.ndim == 1, f"{name} has the wrong type")
    return array
