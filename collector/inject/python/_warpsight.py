"""Attaches Warpsight's library to Python and to PyTorch. It must never fail the program."""

from __future__ import annotations

import os
import sys

# Importing `typing` would add milliseconds to the start of every Python process.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from ctypes import CDLL
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

LIBRARY = os.path.join(os.path.dirname(os.path.dirname(__file__)), "libwarpsight_inject.so")
WANTED = os.environ.get("WARPSIGHT_PYTHON", "").split(",")


def library() -> CDLL:
    import ctypes

    return ctypes.CDLL(LIBRARY)


def warn(message: str) -> None:
    try:
        library().warpsight_warn(message.encode(errors="replace"))
    except Exception:
        print(f"warpsight: warning: {message}", file=sys.stderr)


def attempt(what: str, action: Callable[[], None]) -> None:
    try:
        action()
    except Exception as error:
        warn(f"{what} are not recorded ({type(error).__name__}: {error})")


def offer_cupti_of_wheels() -> None:
    """If CUDA starts before PyTorch is imported, we must load the CUPTI that it will want."""
    for folder in sys.path:
        for inside in ("cu13/lib/libcupti.so.13", "cuda_cupti/lib/libcupti.so.12"):
            path = os.path.join(folder, "nvidia", inside)
            if os.path.exists(path):
                os.environ["WARPSIGHT_WHEEL_CUPTI"] = path
                return


def start_stacks() -> None:
    import atexit
    import ctypes

    def show_frames() -> int:
        """Fills in KnownFrames of python_stack.cpp."""
        code = sys._getframe().f_code
        caller = sys._getframe(1)
        version = sys.version_info[:2]
        known = (ctypes.c_size_t * 8)(
            *map(id, (code, type(code), code.co_name, code.co_filename, caller.f_code)),
            caller.f_lasti,
            type(code).__basicsize__ if version >= (3, 11) else 0,
            2 if version == (3, 10) else 1,
        )
        return int(library().warpsight_start_python_stacks(known))

    is_free_threaded = "t" in getattr(sys, "abiflags", "")
    if sys.implementation.name != "cpython" or is_free_threaded or not show_frames():
        warn("This Python is not known, so stacks are not recorded")
    atexit.register(library().warpsight_stop_python_stacks)


def record_ops(torch: Any) -> None:
    """torch_probe.cpp knows these ops. They compute nothing and leave no state behind."""
    from ctypes import c_size_t

    small = torch.empty((3, 5, 7), dtype=torch.float64, device="cpu")
    deep = torch.empty((2, 1, 3, 1, 2, 4), dtype=torch.int64, device="cpu")
    library().warpsight_begin_torch_probe(c_size_t(small._cdata), c_size_t(deep._cdata))
    try:
        with torch.autograd.profiler.record_function("warpsight self-test"):
            deep.select(4, 1)
            torch.result_type(1.5, True)
            torch.broadcast_tensors(small, small)
    finally:
        library().warpsight_attach_to_torch()


def make_way_for_torch_profiler(torch: Any) -> None:
    module = torch.autograd.profiler
    prepare = getattr(module, "_prepare_profiler", None)
    if prepare is None:
        return

    def prepare_profiler(*arguments: Any, **keywords: Any) -> Any:
        if "cuda" in WANTED and "ProfilerActivity.CUDA" in repr((arguments, keywords)):
            library().warpsight_give_up_cupti()
            warn(
                "The program ran torch.profiler, which took over CUPTI, so GPU activity from then "
                "on is missing; remove it to record everything"
            )
        else:
            library().warpsight_note(b"The program ran torch.profiler, whose cost is in the times")
        return prepare(*arguments, **keywords)

    module._prepare_profiler = prepare_profiler


def attach(torch: Any) -> None:
    if not hasattr(torch, "autograd"):
        return  # Some other module of that name.
    for key, version in (
        ("python_version", sys.version.split()[0]),
        ("torch_version", torch.__version__),
        ("torch_cuda_version", torch.version.cuda),
    ):
        if version:
            library().warpsight_fact(key.encode(), str(version).encode())
    if "torch" in WANTED:
        record_ops(torch)
    make_way_for_torch_profiler(torch)


class TorchWatcher:
    """An import hook that lets the usual finders find PyTorch, and attaches once it has loaded."""

    def __init__(self) -> None:
        self.is_searching = False

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "torch" or self.is_searching:
            return None
        from importlib.util import find_spec

        self.is_searching = True
        try:
            spec = find_spec(name)
        finally:
            self.is_searching = False
        if spec is not None and spec.loader is not None:
            attempt("PyTorch's ops", lambda: self.watch(spec.loader))
        return spec

    def watch(self, loader: Any) -> None:
        load = loader.exec_module

        def load_and_attach(module: ModuleType) -> None:
            load(module)
            if module.__name__ == "torch" and self in sys.meta_path:
                sys.meta_path.remove(self)
                attempt("PyTorch's ops", lambda: attach(module))

        loader.exec_module = load_and_attach


def start() -> None:
    if not os.path.isdir(os.environ.get("WARPSIGHT_SESSION", "")):
        return
    if "cuda" in WANTED:
        offer_cupti_of_wheels()
    if "stacks" in WANTED:
        attempt("Python stacks", start_stacks)
    if "torch" in sys.modules:  # A .pth file has imported it.
        attempt("PyTorch's ops", lambda: attach(sys.modules["torch"]))
    else:
        sys.meta_path.insert(0, TorchWatcher())
