"""The container of every saved model: safetensors arrays and a header of JSON, never code."""

import json
import os
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from tagger.errors import ModelError, TaggerError
from tagger.files import StrPath, atomic_write

Arrays = dict[str, np.ndarray]
Header = dict[str, Any]


class FileKind(NamedTuple):
    # The names of its header among the file's metadata, and of the version in that header.
    key: str
    version_key: str
    # The version that this release writes.
    version: int
    # What errors call it, and what reads it.
    name: str
    reader: str


TAGGING_MODEL = FileKind("tagger", "format", 3, "a tagger model", "Tagger.load")
GENERAL_HMM = FileKind("tagger.hmm", "version", 1, "a general HMM", "tagger.hmm.HMM.load")


def write_tensors(path: StrPath, kind: FileKind, header: Header, arrays: Arrays) -> None:
    metadata = {kind.key: json.dumps({kind.version_key: kind.version} | header)}
    content = safetensors.numpy.save(arrays, metadata)
    with atomic_write(path, compressible=False) as stream:
        stream.write(content)


@contextmanager
def open_tensors(
    path: StrPath, kind: FileKind, only: Container[str] | None = None
) -> Iterator[tuple[Header, Arrays]]:
    """A file's contents, or `only` some arrays. A fault that the block finds is a `ModelError`."""
    if not os.path.isfile(path):
        raise ModelError(f"{path}: no such file")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = _header(path, kind, file.metadata() or {})
            names = [name for name in file.keys() if only is None or name in only]  # noqa: SIM118
            arrays = {name: file.get_tensor(name) for name in names}
        yield header, arrays
    except ModelError:
        raise
    except OSError as error:
        raise ModelError(f"{path}: cannot read: {error.strerror or error}") from error
    except (
        safetensors.SafetensorError,
        TaggerError,
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ModelError(
            f"{path}: damaged, or not {kind.name} ({error}); copy or train it again"
        ) from error


def _header(path: StrPath, kind: FileKind, metadata: dict[str, str]) -> Header:
    for other in TAGGING_MODEL, GENERAL_HMM:
        if other is not kind and other.key in metadata:
            raise ModelError(
                f"{path}: this is {other.name}, which {other.reader} reads, and not {kind.name}"
            )
    if kind.key not in metadata:
        raise ValueError(f"it has no {kind.key} header")
    header: Header = json.loads(metadata[kind.key])
    if (version := header[kind.version_key]) not in range(1, kind.version + 1):
        raise ModelError(
            f"{path}: the model has format {version!r:.20}, and this release reads formats up to "
            f"{kind.version}; upgrade tagger"
        )
    return header
