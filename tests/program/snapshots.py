"""Writes simulated memory snapshots in PyTorch's layout, for tests, benchmarks and the fuzzer."""

import pickle
from pathlib import Path
from typing import Any

MIB = 1 << 20
BASE = 0x7F00_0000_0000
Frames = list[dict[str, Any]]


def frames(*places: str) -> Frames:
    """Each is "file:line:function" or a function of C++, innermost first."""
    made: Frames = []
    for place in places:
        file, line, name = place.split(":", 2) if ".py:" in place else ("??", "0", place)
        made.append({"name": name, "filename": file, "line": int(line)})
    return made


class Snapshot:
    """An allocator that does what it is told. Addresses and sizes are in MiB."""

    def __init__(self) -> None:
        self.history: list[dict[str, Any]] = []
        self.annotations: list[dict[str, Any]] = []
        self.segments: dict[int, int] = {}
        self.blocks: dict[int, tuple[int, Frames]] = {}
        self.time = 1_700_000_000_000_000

    def log(self, action: str, at: int, size: int, stack: Frames | None = None) -> None:
        self.time += 10
        entry = {"action": action, "addr": BASE + at * MIB, "size": size * MIB, "stream": 0}
        self.history.append(entry | {"time_us": self.time, "frames": stack or []})

    def reserve(self, at: int, size: int) -> None:
        self.segments[at] = size
        self.log("segment_alloc", at, size)

    def allocate(self, at: int, size: int, *places: str) -> None:
        self.blocks[at] = size, frames(*places)
        self.log("alloc", at, *self.blocks[at])

    def free(self, at: int) -> None:
        size, _ = self.blocks.pop(at)
        self.log("free_requested", at, size)
        self.log("free_completed", at, size)

    def fail(self, size: int, device_free: int, *places: str) -> None:
        self.log("oom", 0, size, frames(*places))
        del self.history[-1]["addr"]
        self.history[-1]["device_free"] = device_free * MIB

    def annotate(self, stage: str, name: str) -> None:
        self.time += 10
        self.annotations.append({"stage": stage, "name": name, "device": 0, "time_us": self.time})

    def value(self) -> dict[str, Any]:
        segments = [
            {
                "device": 0,
                "address": BASE + start * MIB,
                "total_size": length * MIB,
                "segment_pool_id": (0, 0),
                "is_expandable": False,
                "blocks": [
                    {
                        "address": BASE + at * MIB,
                        "size": size * MIB,
                        "requested_size": size * MIB,
                        "state": "active_allocated",
                        "frames": stack,
                    }
                    for at, (size, stack) in sorted(self.blocks.items())
                    if start <= at < start + length
                ],
            }
            for start, length in self.segments.items()
        ]
        return {
            "segments": segments,
            "device_traces": [self.history],
            "allocator_settings": {"garbage_collection_threshold": 0.0},
            "external_annotations": self.annotations,
        }

    def write(self, path: Path) -> Path:
        path.write_bytes(pickle.dumps(self.value()))
        return path


MODULE = "site-packages/torch/nn/modules/module.py"
FORWARD = ("at::_ops::add_Tensor::call()", "model.py:20:forward", f"{MODULE}:1:_call_impl")
BACKWARD = (
    "torch::autograd::generated::MmBackward0::apply()",
    "torch::autograd::Engine::evaluate_function()",
)


def training(steps: int = 6, activations: int = 30, leak: int = 0) -> Snapshot:
    """10 MiB of parameters and of gradients, 20 of optimizer state, and 5 of temporaries."""
    snapshot = Snapshot()
    snapshot.reserve(0, 45 + activations + steps * leak)
    snapshot.allocate(0, 10, f"{MODULE}:2:_apply", "train.py:3:main")
    for step in range(steps):
        snapshot.allocate(45, activations, *FORWARD, "train.py:7:main")
        snapshot.allocate(10, 10, *BACKWARD)
        snapshot.allocate(40, 5, *BACKWARD)
        snapshot.free(40)
        snapshot.free(45)
        snapshot.annotate("START", "Optimizer.step#Adam.step")
        if step == 0:
            snapshot.allocate(20, 20, "site-packages/torch/optim/adam.py:9:step", "train.py:9:main")
        snapshot.annotate("END", "Optimizer.step#Adam.step")
        snapshot.free(10)
        if leak:
            snapshot.allocate(45 + activations + step * leak, leak, "train.py:11:remember")
    return snapshot
