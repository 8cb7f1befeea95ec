"""Simulates neural networks on multi-accelerator systems, and searches for their mappings.

Each command of marsim is a function, each flag a keyword, and each key of its JSON an attribute:

    >>> marsim.search(platform="f1", workload="alexnet").latency_s

To time many mappings of one problem, see `load`.
"""
from ._commands import *  # noqa: F403
from ._library import PREFIX as PREFIX, VERSION as VERSION
from ._results import (
    Error as Error,
    InputError as InputError,
    Interrupted as Interrupted,
    NoAnswer as NoAnswer,
    Progress as Progress,
    Record as Record,
    Result as Result,
)
from ._running import Problem as Problem

__version__ = VERSION
