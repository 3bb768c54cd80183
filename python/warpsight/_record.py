"""Records blocks of this program. app/python/block_recorder.h describes the other end."""

from __future__ import annotations

import ctypes
import importlib.util
import os
import select
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import TracebackType

from ._engine import PACKAGE, PROGRAMS, Error, encoded, warn
from ._profile import File, Profile, open

PARTS = os.path.join(PACKAGE, "lib", "warpsight")
LIBRARY = os.path.join(PARTS, "libwarpsight_inject.so")
# CUDA and NVTX read these once, perhaps between two blocks, so they stay set.
INJECTIONS = ("CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH")
# CUPTI and PyTorch's callback follow the recorder's gate a moment late.
LEAD_IN_SECONDS = 0.1


class Recorder:
    """The collector joins one recording in the life of a process, so all blocks share this."""

    def __init__(self, parts: dict[str, bool]) -> None:
        self.pid = os.getpid()
        self.parts = parts
        self.unread = b""
        self.owes_answer = False
        self.spawn()
        self.variables: dict[str, str] = {}
        while (message := self.receive())[0] == "set":
            name, _, value = message[1].partition("=")
            self.variables[name] = value
        if message[0] != "ready":
            raise Error(message[1])
        # Steps are found afterwards, so the program's optimizers and modules need no hook.
        self.variables["WARPSIGHT_PYTHON"] = self.variables["WARPSIGHT_PYTHON"].replace(
            "steps,", ""
        )
        os.environ.update({name: self.variables.pop(name) for name in INJECTIONS})
        self.originals = {name: os.environ.get(name) for name in self.variables}
        self.library = ctypes.CDLL(LIBRARY)

    def spawn(self) -> None:
        """With no fork of a large process, and no object that waits for the child."""
        its_input, self.orders = os.pipe()
        self.answers, its_output = os.pipe()
        program = os.path.join(PROGRAMS, "warpsight")
        wanted = ",".join(name for name, is_wanted in self.parts.items() if is_wanted)
        command = getattr(sys, "orig_argv", None) or [sys.executable or "python", *sys.argv]
        try:
            os.posix_spawn(
                program,
                [program, "--record-blocks", str(self.pid), wanted, *command],
                {name: value for name, value in os.environ.items() if name not in INJECTIONS},
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, its_input, 0),
                    (os.POSIX_SPAWN_DUP2, its_output, 1),
                    (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
                ],
            )
        finally:
            os.close(its_input)
            os.close(its_output)

    def attach(self) -> None:
        with self.environment():
            path = os.path.join(PARTS, "python", "_warpsight.py")
            spec = importlib.util.spec_from_file_location("_warpsight", path)
            assert spec and spec.loader
            hooks = sys.modules["_warpsight"] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(hooks)
            self.library.warpsight_fact(b"python_version", sys.version.split()[0].encode())
            hooks.start_late()

    @contextmanager
    def environment(self) -> Iterator[None]:
        """Programs that start meanwhile are recorded too. A variable that ours changes stays."""
        names = [name for name, old in self.originals.items() if os.environ.get(name) == old]
        os.environ.update({name: self.variables[name] for name in names})
        try:
            yield
        finally:
            for name in names:
                if os.environ.get(name) == self.variables[name]:
                    del os.environ[name]
                    if (original := self.originals[name]) is not None:
                        os.environ[name] = original

    def send(self, word: str, text: str = "") -> None:
        with suppress(BrokenPipeError):  # The next receive() says so.
            os.write(self.orders, b"%s\0%s\0" % (word.encode(), encoded(text)))

    def receive(self) -> tuple[str, str]:
        while self.unread.count(b"\0") < 2:
            more = os.read(self.answers, 65536)
            if not more:
                raise Error("the recorder has ended, so nothing is recorded until Python restarts")
            self.unread += more
        word, text, self.unread = self.unread.split(b"\0", 2)
        return word.decode(), os.fsdecode(text)

    def answer(self) -> list[tuple[str, str]]:
        messages = [self.receive()]
        while messages[-1][0] not in ("saved", "failed"):
            messages.append(self.receive())
        self.owes_answer = False
        return messages

    def begin(self, path: Path) -> None:
        if self.owes_answer:  # Ctrl+C came while the last block began or was saved.
            self.send("drop")
            self.answer()
        self.send("begin", str(path))
        self.owes_answer = True
        try:
            waiting = select.poll()
            waiting.register(self.answers)
            while not self.library.warpsight_gate_is_open():
                if waiting.poll(5):
                    raise Error(self.answer()[-1][1])
            time.sleep(LEAD_IN_SECONDS)
        except BaseException:
            self.send("drop")
            raise


RECORDER: Recorder | None = None
IN_USE = threading.Lock()


def refuse_if_impossible(memory: bool) -> None:
    if os.path.isdir(os.environ.get("WARPSIGHT_SESSION", "")):
        raise Error("this process is being recorded already, by 'warpsight record' or its parent")
    for name in INJECTIONS:
        if (tool := os.environ.get(name)) and os.path.basename(tool) != os.path.basename(LIBRARY):
            raise Error(f"{name} names another profiler, and only one can record: {tool}")
    if memory and "torch" in sys.modules:
        raise Error(
            "allocations can be followed only from before PyTorch is loaded. Call "
            "warpsight.prepare(memory=True) before 'import torch'"
        )


def recorder_with(asked: dict[str, bool | None]) -> Recorder:
    global RECORDER
    if RECORDER is None:
        refuse_if_impossible(bool(asked["memory"]))
        RECORDER = Recorder({name: bool(value) for name, value in asked.items()})
        RECORDER.attach()
    if RECORDER.pid != os.getpid():
        raise Error(
            "this process was forked from one that records, so it cannot record by itself. "
            "Start it with multiprocessing's 'spawn'"
        )
    for name, value in asked.items():
        if value is not None and bool(value) != RECORDER.parts[name]:
            raise Error(
                f"this process first recorded with {name}={RECORDER.parts[name]}, and that holds "
                "until Python or the notebook's kernel restarts"
            )
    return RECORDER


def take_turn() -> None:
    if not IN_USE.acquire(blocking=False):
        raise Error("a block is being recorded already")


def prepare(*, shapes: bool = False, stacks: bool = False, memory: bool = False) -> None:
    """Attaches the collector now, and records nothing yet.

    Call it before `import torch` to have allocations, and before CUDA graphs are captured or NVTX
    is first used to have their ops and ranges.
    """
    take_turn()
    try:
        recorder_with({"shapes": shapes, "stacks": stacks, "memory": memory})
    finally:
        IN_USE.release()


class Recording:
    """Afterwards, `path` is the file that was written, and `notes` say what it lacks."""

    __module__ = "warpsight"

    def __init__(self, path: File, parts: dict[str, bool | None]) -> None:
        self.path = Path(path).absolute()
        self.notes: list[str] = []
        self._parts = parts

    def __enter__(self) -> Recording:
        take_turn()
        try:
            self._recorder = recorder_with(self._parts)
            self._recorder.begin(self.path)
        except BaseException:
            IN_USE.release()
            raise
        self._environment = self._recorder.environment()
        self._environment.__enter__()
        self._began = time.monotonic_ns()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        ended = time.monotonic_ns()
        try:
            self._environment.__exit__(None, None, None)
            if self._recorder.pid == os.getpid():
                note = f"The block was left by {kind.__name__}" if kind else ""
                self._save(f"{self._began} {ended} {note}")
        except Error as failure:
            if error is None:
                raise
            warn(str(failure))  # The program's own exception matters more.
        finally:
            IN_USE.release()

    def _save(self, block: str) -> None:
        self._recorder.send("end", block)
        *remarks, (outcome, text) = self._recorder.answer()
        self.notes = [remark for _, remark in remarks]
        if outcome == "saved":
            self.path = Path(text)
        for severity, remark in remarks:
            if severity == "warning":
                warn(remark)
        if outcome != "saved":
            raise Error(text)

    def open(self) -> Profile:
        return open(self.path)


def record(
    path: File,
    *,
    shapes: bool | None = None,
    stacks: bool | None = None,
    memory: bool | None = None,
) -> Recording:
    """Records the block of a `with` into a .warpsight file, also if the block raises.

    The options are those of `warpsight record`. The first block of a process, or prepare(), fixes
    them for all later ones.
    """
    return Recording(path, {"shapes": shapes, "stacks": stacks, "memory": memory})
