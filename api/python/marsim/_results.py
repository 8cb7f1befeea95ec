"""What a call gives back: results, progress and exceptions."""
from __future__ import annotations

from typing import Any, NamedTuple


class Record(dict[str, Any]):
    """An object of marsim's JSON: a dict whose keys are attributes too."""

    def __getattribute__(self, name: str) -> Any:
        # A sweep's "values" hides the method of that name. json and pandas call these two, so nothing hides them.
        if name in self and name not in ("keys", "items"):
            return self[name]
        return super().__getattribute__(name)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"there is no {name!r} here; there are {', '.join(self)}")

    def __dir__(self) -> list[str]:
        return [*self, *super().__dir__()]


class Result(Record):
    """All that a command prints with --json. print() shows its text report, and so does a notebook."""

    _text = ""

    def __str__(self) -> str:
        return self._text.rstrip("\n") or repr(self)

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(str(self))


class Progress(NamedTuple):
    """As in "Sweeping: 3 of 9 points"."""

    activity: str
    unit: str
    done: int
    total: int
    detail: str


class Error(Exception):
    """Any failure of marsim. `file` and `line` say where, or are None. `result` has what was found before it."""

    file: str | None = None
    line: int | None = None
    result: Result | None = None


class InputError(Error, ValueError):
    """Bad input: the program's exit code 2."""


class NoAnswer(Error):
    """Sound input with no answer, such as a mapping that does not fit: the program's exit code 1."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `result` has a search's best mapping so far, or the finished points of a sweep; or is None."""

    result: Result | None = None
