"""Loads libmarsim, and declares the functions of marsim.h that this package calls."""
import ctypes
from ctypes import POINTER, c_char_p, c_int, c_int64, c_void_p
from pathlib import Path

# The folder with bin/, lib/, include/ and share/. Whoever installs the package writes the way there into prefix.txt.
_FOLDER = Path(__file__).resolve().parent
PREFIX = (_FOLDER / (_FOLDER / "prefix.txt").read_text().rstrip("\n")).resolve()

OK, NO_ANSWER, BAD_INPUT, FAILED, STOPPED, RUNNING = range(6)


class CProgress(ctypes.Structure):
    _fields_ = [("activity", c_char_p), ("unit", c_char_p), ("done", c_int64), ("total", c_int64), ("detail", c_char_p)]


class CError(ctypes.Structure):
    _fields_ = [("status", c_int), ("message", c_char_p), ("file", c_char_p), ("line", c_int)]


def _load() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(PREFIX / "lib" / "libmarsim.so.0"))
    for name, returns, takes in [
        ("version", c_char_p, []),
        ("request_new", c_void_p, [c_char_p]),
        ("request_add", None, [c_void_p, c_char_p, c_char_p]),
        ("request_add_json", None, [c_void_p, c_char_p, c_char_p]),
        ("request_free", None, [c_void_p]),
        ("run", c_void_p, [c_void_p]),
        ("wait", c_int, [c_void_p, c_int]),
        ("progress_of", POINTER(CProgress), [c_void_p]),
        ("stop", None, [c_void_p]),
        ("result_free", None, [c_void_p]),
        ("error_of", POINTER(CError), [c_void_p]),
        ("json", c_char_p, [c_void_p, c_char_p]),
        ("text", c_char_p, [c_void_p]),
        ("problem_new", c_void_p, [c_void_p]),
        ("load", c_void_p, [c_void_p]),
        ("evaluate", c_void_p, [c_void_p, c_char_p]),
        ("problem_free", None, [c_void_p]),
    ]:
        function = getattr(loaded, f"marsim_{name}")
        function.restype, function.argtypes = returns, takes
    return loaded


library = _load()
VERSION: str = library.marsim_version().decode()
