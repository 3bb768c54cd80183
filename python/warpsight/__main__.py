"""The `warpsight` command, which is a native program inside this package."""

import os
import signal
import sys
from contextlib import suppress

from ._engine import PROGRAMS


def become(name: str) -> None:
    # A recorded program would inherit what Python has done to these, and to LC_CTYPE.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    with suppress(OSError), open("/proc/self/environ", "rb") as original:
        if b"\0LC_CTYPE=" not in b"\0" + original.read():
            os.environ.pop("LC_CTYPE", None)
    program = os.path.join(PROGRAMS, name)
    os.execv(program, [program, *sys.argv[1:]])


def command() -> None:
    become("warpsight")


def window() -> None:
    become("warpsight-gui")


if __name__ == "__main__":
    command()
