"""The PyTorch side of collector.py."""

import json
import resource
import statistics
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import torch
from torch.profiler import ProfilerActivity, profile

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples"))
from train import Training


def time_calls() -> float:
    """Thread CPU nanoseconds of 256 calls. The median leaves out what a profiler does only once."""
    one = torch.ones(1, 1)
    times = []
    for _ in range(7):
        start = time.thread_time_ns()
        for _ in range(256):
            torch.mm(one, one)
        times.append(time.thread_time_ns() - start)
    return statistics.median(times)


def answer_rounds(tool: str, shapes: bool) -> None:
    for _ in sys.stdin:
        if tool == "warpsight":
            # PyTorch then takes the same path as when no callback is there.
            torch.autograd._enable_record_function(False)
            off = time_calls()
            torch.autograd._enable_record_function(True)
            on = time_calls()
        else:
            off = time_calls()
            with profile(activities=[ProfilerActivity.CPU], record_shapes=shapes):
                on = time_calls()
        print(off, on, flush=True)


def train(tool: str, steps: int) -> None:
    training = Training(steps, length=8)
    profiler = profile(activities=[ProfilerActivity.CPU]) if tool == "profiler" else None
    with profiler or nullcontext():
        training.run()
        print(json.dumps({"last_op": time.monotonic()}), flush=True)
    if profiler:
        print(profiler.key_averages().table(row_limit=10))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps({"peak_mb": peak * 1024 / 1e6}), flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    if sys.argv[1] == "mm":
        answer_rounds(sys.argv[2], "--shapes" in sys.argv)
    else:
        train(sys.argv[2], int(sys.argv[3]))
