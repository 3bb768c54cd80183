#!/usr/bin/env python3
"""Times a large memory snapshot against pickle.load, and record --memory against torch.profiler.

memory.py snapshot REAL_SNAPSHOT [--megabytes N]    repeats its history up to that size
memory.py record
"""

import argparse
import gzip
import multiprocessing
import pickle
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import Job, Table, measure

ROOT = Path(__file__).resolve().parents[2]
WARPSIGHT = ROOT / "build/bin/warpsight"
LOAD = "import os, pickle, sys; kept = pickle.load(open(sys.argv[1], 'rb')); os._exit(0)"


class PlainValues(pickle.Unpickler):
    def find_class(self, module, name):
        raise pickle.UnpicklingError(f"a snapshot has no {module}.{name}")


def tile(source, target, megabytes):
    """As in PyTorch's files, entries share their frames, and each has its own list of them."""
    with (gzip.open if source.suffix == ".gz" else open)(source, "rb") as file:
        snapshot = PlainValues(file).load()
    history = snapshot["device_traces"][0]
    alive = {}
    for entry in history:
        if entry["action"] in ("alloc", "free_completed"):
            alive[entry["addr"]] = entry
    frees = [e | {"action": "free_completed"} for e in alive.values() if e["action"] == "alloc"]
    length = history[-1]["time_us"] - history[0]["time_us"] + 10
    once = history + [entry | {"time_us": history[-1]["time_us"]} for entry in frees]

    def size_with(repeats):
        earlier = [
            entry
            | {"time_us": entry["time_us"] - back * length, "frames": list(entry["frames"])}
            | {"compile_context": b"N/A".decode()}  # PyTorch makes this text anew each time.
            for back in range(repeats, 0, -1)
            for entry in once
        ]
        with target.open("wb") as out:
            pickle.dump(snapshot | {"device_traces": [earlier + history]}, out)
        return target.stat().st_size

    size_with(int(megabytes * 1e6 / (size_with(2) - size_with(1))) + 1)


def time_snapshot(options, folder, table):
    large = folder / "large.pickle"
    # In another process, since a child's peak of memory begins at its parent's.
    writer = multiprocessing.Process(target=tile, args=(options.source, large, options.megabytes))
    writer.start()
    writer.join()
    python = Job("pickle.load", [sys.executable, "-c", LOAD, large])
    title = f"`memory` of a snapshot of {large.stat().st_size / 1e6:.0f} MB"
    jobs = [python, Job(title, [WARPSIGHT, "memory", large], python, 0.2, most_memory_ratio=0.5)]
    measure(jobs, options.rounds)
    table.add_jobs(jobs)


def time_recording(options, folder, table):
    python = subprocess.check_output([ROOT / "scripts/pytorch"], text=True).strip()
    loop = [python, ROOT / "tests/collector/memory_program.py", "time", "300"]
    record = [WARPSIGHT, "record", "-q", "-o", folder / "out.warpsight"]
    commands = {
        "no profiler": loop,
        "torch.profiler with `profile_memory`": [*loop, "profile_memory"],
        "`record`": [*record, "--", *loop],
        "`record --memory`": [*record, "--memory", "--", *loop],
    }
    steps = {title: [] for title in commands}
    order = random.Random(1)
    for _ in range(options.rounds):
        for title in order.sample(list(commands), len(commands)):
            printed = subprocess.check_output(commands[title], stderr=subprocess.DEVNULL)
            steps[title].append(float(printed.split()[1]))
    plain, theirs, *_ = (statistics.median(times) for times in steps.values())
    for title, times in steps.items():
        step = statistics.median(times)
        share = (step - plain) / (theirs - plain)
        targets = [("0.5×", share <= 0.5)] if "--memory" in title else []
        table.add(title, f"{step * 1e3:.2f} ms", f"{share:.2f}× the profiler's cost", "", targets)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["snapshot", "record"])
    parser.add_argument("source", type=Path, nargs="?")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if options.work == "snapshot" and options.source is None:
        parser.error("give a real snapshot to repeat")
    table = Table()
    with tempfile.TemporaryDirectory() as folder:
        work = time_snapshot if options.work == "snapshot" else time_recording
        work(options, Path(folder), table)
    return 0 if table.all_met else 1


if __name__ == "__main__":
    sys.exit(main())
