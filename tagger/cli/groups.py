"""Option groups: a command takes several related options as one `NamedTuple`."""

from collections.abc import Callable, Iterator
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


def ungrouped(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer should see it, with each group's fields as parameters of its own."""
    declared = signature(command).parameters.values()
    groups = {each.name: each.annotation for each in declared if _is_group(each.annotation)}

    @wraps(command, updated=())
    def call(**values: Any) -> None:
        grouped = {name: group(*map(values.pop, group._fields)) for name, group in groups.items()}
        command(**values, **grouped)

    flat = list(_flattened(command))
    call.__signature__ = Signature(flat)  # type: ignore[attr-defined]
    call.__annotations__ = {each.name: each.annotation for each in flat}
    return call


def _is_group(annotation: object) -> bool:
    return hasattr(annotation, "_fields")


def _flattened(function: Callable[..., object]) -> Iterator[Parameter]:
    for each in signature(function).parameters.values():
        if _is_group(each.annotation):
            yield from _flattened(each.annotation)
        else:
            yield each.replace(kind=Parameter.KEYWORD_ONLY)
