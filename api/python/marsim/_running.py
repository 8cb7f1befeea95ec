"""Runs requests, and waits for their results in short steps, so that Python sees a Ctrl-C."""
from __future__ import annotations

import json
import os
import threading
import weakref
from collections.abc import Callable, Mapping
from typing import Optional

from . import _library
from ._library import library
from ._options import Document, encode, request_of
from ._results import Error, InputError, Interrupted, NoAnswer, Progress, Record, Result

Watcher = Callable[[Progress], Optional[bool]]

_STEP_MS = 100
_GRACE_MS = 2000  # after Ctrl-C, for the work to hand in what it has
_ERRORS = {_library.NO_ANSWER: NoAnswer, _library.BAD_INPUT: InputError}
_decoder = json.JSONDecoder(object_pairs_hook=Record)


def _read_result(handle: int) -> Result | None:
    text = library.marsim_json(handle, None)
    if text is None:
        return None
    result = Result(_decoder.decode(text.decode()))
    result._text = library.marsim_text(handle).decode()
    return result


def _read_error(handle: int) -> Error:
    fault = library.marsim_error_of(handle).contents
    error = _ERRORS.get(fault.status, Error)(fault.message.decode())
    error.file, error.line, error.result = os.fsdecode(fault.file) or None, fault.line or None, _read_result(handle)
    return error


def _watch(handle: int, watcher: Watcher) -> None:
    pointer = library.marsim_progress_of(handle)
    if pointer:
        now = pointer.contents
        if watcher(Progress(now.activity.decode(), now.unit.decode(), now.done, now.total, now.detail.decode())):
            library.marsim_stop(handle)


def _finish(handle: int, watcher: Watcher | None = None) -> Result:
    """Waits for a result, and frees its handle."""
    try:
        while (status := library.marsim_wait(handle, _STEP_MS)) == _library.RUNNING:
            if watcher:
                _watch(handle, watcher)
        if status != _library.OK:
            raise _read_error(handle)
        result = _read_result(handle)
        return Result() if result is None else result
    except KeyboardInterrupt:
        interrupted = Interrupted()
        library.marsim_stop(handle)
        if library.marsim_wait(handle, _GRACE_MS) != _library.RUNNING:
            interrupted.result = _read_result(handle)
        raise interrupted from None
    finally:
        library.marsim_result_free(handle)


def run(command: str, options: Mapping[str, object], watcher: Watcher | None) -> Result:
    with request_of(command, options) as request:
        return _finish(library.marsim_run(request), watcher)


class Problem:
    """A platform with a workload or a scenario, which `load` has read. Threads may share it, and then run in parallel.

    `notes` says what was assumed in reading it.
    """

    def __init__(self, options: Mapping[str, object]) -> None:
        with request_of("simulate", options) as request:
            self._handle = library.marsim_problem_new(request)
        self._free = weakref.finalize(self, library.marsim_problem_free, self._handle)
        self._lock = threading.Lock()
        self.notes: list[str] = _finish(library.marsim_load(self._handle)).notes

    def evaluate(self, mapping: Document) -> Result:
        """Times a mapping, which is a dict or a path. For a scenario, it is a dict of the jobs' mappings."""
        text = encode(mapping)
        with self._lock:
            if not self._free.alive:
                raise ValueError("the problem is closed")
            handle = library.marsim_evaluate(self._handle, text)
        return _finish(handle)

    def close(self) -> None:
        """Ends its helper processes, as leaving a `with` block or dropping the problem does."""
        with self._lock:
            self._free()

    def __enter__(self) -> Problem:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
