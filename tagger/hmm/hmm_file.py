"""HMM files: tables in safetensors format, with names and ties as JSON in the header."""

from typing import Any, TypeVar

import numpy as np

from tagger.files import StrPath
from tagger.hmm.errors import HMMError
from tagger.tensor_file import GENERAL_HMM, open_tensors, write_tensors

AnyHMM = TypeVar("AnyHMM")
TABLES = ("start", "transitions", "emissions", "end")
LISTS = ("states", "symbols", "silent", "tied_emissions", "tied_transitions")


def save(arguments: dict[str, Any], path: StrPath) -> None:
    header = {key: _to_json(arguments[key]) for key in LISTS}
    tables = {
        key: np.ascontiguousarray(arguments[key]) for key in TABLES if arguments[key] is not None
    }
    write_tensors(path, GENERAL_HMM, header, tables)


def load(kind: type[AnyHMM], path: StrPath) -> AnyHMM:
    """Build a model from a file. Its constructor checks everything that the file holds."""
    with open_tensors(path, GENERAL_HMM) as (header, tables):
        return kind(**tables, **{key: _from_json(header[key]) for key in LISTS})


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
