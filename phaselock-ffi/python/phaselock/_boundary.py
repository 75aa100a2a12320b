"""Calls into the C ABI: text and JSON in, values and exceptions out."""

import dataclasses
import importlib
import json
import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

# The build generates this module.
_native = importlib.import_module("._native", __package__)
ffi: Any = _native.ffi
lib: Any = _native.lib

StrPath = str | os.PathLike[str]
T = TypeVar("T")
H = TypeVar("H", bound="Handle")


class Error(Exception):
    """A call failed. The message names the cause."""


class RefusedError(Error):
    """The state does not allow the request."""


class InvalidError(Error, ValueError):
    """An argument or a file makes no sense."""


class StorageError(Error, OSError):
    """A file could not be read or written, or git failed."""


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"{type(value).__name__} is not text, a number, a path or a list")


_ERRORS: dict[int, type[Error]] = {1: RefusedError, 2: InvalidError, 3: StorageError}
_ENCODER = json.JSONEncoder(default=_plain)


def string(pointer: Any) -> str:
    return str(ffi.string(pointer), "utf-8")


def version() -> str:
    return string(lib.phaselock_version())


def text(value: StrPath) -> bytes:
    encoded = os.fspath(value).encode(errors="surrogatepass")
    if b"\0" in encoded:
        raise InvalidError("a text holds a zero character")
    return encoded


def dumps(value: object) -> bytes:
    return _ENCODER.encode(value).encode()


def listed(values: object) -> list[Any]:
    """One name counts as a list of one, not as its characters."""
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def check(status: int) -> None:
    if status:
        raise _ERRORS.get(status, Error)(string(lib.phaselock_last_error()))


def call(function: Callable[..., int], *arguments: object) -> Any:
    out = ffi.new("char **")
    check(function(*arguments, out))
    try:
        return json.loads(string(out[0]))
    finally:
        lib.phaselock_string_free(out[0])


def create(kind: str, function: Callable[..., int], *arguments: object) -> Any:
    out = ffi.new(f"Phaselock{kind} **")
    check(function(*arguments, out))
    return ffi.gc(out[0], getattr(lib, f"phaselock_{kind.lower()}_free"))


def record(kind: type[T], fields: dict[str, Any], **replaced: object) -> T:
    """Leaves out the keys that the class does not have."""
    fields = {**fields, **replaced}
    return kind(**{field.name: fields[field.name] for field in dataclasses.fields(kind)})  # type: ignore[arg-type]


class Handle:
    """Native memory, freed when this is closed or collected and no call is using it."""

    _pointer: Any = None

    @property
    def _handle(self) -> Any:
        pointer = self._pointer
        if pointer is None:
            raise InvalidError(f"this {type(self).__name__} is closed")
        return pointer

    def close(self) -> None:
        self._pointer = None

    def __enter__(self: H) -> H:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
