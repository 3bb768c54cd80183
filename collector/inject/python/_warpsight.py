"""Attaches Warpsight's library to Python and to PyTorch. It must never fail the program."""

from __future__ import annotations

import os
import sys

# Importing `typing` would add milliseconds to the start of every Python process.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from ctypes import CDLL, PyDLL
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

LIBRARY = os.path.join(os.path.dirname(os.path.dirname(__file__)), "libwarpsight_inject.so")
WANTED = os.environ.get("WARPSIGHT_PYTHON", "").split(",")
# The parts that other hooks must reach, by name, once they have started.
STATE: dict[str, Any] = {}


def library() -> CDLL:
    import ctypes

    return ctypes.CDLL(LIBRARY)


def library_with_gil() -> PyDLL:
    import ctypes

    return ctypes.PyDLL(LIBRARY)


def part(name: str) -> Any:
    """Imports _warpsight_NAME.py, although this folder has left sys.path."""
    name = f"_warpsight_{name}"
    if name not in sys.modules:
        module = type(sys)(name)
        loader: Any = type(__spec__.loader)
        loader(name, os.path.join(os.path.dirname(__file__), f"{name}.py")).exec_module(module)
        sys.modules[name] = module
    return sys.modules[name]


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


def attach_callback(torch: Any) -> bool:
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
        is_attached = bool(library().warpsight_attach_to_torch())
    return is_attached


def is_older_than(torch: Any, *version: int) -> bool:
    return tuple(int(number) for number in str(torch.__version__).split(".")[:2]) < version


def record_ops(torch: Any) -> None:
    try:
        if attach_callback(torch):
            if "modules" in WANTED:
                follow = part("python").follow_modules
                attempt("The modules of ops", lambda: follow(library_with_gil(), torch, warn))
            return
        cause = "This PyTorch is not known"
    except Exception as error:
        if library().warpsight_is_attached_to_torch():
            raise
        cause = f"This PyTorch is not known ({type(error).__name__}: {error})"
    # Its profiler would take CUPTI from us; see make_way_for_torch_profiler.
    if "cuda" in WANTED and os.path.exists("/dev/nvidiactl") and is_older_than(torch, 2, 16):
        warn(f"{cause}, so its ops are not recorded")
        return
    warn(f"{cause}, so ops come from its own profiler, which costs more and gives fewer")
    STATE["profiler"] = part("profiler").Profiler(torch, library(), warn)
    STATE["profiler"].follow_gate()


def follow_compile(torch: Any) -> None:
    if not library().warpsight_find_python():
        raise RuntimeError("this Python is not known")
    STATE["compile"] = part("compile").Compile(torch, library_with_gil())


def hook_compile(module: ModuleType) -> None:
    if "compile" in STATE:
        getattr(STATE["compile"], f"hook_{module.__name__.rpartition('.')[2]}")(module)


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
        if "profiler" in STATE:
            if STATE["profiler"].is_starting:
                return
            STATE["profiler"].make_way()
        library().warpsight_note(
            b"The program ran torch.profiler, whose cost is in the times for as long as it ran"
        )
        # An older Kineto replaces CUPTI's buffers and clock even when it profiles only the CPU.
        if is_older_than(torch, 2, 16) or "ProfilerActivity.CUDA" in repr((arguments, keywords)):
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
    library().warpsight_environment_changed()  # Perhaps, since Python started.


def keep_steps_from_dynamo(eval_frame: Any) -> None:
    if "_warpsight_steps" in sys.modules:
        sys.modules["_warpsight_steps"].keep_from_dynamo(eval_frame)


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
        attempt("PyTorch's ops", lambda: record_ops(torch))
    if "memory" in WANTED:
        attempt("Allocations", lambda: part("memory").check(torch, library()))
    if "compile" in WANTED:
        attempt("torch.compile's ranges and compilations", lambda: follow_compile(torch))
    if "steps" in WANTED:
        attempt("The ends of steps", lambda: part("steps").follow_steps(torch, library()))
    make_way_for_torch_profiler(torch)
    follow_rank(torch)
    follow_environment()


# For each module, what is missing if it cannot be hooked, and what to do once it has loaded.
HOOKS: dict[str, tuple[str, Callable[[Any], None]]] = {
    "torch": ("PyTorch's ops", attach),
    "torch._dynamo.convert_frame": ("Compilations and their reasons", hook_compile),
    "torch._dynamo.utils": ("The phases of compilations", hook_compile),
    "torch._inductor.output_code": ("The ranges of compiled graphs", hook_compile),
    "torch._inductor.runtime.triton_heuristics": ("The ranges of Triton's kernels", hook_compile),
    "torch._dynamo.eval_frame": ("The ends of steps", keep_steps_from_dynamo),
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
                if "memory" in WANTED:
                    attempt("Allocations", lambda: part("memory").stand_in(library()))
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
    trees = [os.environ.get(name) for name in ("WARPSIGHT_WORKING_TREE", "WARPSIGHT_BASE_TREE")]
    if all(trees):
        part("base").import_from_revision(*trees)
    if "cuda" in WANTED:
        offer_cupti_of_wheels()
    if {"stacks", "python", "gc", "modules", "memory"}.intersection(WANTED):
        attempt(
            "Python's stacks, samples and garbage collections",
            lambda: part("python").start(library_with_gil(), WANTED, warn),
        )
    torch = sys.modules.get("torch")  # A .pth file may have imported it.
    if torch is not None and not getattr(torch.__spec__, "_initializing", False):
        mark_as_hooked()
        WATCHER.hook(torch)


def start_late() -> None:
    """For warpsight.record(), in a program that may have imported and started anything."""
    start()
    library().warpsight_join_running_cuda()
    for name in HOOKS:
        if name != "torch" and name in sys.modules:
            WATCHER.hook(sys.modules[name])
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        library().warpsight_joined_group(distributed.get_rank(), distributed.get_world_size())


def start_before_site() -> None:
    """collector/preload calls this. A program that embeds Python may get there only later."""
    if sys.flags.no_site or "site" in sys.modules:
        start()
    elif is_recording():
        WATCHER.install()
