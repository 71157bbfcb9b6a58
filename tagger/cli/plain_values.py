"""Take plainly valid values as they are, and leave the rest to Typer.

Typer validates every value, even a default, with Pydantic, whose import costs as much as NumPy's.
So a right call goes without it, and a wrong one still gets Typer's message.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, get_args, get_origin, get_type_hints

from typer import Context

_IN_DOUBT = object()


def accept_plain_values(command: Any, parent: Context | None = None) -> None:
    """Do so for a Typer command or group, and for the commands in it."""
    hints = get_type_hints(command.callback.__wrapped__)
    context = Context(command, parent, **command.context_settings)
    for parameter in command.get_params(context):
        hint, validate = hints.get(parameter.name), parameter.process_value
        parameter.process_value = partial(_process, parameter, hint, validate)
    for inner in getattr(command, "commands", {}).values():
        accept_plain_values(inner, context)


def _process(
    parameter: Any, hint: Any, validate: Callable[[Any, Any], Any], context: Any, value: Any
) -> Any:
    plain = _plain(parameter, hint, value)
    if plain is _IN_DOUBT:
        return validate(context, value)
    return parameter.callback(context, parameter, plain) if parameter.callback else plain


def _plain(parameter: Any, hint: Any, value: Any) -> Any:
    if not value and parameter.required:
        return _IN_DOUBT
    if value is parameter.default or isinstance(value, bool):
        return value
    kind = get_args(hint)[0] if type(None) in get_args(hint) else hint
    if kind is str:
        return value
    if kind == list[str] and value:
        return list(value)
    if get_origin(kind) is Literal:
        return {str(choice): choice for choice in get_args(kind)}.get(value, _IN_DOUBT)
    if kind is int and value.isascii() and value.isdecimal() and len(value) < 10:
        number, least, most = int(value), parameter.min, parameter.max
        if (least is None or least <= number) and (most is None or number <= most):
            return number
    return _IN_DOUBT
