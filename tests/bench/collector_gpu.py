#!/usr/bin/env python3
"""Measures what recording costs training on a GPU, against torch.profiler in the same run.

Usage: collector_gpu.py WARPSIGHT [ROUNDS]    (with a Python that has PyTorch and torchvision)

One process for each way of profiling stays alive, and they take turns in random order. What a
profiler does when it starts and stops is not timed.
"""

import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = [sys.executable, "-B", str(Path(__file__).with_name("collector_gpu_program.py"))]
MODELS = ("large transformer", "ResNet-50", "small transformer")
PLAIN = "no profiler"
RECORDINGS = ("--capture torch", "--capture cuda", "", "--shapes", "--stacks")


def commands(warpsight: str, folder: str) -> dict[str, list[str]]:
    found = {PLAIN: PROGRAM}
    for number, options in enumerate(map(str.split, RECORDINGS)):
        record = [warpsight, "record", "-q", "-o", f"{folder}/{number}.warpsight", *options]
        found[" ".join(["record", *options])] = [*record, "--", *PROGRAM]
    found["torch.profiler"] = [*PROGRAM, "profiler"]
    found["torch.profiler with shapes"] = [*PROGRAM, "profiler", "--shapes"]
    return found


def step_time(process: "subprocess.Popen[str]", model: str) -> float:
    assert process.stdin and process.stdout
    print(model, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def measure(processes: dict[str, "subprocess.Popen[str]"], model: str, count: int) -> None:
    rounds = [
        {
            name: step_time(processes[name], model)
            for name in random.sample([*processes], k=len(processes))
        }
        for _ in range(1 + count)
    ][1:]
    print(f"\n{model}: median step, and quartiles of its ratio to {PLAIN} in the same round")
    for name in processes:
        step = statistics.median(times[name] for times in rounds)
        ratios = statistics.quantiles(times[name] / times[PLAIN] for times in rounds)
        print(
            f"  {name:28}{step * 1e3:7.2f} ms ", *(f"{ratio:.3f}" for ratio in ratios), flush=True
        )


def main() -> int:
    if len(sys.argv) < 2:
        print(__doc__, file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory() as folder:
        processes = {
            name: subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            for name, words in commands(sys.argv[1], folder).items()
        }
        for model in MODELS:
            measure(processes, model, int(sys.argv[2]) if len(sys.argv) > 2 else 11)
        for process in processes.values():
            process.communicate()
    return max(process.returncode for process in processes.values())


if __name__ == "__main__":
    sys.exit(main())
