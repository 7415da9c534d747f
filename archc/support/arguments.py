"""Checks a caller's arguments against a function's signature, so that a slip gets a message that names it."""

import difflib
import inspect
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin

from archc.errors import SettingsError

Function = TypeVar("Function", bound=Callable[..., Any])

_NUMBERS: dict[type, type] = {int: Integral, float: Real}
_WORDS = {
    bool: "True or False", int: "a whole number", float: "a number", str: "a string", PathLike: "a path",
    tuple: "a tuple", Sequence: "a list", Iterable: "a list", Mapping: "a dict", bytes: "bytes",
    NoneType: "None",
}  # fmt: skip


def public(*forwarded: Callable[..., Any], without: Collection[str] = ()) -> Callable[[Function], Function]:
    """For what users call. Its `**keywords` may be those that the `forwarded` take, but for the ones `without`."""

    def decorate(function: Function) -> Function:
        signature, name = inspect.signature(function), function.__name__
        kinds = {key: p.annotation for key, p in signature.parameters.items() if p.kind is not p.VAR_KEYWORD}
        kinds |= {key: kind for key, kind in keywords_of(*forwarded).items() if key not in (*kinds, *without)}

        @wraps(function)
        def checked(*values: Any, **keywords: Any) -> Any:
            for unknown in (key for key in keywords if key not in kinds):
                raise SettingsError(f"{name} has no option {unknown!r}; {_hint(unknown, kinds)}")
            try:
                given = signature.bind(*values, **keywords).arguments | keywords
            except TypeError as error:
                usual = [key for key, p in signature.parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
                call = f"{name}({', '.join(key for key in usual if key != 'self')})"
                raise SettingsError(f"{call}: {error}") from None
            for key, value in given.items():
                if not _is(value, kinds.get(key, Any)):
                    raise SettingsError(f"{name}: {key} must be {_in_words(kinds[key])}, not {shown(value)}")
            return function(*values, **keywords)

        return cast(Function, checked)

    return decorate


def keywords_of(*functions: Callable[..., Any]) -> dict[str, Any]:
    """Their optional parameters, with the type of each."""
    parameters = (p for function in functions for p in inspect.signature(function).parameters.values())
    return {p.name: p.annotation for p in parameters if p.default is not p.empty}


def shown(value: Any) -> str:
    """In a message: a small value itself, and of any other its type."""
    items = value[: reprlib.aRepr.maxlist] if isinstance(value, tuple | list) else [value]
    if all(isinstance(item, str | Real | None) for item in items):
        return reprlib.repr(value)
    return _in_words(type(value)) + (f" of {len(value):,}" if isinstance(value, tuple | list) else "")


def _hint(unknown: str, known: Collection[str]) -> str:
    names = [name for name in known if name != "self"]
    close = difflib.get_close_matches(unknown.lower(), names, n=1) or [n for n in names if n in unknown.split("_")]
    return f"did you mean {close[0]}?" if close else f"it takes {', '.join(names)}"


def _is(value: Any, kind: Any) -> bool:
    """NumPy's scalars pass for Python's, and lists, tuples and arrays for each other."""
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        return any(_is(value, choice) for choice in inner)
    if origin in (tuple, Sequence) and inner:
        if not (isinstance(value, Sequence) or getattr(value, "ndim", None)) or isinstance(value, str | bytes):
            return False
        is_fixed = origin is tuple and ... not in inner
        kinds = inner if is_fixed else inner[:1] * len(value)
        return len(kinds) == len(value) and all(map(_is, value, kinds))
    if kind is bool:
        return value is None or (not getattr(value, "ndim", None) and value in (0, 1))
    if kind in (Any, inspect.Parameter.empty) or not isinstance(origin, type):
        return True
    return isinstance(value, _NUMBERS.get(origin, origin))


def _in_words(kind: Any) -> str:
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        *others, last = dict.fromkeys(map(_in_words, inner))
        return f"{', '.join(others)} or {last}" if others else last
    if origin is tuple and len(inner) == 2 and ... not in inner:
        return "a pair"
    if origin is Sequence and inner in ((int,), (float,)):
        return "a list of " + _WORDS[inner[0]].removeprefix("a ") + "s"
    name = getattr(origin, "__name__", str(origin)).replace("ndarray", "array")
    return _WORDS.get(origin, f"{'an' if name[0] in 'AEIOaeio' else 'a'} {name}")
