"""Runs a command line inside this process, through app/python/interface.h."""

from __future__ import annotations

import ctypes
import functools
import json
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

PACKAGE = os.path.dirname(os.path.abspath(__file__))
PROGRAMS = os.path.join(PACKAGE, "bin")
# The gates of diff end with 1 and 3, and still give their report.
FAILURES = (2, 130)


class Error(Exception):
    """Bad input or bad usage. The message is that of the command line."""

    __module__ = "warpsight"


class ProfileWarning(UserWarning):
    """Something is missing from a profile, or makes an answer less sure."""

    __module__ = "warpsight"


def warn(message: str) -> None:
    """Names the line of the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == PACKAGE:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, ProfileWarning, stacklevel=level)


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(os.path.join(PROGRAMS, "libwarpsight.so"))
    call, text, size = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
    signatures: dict[str, tuple[Any, ...]] = {
        "new_call": (call, ctypes.POINTER(text), size, ctypes.c_bool),
        "free_call": (None, call),
        "lend": (None, call, text, call),
        "run": (ctypes.c_int, call, ctypes.c_bool),
        "cancel": (None, call),
        "output": (ctypes.POINTER(ctypes.c_char), call, ctypes.c_int, ctypes.POINTER(size)),
    }
    for name, (result, *parameters) in signatures.items():
        function = getattr(loaded, f"warpsight_{name}")
        function.restype, function.argtypes = result, parameters
    return loaded


def encoded(word: str) -> bytes:
    if "\0" in word:
        raise Error(f"{word!r} holds a NUL")
    return os.fsencode(word)


class Call:
    """Has finished when it is made. Each input in `lent` stands for what that call has kept."""

    def __init__(
        self,
        words: Sequence[str],
        *,
        lent: Mapping[str, Call] | None = None,
        keeps_inputs: bool = False,
        as_html: bool = False,
        timeout: float | None = None,
    ) -> None:
        pointers = (ctypes.c_char_p * len(words))(*map(encoded, words))
        self.handle = library().warpsight_new_call(pointers, len(words), as_html)
        if not self.handle:
            raise MemoryError
        weakref.finalize(self, library().warpsight_free_call, self.handle).atexit = False
        for name, opener in (lent or {}).items():
            library().warpsight_lend(self.handle, encoded(name), opener.handle)
        self.status = 0
        self.run(keeps_inputs, timeout)
        said = self.stream(2)
        # A line with no prefix goes on from the one before.
        self.notes = [note.strip() for note in f"\n{said}".split("\nwarpsight: ") if note.strip()]
        if self.status in FAILURES:
            cause = self.notes[-1].removesuffix("\nRun with --help for more information.")
            raise Error(cause)

    def run(self, keeps_inputs: bool, timeout: float | None) -> None:
        """The engine gets a thread with no GIL, so that this one can see Ctrl+C."""
        done = threading.Event()

        def work() -> None:
            self.status = library().warpsight_run(self.handle, keeps_inputs)
            done.set()

        try:
            threading.Thread(target=work, name="warpsight", daemon=False).start()
            if not done.wait(timeout):
                raise Error(f"it was stopped after {timeout:g} s")
        except BaseException:
            library().warpsight_cancel(self.handle)
            # Work that has files to remove stops at once. Other work ends in the background.
            done.wait(1)
            raise

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "an open profile cannot be copied or sent to another process; send its path"
        )

    def stream(self, number: int) -> str:
        size = ctypes.c_size_t()
        start = library().warpsight_output(self.handle, number, ctypes.byref(size))
        return start[: size.value].decode(errors="replace") if size.value else ""

    @property
    def output(self) -> str:
        return self.stream(1)


def warn_of(notes: Iterable[str]) -> None:
    for note in notes:
        warn(note.removeprefix("warning: "))


def run_json(*words: str | os.PathLike[str]) -> Any:
    """What `warpsight WORDS...` prints as JSON, or None if it prints nothing. Raises Error.

    It adds no word, so give "--format", "json" to a command that has other formats.
    """
    call = Call([os.fspath(word) for word in words])
    warn_of(note for note in call.notes if note.startswith(("warning: ", "passed over ")))
    output = call.output
    return json.loads(output) if output else None
