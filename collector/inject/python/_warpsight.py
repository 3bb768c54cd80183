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


def attempt(what: str, action: Callable[[], object]) -> None:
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


def call_before(owner: Any, name: str, action: Callable[..., object]) -> None:
    """Has `action` see the arguments of each call of a function, if this version has it."""
    function = getattr(owner, name, None)
    if function is None:
        return

    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        attempt(f"Calls of {name}", lambda: action(*arguments, **keywords))
        return function(*arguments, **keywords)

    setattr(owner, name, wrapper)


def give_up_cupti(tool: str) -> None:
    if "cuda" in WANTED:
        library().warpsight_give_up_cupti(tool.encode())


def make_way_for_torch_profiler(torch: Any) -> None:
    def prepare(*arguments: Any, **keywords: Any) -> None:
        library().warpsight_note(b"The program ran torch.profiler, whose cost is in the times")
        # An older Kineto replaces CUPTI's buffers and clock even when it profiles only the CPU.
        version = tuple(int(part) for part in str(torch.__version__).split(".")[:2])
        if version < (2, 16) or "ProfilerActivity.CUDA" in repr((arguments, keywords)):
            give_up_cupti("torch.profiler")

    call_before(torch.autograd.profiler, "_prepare_profiler", prepare)


def make_way_for_proton(module: Any) -> None:
    def start(*arguments: Any, **keywords: Any) -> None:
        # Its other backends leave CUPTI alone.
        if "cupti" in (*arguments, *keywords.values()):
            give_up_cupti("Proton")

    call_before(getattr(module, "libproton", None), "start", start)


def make_way_for_cuspy(module: Any) -> None:
    for owner in list(vars(module).values()):
        if isinstance(owner, type) and owner.__module__ == module.__name__:
            call_before(owner, "subscribe", lambda *_, **__: give_up_cupti("Cuspy"))


def follow_rank(torch: Any) -> None:
    def set_default_group(pg: Any) -> None:
        if hasattr(pg, "rank"):
            library().warpsight_joined_group(pg.rank(), pg.size())

    # init_process_group calls this, under whichever name the program has imported that.
    distributed = getattr(torch, "distributed", None)
    call_before(
        getattr(distributed, "distributed_c10d", None), "_update_default_pg", set_default_group
    )


def follow_environment() -> None:
    putenv = os.putenv  # os.environ calls it.

    def put_and_tell(name: Any, value: Any) -> None:
        putenv(name, value)
        if os.fsdecode(name) in ("RANK", "WORLD_SIZE"):
            library().warpsight_environment_changed()

    os.putenv = put_and_tell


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
    follow_rank(torch)
    follow_environment()


# For each module, what is missing if it cannot be hooked, and what to do once it has loaded.
HOOKS: dict[str, tuple[str, Callable[[Any], None]]] = {
    "torch": ("PyTorch's ops", attach),
    "triton.profiler.profile": ("Proton's sessions", make_way_for_proton),
    "torch.profiler._cuspy.cupti_python": ("Cuspy's sessions", make_way_for_cuspy),
}


def mark_as_hooked() -> None:
    """The recorder warns of a process that has PyTorch and lacks this mark."""
    attempt("PyTorch's ops", lambda: library().warpsight_mark_as_hooked())


class Watcher:
    """An import hook that lets the usual finders find a module, and hooks it once it has loaded."""

    def __init__(self) -> None:
        self.awaited = set(HOOKS)
        self.searching: set[str] = set()
        self.is_installed = False
        self.has_started = False

    def install(self) -> None:
        if not self.is_installed:
            self.is_installed = True
            sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        # `site` asks for this once sys.path is whole, whether or not there is one.
        if name == "sitecustomize":
            start()
        if name not in self.awaited or name in self.searching:
            return None
        from importlib.util import find_spec

        self.searching.add(name)
        try:
            spec = find_spec(name)
        finally:
            self.searching.remove(name)
        if spec is not None and spec.loader is not None:
            attempt(HOOKS[name][0], lambda: self.watch(name, spec.loader))
        return spec

    def watch(self, name: str, loader: Any) -> None:
        load = loader.exec_module

        def load_and_hook(module: ModuleType) -> None:
            if module.__name__ == name == "torch":
                mark_as_hooked()
            load(module)
            if module.__name__ == name:
                self.hook(module)

        loader.exec_module = load_and_hook

    def hook(self, module: ModuleType) -> None:
        if module.__name__ in self.awaited:
            self.awaited.remove(module.__name__)
            what, action = HOOKS[module.__name__]
            attempt(what, lambda: action(module))


WATCHER = Watcher()


def is_recording() -> bool:
    return os.path.isdir(os.environ.get("WARPSIGHT_SESSION", ""))


def start() -> None:
    if WATCHER.has_started or not is_recording():
        return
    WATCHER.has_started = True
    WATCHER.install()
    # A sitecustomize of the program's may hide ours, which would have done this.
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    if "cuda" in WANTED:
        offer_cupti_of_wheels()
    if "stacks" in WANTED:
        attempt("Python stacks", start_stacks)
    torch = sys.modules.get("torch")  # A .pth file may have imported it.
    if torch is not None and not getattr(torch.__spec__, "_initializing", False):
        mark_as_hooked()
        WATCHER.hook(torch)


def start_before_site() -> None:
    """collector/preload calls this. A program that embeds Python may get there only later."""
    if sys.flags.no_site or "site" in sys.modules:
        start()
    elif is_recording():
        WATCHER.install()
