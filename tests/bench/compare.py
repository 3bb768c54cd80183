#!/usr/bin/env python3
"""Measures how far `warpsight diff` can be trusted. Exits with 1 if a target is missed.

edits   makes edits with a known answer in real traces, and counts those that are found
noise   counts false alarms and found slow-downs in simulated runs
speed   times diff on two large traces against table on one
"""

import argparse
import gzip
import json
import math
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

from timing import Job, Table, measure

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT.parent / "shared/corpus/kineto"
TRACES = [
    "alexnet-cuda-sync",
    "bert-h100",
    "bert-mi300x",
    "conv-a10g-inductor",
    "dlrm-8gpu-rank0",
    "llama-l40s-a-after",
    "llama-l40s-b-before",
    "resnet-ddp-nccl-a100",
    "rocm-mi210-gpu-only",
    "vllm-rocm-graph-decode",
]

Event = dict[str, Any]
# The kernels after an edit, and the row that it should give: its match, and its names on each side.
Edited = tuple[list[Event], str, set[str], set[str]]


def diff(program: Path, *arguments: str | Path) -> Any:
    command = [program, "diff", *arguments, "--format", "json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def like(kernel: Event, name: str, share: float, delay: float = 0) -> Event:
    start = float(kernel["ts"]) + delay * kernel["dur"]
    return kernel | {"name": name, "ts": start, "dur": kernel["dur"] * share}


def replacing(kernels: list[Event], name: str, by: Callable[[Event], list[Event]]) -> list[Event]:
    return [new for old in kernels for new in (by(old) if old["name"] == name else [old])]


def rename(kernels: list[Event], name: str) -> Edited | None:
    edited = replacing(kernels, name, lambda old: [like(old, "my_own_kernel", 0.7)])
    return edited, "replaced", {name}, {"my_own_kernel"}


def retune(kernels: list[Event], name: str) -> Edited | None:
    new = re.sub(r"(?<![0-9c])(32|64|128|256)(?![0-9])", "48", name, count=1)
    if new == name or name.startswith("_Z"):
        return None
    return replacing(kernels, name, lambda old: [like(old, new, 0.7)]), "variant", {name}, {new}


def fuse(kernels: list[Event], name: str) -> Edited | None:
    """Joins the kernel with the one that most often follows it on its stream."""
    pairs = [
        (first, second)
        for first, second in pairwise(kernels)
        if first["name"] == name != second["name"] and first["tid"] == second["tid"]
    ]
    if not pairs:
        return None
    follower = Counter(second["name"] for _, second in pairs).most_common(1)[0][0]
    pairs = [pair for pair in pairs if pair[1]["name"] == follower]
    gone = {id(kernel) for pair in pairs for kernel in pair}
    fused = [
        first | {"name": "triton_poi_fused_7", "dur": 0.6 * (first["dur"] + second["dur"])}
        for first, second in pairs
    ]
    rest = [kernel for kernel in kernels if id(kernel) not in gone]
    return rest + fused, "fused", {name, follower}, {"triton_poi_fused_7"}


def split(kernels: list[Event], name: str) -> Edited | None:
    first, second = "partial_splitk_kernel", "combine_kernel"
    edited = replacing(
        kernels, name, lambda old: [like(old, first, 0.8), like(old, second, 0.6, 0.8)]
    )
    return edited, "split", {name}, {first, second}


def insert(kernels: list[Event], name: str) -> Edited | None:
    edited = replacing(kernels, name, lambda old: [old, like(old, "my_own_kernel", 0.5, 0.9)])
    return edited, "added", set(), {"my_own_kernel"}


def remove(kernels: list[Event], name: str) -> Edited | None:
    return replacing(kernels, name, lambda _: []), "removed", {name}, set()


def slow(kernels: list[Event], name: str) -> Edited | None:
    return replacing(kernels, name, lambda old: [like(old, name, 1.2)]), "same", {name}, {name}


EDITS = [rename, retune, fuse, split, insert, remove, slow]


class Subject:
    """A real trace, taken apart so that its kernels can be edited."""

    def __init__(self, path: Path) -> None:
        trace = json.loads(gzip.decompress(path.read_bytes()))
        events = [event for event in trace["traceEvents"] if event.get("ph") in ("X", "M")]
        kernels = [event for event in events if str(event.get("cat")).lower() == "kernel"]
        self.kernels = sorted(kernels, key=lambda k: (k["pid"], str(k["tid"]), float(k["ts"])))
        ids = {self.launch_of(kernel) for kernel in kernels} - {None}
        self.launches: list[tuple[int | None, str]] = []
        others = []
        for event in events:
            if str(event.get("cat")).lower() == "kernel":
                continue
            if self.launch_of(event) in ids:
                self.launches.append((self.launch_of(event), json.dumps(event)))
            else:
                others.append(json.dumps(event))
        self.others = others

    @staticmethod
    def launch_of(event: Event) -> int | None:
        correlation: int | None = event.get("args", {}).get("correlation")
        return correlation

    def candidates(self) -> list[str]:
        """The kernels with 1 % of the time or more. An edit to less is not the largest change."""
        times: Counter[str] = Counter()
        for kernel in self.kernels:
            times[kernel["name"]] += kernel["dur"]
        return sorted(name for name, spent in times.items() if spent >= times.total() / 100)

    def write(self, path: Path, kernels: list[Event]) -> None:
        kept = {self.launch_of(kernel) for kernel in kernels}
        launches = [text for launch, text in self.launches if launch in kept]
        events = ",\n".join(self.others + launches + [json.dumps(kernel) for kernel in kernels])
        path.write_text(f'{{"traceEvents": [{events}]}}')


def try_edit(
    program: Path, folder: Path, subject: Subject, edited: Edited, rng: random.Random
) -> str:
    """Returns what was found in place of the edit, or nothing."""
    kernels, match, before, after = edited
    jittered = [kernel | {"dur": kernel["dur"] * rng.uniform(0.998, 1.002)} for kernel in kernels]
    subject.write(folder / "after.json", jittered)
    rows = diff(program, folder / "before.json", folder / "after.json", "--limit", "20")["rows"]
    top = next(row for row in rows if row["kind"] in ("kernel", "memcpy", "memset"))
    names = [{member["name"] for member in top[f"{side}_members"]} for side in ("before", "after")]
    return (
        ""
        if (top["match"], *names) == (match, before, after)
        else f"{top['match']}: {top['short_name']}"
    )


def measure_edits(options: argparse.Namespace, folder: Path) -> bool:
    rng = random.Random(options.seed)
    tried: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for path in options.traces or [CORPUS / f"{name}.json.gz" for name in TRACES]:
        subject = Subject(path)
        subject.write(folder / "before.json", subject.kernels)
        names = subject.candidates()
        for edit in EDITS:
            for name in rng.sample(names, min(options.trials, len(names))):
                if (edited := edit(subject.kernels, name)) is None:
                    continue
                miss = try_edit(options.program, folder, subject, edited, rng)
                tried[edit.__name__] += 1
                found[edit.__name__] += not miss
                if miss:
                    print(f"{path.name}: {edit.__name__} {name[:60]}: got {miss}", file=sys.stderr)
    print("| edit | trials | top kernel row, rightly labelled |\n|---|---:|---:|")
    for name, count in tried.items():
        print(f"| {name} | {count} | {found[name]} |")
    print(f"| all | {tried.total()} | {found.total()} ({found.total() / tried.total():.1%}) |")
    return found.total() >= 0.95 * tried.total()


def simulated_run(path: Path, rng: random.Random, factor: float, run_noise: float) -> Path:
    """Ten steps. The run has an offset of its own, and each step follows the one before."""
    offset, drift, now = rng.gauss(0, run_noise), 0.0, 0.0
    events = []
    for step in range(10):
        drift = 0.7 * drift + rng.gauss(0, 0.01)
        length = 1000 * factor * math.exp(offset + drift)
        where = {"ph": "X", "pid": 1, "tid": 1, "ts": now}
        events.append(
            where | {"cat": "user_annotation", "name": f"ProfilerStep#{step}", "dur": length}
        )
        events.append(where | {"cat": "cpu_op", "name": "aten::mm", "dur": 0.9 * length})
        now += length + 1
    path.write_text(json.dumps({"traceEvents": events}))
    return path


def measure_noise(options: argparse.Namespace, folder: Path) -> bool:
    rng = random.Random(options.seed)

    def verdicts(runs: int, factor: float, run_noise: float) -> Counter[str]:
        counts: Counter[str] = Counter()
        for _ in range(options.trials):
            before = [simulated_run(folder / f"a{i}.json", rng, 1, run_noise) for i in range(runs)]
            after = [
                simulated_run(folder / f"b{i}.json", rng, factor, run_noise) for i in range(runs)
            ]
            counts[diff(options.program, "--before", *before, "--after", *after)["verdict"]] += 1
        return counts

    print("| run-to-run noise | runs a side | false alarms | 10 % slow-down found |")
    print("|---:|---:|---:|---:|")
    all_met = True
    for run_noise in (0.02, 0.05):
        for runs in (1, 3, 5, 10):
            unchanged = verdicts(runs, 1, run_noise)
            alarms = (unchanged["faster"] + unchanged["slower"]) / options.trials
            found = verdicts(runs, 1.1, run_noise)["slower"] / options.trials
            print(f"| {run_noise:.0%} | {runs} | {alarms:.1%} | {found:.0%} |", flush=True)
            all_met &= alarms <= 0.05 or runs == 1  # One run a side promises no rate.
    return all_met


def measure_speed(options: argparse.Namespace, _: Path) -> bool:
    one = Job("table", [options.program, "table", options.before])
    both = Job("diff", [options.program, "diff", options.before, options.after], one, most_ratio=3)
    measure([one, both], options.rounds)
    table = Table()
    table.add_jobs([one, both])
    return table.all_met


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/warpsight")
    parser.add_argument("--seed", type=int, default=1)
    commands = parser.add_subparsers(required=True)
    edits = commands.add_parser("edits")
    edits.add_argument("traces", type=Path, nargs="*", help="gzipped PyTorch traces")
    edits.add_argument("--trials", type=int, default=6, help="for each edit and trace")
    edits.set_defaults(measure=measure_edits)
    noise = commands.add_parser("noise")
    noise.add_argument("--trials", type=int, default=200)
    noise.set_defaults(measure=measure_noise)
    speed = commands.add_parser("speed")
    speed.add_argument("before", type=Path)
    speed.add_argument("after", type=Path)
    speed.add_argument("--rounds", type=int, default=5)
    speed.set_defaults(measure=measure_speed)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return 0 if options.measure(options, Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
