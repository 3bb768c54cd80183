#!/usr/bin/env python3
"""Writes the simulated before/after sample: five training steps of a small transformer.

Nothing here was measured. The times come from a toy model of one host thread, one autograd thread
and one GPU with two streams. "After" uses bf16, fused attention and pinned memory, which makes its
products quicker and adds some casts.
"""

import argparse
import gzip
import json
import pathlib
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

PID, MAIN, AUTOGRAD = 4000, 4000, 4012
COMPUTE, COLLECTIVES = 7, 20
LAYERS, STEPS = 6, 5

Event = dict[str, object]


@dataclass
class Simulation:
    """Lays out host calls and GPU work in time. All times are microseconds."""

    tuned: bool
    noise: random.Random
    events: list[Event] = field(default_factory=list)
    now: float = 1000.0
    thread: int = MAIN
    stream_free: dict[int, float] = field(default_factory=lambda: {COMPUTE: 0.0, COLLECTIVES: 0.0})
    launches: int = 0

    def vary(self, time: float) -> float:
        return time * (0.95 + 0.1 * self.noise.random())

    def emit(self, what: Event, pid: int, tid: int, start: float, end: float) -> None:
        start, end = round(start, 3), round(end, 3)
        self.events.append(
            {"ph": "X", **what, "pid": pid, "tid": tid, "ts": start, "dur": round(end - start, 3)}
        )

    @contextmanager
    def host(
        self, name: str, category: str = "cpu_op", args: Event | None = None
    ) -> Iterator[None]:
        start = self.now
        self.now += self.vary(9)
        yield
        self.now += self.vary(5)
        what: Event = {"cat": category, "name": name, "args": args or {}}
        self.emit(what, PID, self.thread, start, self.now)
        self.now += self.vary(4)

    def launch(self, name: str, time: float, stream: int = COMPUTE) -> None:
        self.launches += 1
        is_copy = name.startswith("Memcpy")
        args: Event = {"correlation": self.launches}
        with self.host("cudaMemcpyAsync" if is_copy else "cudaLaunchKernel", "cuda_runtime", args):
            pass
        start = max(self.now, self.stream_free[stream], self.stream_free[COMPUTE]) + 1
        self.stream_free[stream] = start + self.vary(time)
        shape: Event = {"grid": [int(time) * 4, 1, 1], "block": [256, 1, 1]}
        details: Event = {"bytes": 25_165_824} if is_copy else shape
        what: Event = {
            "cat": "gpu_memcpy" if is_copy else "kernel",
            "name": name,
            "args": {**args, "device": 0, "stream": stream, **details},
        }
        self.emit(what, 0, stream, start, self.stream_free[stream])

    def op(self, name: str, kernel: str, time: float) -> None:
        with self.host(name):
            self.launch(kernel, time)

    def elementwise(self, name: str, functor: str, time: float) -> None:
        number = "c10::BFloat16" if self.tuned else "float"
        kernel = f"vectorized_elementwise_kernel<4, at::native::{functor}<{number}> >"
        self.op(name, f"void at::native::{kernel}(int)", time * (0.6 if self.tuned else 1))

    def product(self, columns: int) -> None:
        kernel = "simulated_bf16_gemm_256x128" if self.tuned else "simulated_sgemm_128x64"
        with self.host("aten::mm", args={"Input Dims": [[8192, 768], [768, columns]]}):
            self.launch(kernel, columns * (0.11 if self.tuned else 0.24))

    def linear(self, columns: int) -> None:
        with self.host("aten::linear"):
            if self.tuned:
                self.elementwise("aten::copy_", "CastFunctor", 40)
            self.product(columns)

    def synchronise(self) -> None:
        with self.host("cudaStreamSynchronize", "cuda_runtime"):
            self.now = max(self.now, *self.stream_free.values())

    def attention(self) -> None:
        with self.host("aten::scaled_dot_product_attention"):
            if self.tuned:
                self.op("aten::_flash_attention_forward", "simulated_flash_fwd_kernel", 190)
                return
            self.op("aten::bmm", "simulated_sgemm_batched", 210)
            self.op("aten::_softmax", "simulated_softmax_forward", 170)
            self.op("aten::bmm", "simulated_sgemm_batched", 210)

    def forward(self) -> None:
        for _ in range(LAYERS):
            self.op("aten::native_layer_norm", "simulated_layer_norm_kernel", 45)
            self.linear(2304)
            self.attention()
            self.elementwise("aten::add", "CUDAFunctor_add", 50)
            self.linear(3072)
            self.elementwise("aten::gelu", "GeluFunctor", 120)
            self.linear(768)

    def backward(self) -> None:
        self.thread = AUTOGRAD
        for _ in range(LAYERS):
            for columns in (768, 3072, 2304):
                with self.host("autograd::engine::evaluate_function: MmBackward0"):
                    self.product(columns)
                    self.product(columns)
            with self.host("autograd::engine::evaluate_function: GeluBackward0"):
                self.elementwise("aten::gelu_backward", "GeluBackwardFunctor", 150)
            with self.host("nccl:all_reduce", "user_annotation"):
                self.launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 800, COLLECTIVES)
        self.stream_free[COMPUTE] = max(self.stream_free.values())
        self.thread = MAIN

    def step(self, number: int) -> None:
        with self.host(f"ProfilerStep#{number}", "user_annotation"):
            with self.host("enumerate(DataLoader)#__next__", "user_annotation"):
                self.now += self.vary(900)
            with self.host("aten::copy_"):
                memory = "Pinned" if self.tuned else "Pageable"
                self.launch(f"Memcpy HtoD ({memory} -> Device)", 1000 if self.tuned else 2100)
                if not self.tuned:
                    self.synchronise()
            with self.host("forward", "user_annotation"):
                self.forward()
            with self.host("backward", "user_annotation"):
                self.backward()
            with self.host("Optimizer.step#AdamW.step", "user_annotation"):
                self.op("aten::_fused_adamw_", "simulated_multi_tensor_apply_kernel", 950)
            with self.host("aten::item"):
                self.synchronise()


def trace(tuned: bool) -> bytes:
    simulation = Simulation(tuned, random.Random(int(tuned)))
    for number in range(1, STEPS + 1):
        simulation.step(number)
    name = {"ph": "M", "name": "process_name", "pid": PID, "args": {"name": "python (simulated)"}}
    document = {
        "simulated": True,
        "deviceProperties": [{"id": 0, "name": "Simulated GPU"}],
        "traceEvents": [name, *simulation.events],
    }
    return json.dumps(document).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    samples = pathlib.Path(__file__).resolve().parent.parent / "resources" / "samples"
    parser.add_argument("--check", action="store_true", help="fail if the files are out of date")
    check = parser.parse_args().check
    for side, tuned in (("before", False), ("after", True)):
        path = samples / f"simulated-{side}.json.gz"
        if not check:
            path.write_bytes(gzip.compress(trace(tuned), mtime=0))
        elif gzip.decompress(path.read_bytes()) != trace(tuned):
            raise SystemExit(f"{path} is out of date; run scripts/make_sample.py")


if __name__ == "__main__":
    main()
