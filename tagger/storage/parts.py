"""The kinds of part that a schema is made of. Each stores one value, and checks its type.

A part's name in the file is the keys of the records around it and then its own, joined by dots.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tagger.corpus.batch import Spans
from tagger.tensor_file import Arrays


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


class Contents(NamedTuple):
    """A file's arrays and its JSON values, each by name."""

    arrays: Arrays
    values: dict[str, Any]

    def names(self) -> list[str]:
        return [*self.arrays, *self.values]


class Part:
    def __init__(self, key: str) -> None:
        self.key = key

    def put(self, contents: Contents, name: str, value: Any) -> None:
        raise NotImplementedError

    def take(self, contents: Contents, name: str) -> Any:
        """Remove the value from `contents`, so that what no part takes is noticed."""
        raise NotImplementedError


class Array(Part):
    def __init__(self, key: str, dtype: type, dimensions: int = 1) -> None:
        self.key, self.dtype, self.dimensions = key, dtype, dimensions

    def put(self, contents: Contents, name: str, value: np.ndarray) -> None:
        contents.arrays[name] = np.ascontiguousarray(value, self.dtype)

    def take(self, contents: Contents, name: str) -> np.ndarray:
        array = contents.arrays.pop(name)
        fits = array.dtype == self.dtype and array.ndim == self.dimensions
        require(fits, f"{name} has the wrong type")
        return array


class Value(Part):
    """JSON of one of the given types."""

    def __init__(self, key: str, *types: type) -> None:
        self.key, self.types = key, types

    def put(self, contents: Contents, name: str, value: Any) -> None:
        contents.values[name] = value

    def take(self, contents: Contents, name: str) -> Any:
        value = contents.values.pop(name)
        require(type(value) in self.types, f"{name} has the wrong type")
        return value


class Strings(Part):
    """`Spans` that lie end to end, so that their ends say it all."""

    DATA, ENDS = Array("data", np.uint8), Array("ends", np.int32)

    def put(self, contents: Contents, name: str, value: Spans) -> None:
        self.DATA.put(contents, f"{name}.data", np.frombuffer(value.data, np.uint8))
        self.ENDS.put(contents, f"{name}.ends", value.ends)

    def take(self, contents: Contents, name: str) -> Spans:
        data = self.DATA.take(contents, f"{name}.data").tobytes()
        offsets = np.insert(self.ENDS.take(contents, f"{name}.ends"), 0, 0)
        whole = offsets[-1] == len(data) and (offsets[1:] >= offsets[:-1]).all()
        require(whole, f"the strings of {name} do not line up")
        data.decode(errors="surrogatepass")
        first_bytes = np.frombuffer(data + b" ", np.uint8)[offsets]
        require((first_bytes & 0xC0 != 0x80).all(), f"{name} is cut within a character")
        return Spans(data, offsets[:-1], offsets[1:])


class Record(Part):
    """An object that is built from its attributes. Each keyword names one, and gives its part."""

    def __init__(self, key: str, build: Callable[..., Any], /, **parts: Part) -> None:
        self.key, self.build, self.parts = key, build, parts

    def put(self, contents: Contents, name: str, value: Any) -> None:
        for attribute, part in self.parts.items():
            part.put(contents, _inner(name, part.key), getattr(value, attribute))

    def take(self, contents: Contents, name: str) -> Any:
        parts = self.parts.items()
        return self.build(**{a: part.take(contents, _inner(name, part.key)) for a, part in parts})


class Maybe(Part):
    """A part that leaves no trace in the file when its value is the default."""

    def __init__(self, part: Part, default: float | None = None) -> None:
        self.key, self.part, self.default = part.key, part, default

    def put(self, contents: Contents, name: str, value: Any) -> None:
        if value is not None and (self.default is None or value != self.default):
            self.part.put(contents, name, value)

    def take(self, contents: Contents, name: str) -> Any:
        return self.part.take(contents, name) if _holds(contents, name) else self.default


class Many(Maybe):
    """A short tuple of values, numbered from 0. An empty one leaves no trace."""

    MAX_ITEMS = 1_000

    def put(self, contents: Contents, name: str, value: tuple[Any, ...]) -> None:
        for number, item in enumerate(value):
            self.part.put(contents, f"{name}.{number}", item)

    def take(self, contents: Contents, name: str) -> tuple[Any, ...]:
        items: list[Any] = []
        while _holds(contents, f"{name}.{len(items)}"):
            require(len(items) < self.MAX_ITEMS, f"there are too many {name}")
            items.append(self.part.take(contents, f"{name}.{len(items)}"))
        return tuple(items)


def _inner(name: str, key: str) -> str:
    return f"{name}.{key}" if name else key


def _holds(contents: Contents, name: str) -> bool:
    if name in contents.values or name in contents.arrays:
        return True
    return f"\n{name}." in "\n".join(["", *contents.names()])
