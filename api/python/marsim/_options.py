"""Turns keyword arguments into a request of the library."""
from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Union

from ._library import library
from ._results import InputError

Path = Union[str, "os.PathLike[str]"]
Value = Union[Path, int, float]
Values = Union[Value, Iterable[Value]]
Pairs = Union[Values, Mapping[str, Values]]
Document = Union[Path, Mapping[str, Any]]
Documents = Union[Document, Iterable[Document]]


def _each(values: object) -> Iterable[object]:
    is_many = isinstance(values, Iterable) and not isinstance(values, (str, bytes, Mapping))
    return values if is_many else [values]  # type: ignore[return-value]


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)


def _plain(value: Any) -> object:
    """What JSON has for a path, a NumPy number or array, or another kind of mapping."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(f"{value!r} cannot be written as JSON")


_encoder = json.JSONEncoder(default=_plain, separators=(",", ":"))


def encode(value: object) -> bytes:
    """A dict as JSON, and anything else as its text."""
    text = _encoder.encode(value) if isinstance(value, Mapping) else _text(value)
    if "\0" in text:
        raise InputError(f"{text!r} holds a NUL")
    return os.fsencode(text)


def pairs(values: Pairs | None) -> Values | None:
    """{"batch": [1, 4]} as ["batch=1,4"]."""
    if not isinstance(values, Mapping):
        return values
    return [f"{key}={','.join(map(_text, _each(value)))}" for key, value in values.items()]


@contextmanager
def request_of(command: str, options: Mapping[str, object]) -> Iterator[int]:
    """The key "" has the operands. None and False leave an option out, and a list repeats it."""
    request = library.marsim_request_new(command.encode())
    try:
        for key, values in options.items():
            for value in () if values is None or values is False else _each(values):
                add = library.marsim_request_add_json if isinstance(value, Mapping) else library.marsim_request_add
                add(request, key.encode() or None, None if value is True else encode(value))
        yield request
    finally:
        library.marsim_request_free(request)
