#!/usr/bin/env python3
"""Runs real `warpsight ab` comparisons whose answer is known, and holds the verdicts to their
targets. All of it takes many hours, so it goes round the cases, and can go on from its log."""

import argparse
import contextlib
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(__file__).with_name("ab_programs.py")
LIMIT = 240
NEIGHBOUR = """
import os, random, time
parent = os.getppid()
while os.getppid() == parent:
    end = time.time() + random.expovariate(0.5)
    while time.time() < end: pass
    time.sleep(random.expovariate(0.5))
"""


@dataclass
class Case:
    before: tuple[str, int]  # A change of ab_programs.py, and the passes in a step.
    after: tuple[str, int]
    wanted: str  # A verdict, "no alarm" or "size".
    share: float  # Of the comparisons that must give it.
    neighbours: int = 0
    min_change: float = 2


CASES = {
    "equal": Case(("none", 25), ("none", 25), "same", 0.9),
    "equal-busy": Case(("none", 20), ("none", 20), "no alarm", 0.95, neighbours=4),
    "5%-busy": Case(("none", 20), ("none", 21), "slower", 0.8, neighbours=4),
    "1%": Case(("none", 100), ("none", 101), "slower", 0.8, min_change=0.3),
    "loader": Case(("worker", 4), ("loader", 4), "size", 1),
    "sleep": Case(("none", 4), ("sleep", 4), "size", 1),
    "threads": Case(("none", 4), ("threads", 4), "size", 1),
    "rare": Case(("none", 4), ("rare", 4), "size", 1),
}


@contextlib.contextmanager
def neighbours(count):
    # Linux shares the cores between setsid groups first, so neighbours in ours would not be felt.
    words = [sys.executable, "-c", NEIGHBOUR]
    others = [subprocess.Popen(words, start_new_session=True) for _ in range(count)]
    try:
        yield
    finally:
        for other in others:
            other.kill()
            other.wait()


def words_of(side, loop, options):
    steps = 40 if side[1] > 4 else 100
    program = ["generate" if loop == "generate" else str(options.train), side[0]]
    # With no change to add, the training loop runs as it is.
    program = (
        program[:1]
        if program[1] == "none" and loop == "train" and side[1] > 4
        else [str(PROGRAMS), *program]
    )
    return [options.python, *program, "--steps", str(steps), "--passes", str(side[1])]


def true_change(case, loop, options):
    """From runs with no Warpsight, which time their own steps. A decoder's steps grow, so the runs
    are as long as those that are compared."""
    times = [
        [
            float(subprocess.check_output(words_of(side, loop, options)))
            for side in (case.before, case.after)
        ]
        for _ in range(5)
    ]
    return statistics.median(after - before for before, after in times) * 1e9


def compare(program, case, loop, options, *more):
    before, after = (
        shlex.join(words_of(side, loop, options)) for side in (case.before, case.after)
    )
    with tempfile.TemporaryDirectory() as folder, neighbours(case.neighbours):
        began = time.monotonic()
        text = subprocess.check_output(
            [
                program,
                "ab",
                "--before",
                before,
                "--after",
                after,
                "--format",
                "json",
                *more,
                "--min-change",
                str(case.min_change),
            ],
            cwd=folder,
            stderr=subprocess.DEVNULL,
        )
    report = json.loads(text)
    step = report["metrics"][report["headline"]]
    return {
        "verdict": report["verdict"],
        "seconds": time.monotonic() - began,
        "change": step["delta_ns"],
        "before": step["before_runs_ns"],
        "after": step["after_runs_ns"],
    }


def measure(name, loop, options, log):
    case = CASES[name]
    entry = {"case": name, "loop": loop}
    if case.wanted == "size":
        known = [old["truth"] for old in log if (old["case"], old["loop"]) == (name, loop)]
        entry["truth"] = known[0] if known else true_change(case, loop, options)
    new = compare(options.warpsight, case, loop, options, "--time-limit", f"{LIMIT}s")
    yield entry | new | {"method": "turns"}
    if options.earlier:
        # Its runs do not overlap, and it has a warm-up pair too.
        pair = compare(options.earlier, case, loop, options, "--runs", "1", "--warm-up", "0")
        runs = max(3, round(new["seconds"] / pair["seconds"]) - 1)
        old = compare(options.earlier, case, loop, options, "--runs", str(runs))
        yield entry | old | {"method": "earlier"}


def is_as_wanted(entry):
    wanted = CASES[entry["case"]].wanted
    if wanted == "size":
        return abs(entry["change"] / entry["truth"] - 1) <= 0.2
    if wanted == "no alarm":
        return entry["verdict"] in ("same", "inconclusive")
    return entry["verdict"] == wanted and entry["seconds"] <= LIMIT


def report(log):
    is_met = True
    print("case        loop      method   as wanted  alarms  median time  error of a pair")
    for key in sorted({(entry["case"], entry["loop"], entry["method"]) for entry in log}):
        entries = [each for each in log if (each["case"], each["loop"], each["method"]) == key]
        case = CASES[key[0]]
        good = sum(map(is_as_wanted, entries))
        right = "same" if case.before == case.after else "slower"
        alarms = sum(each["verdict"] not in (right, "inconclusive") for each in entries)
        seconds = statistics.median(each["seconds"] for each in entries)
        ratios = [
            a / b for each in entries for b, a in zip(each["before"], each["after"], strict=True)
        ]
        sizes = [f"{each['change'] / each['truth']:.2f}" for each in entries if "truth" in each]
        print(
            f"{key[0]:<12}{key[1]:<10}{key[2]:<9}{good:>3} of {len(entries):<4}{alarms:>6}"
            f"{seconds:>11.0f} s{statistics.stdev(ratios) / statistics.mean(ratios):>15.1%}",
            *sizes,
        )
        if key[2] == "turns":
            is_met &= good >= case.share * len(entries) and alarms <= 0.05 * len(entries)
            is_met &= key[0] != "equal" or seconds <= 60
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="*", default=list(CASES), help=", ".join(CASES).replace("%", "%%")
    )
    parser.add_argument("--comparisons", type=int, default=20, help="of each case and loop")
    parser.add_argument("--loops", default="train,generate")
    parser.add_argument("--train", type=Path, default=ROOT.parent / "shared/planted/train.py")
    parser.add_argument("--warpsight", default=str(ROOT / "build/bin/warpsight"))
    parser.add_argument("--earlier", help="a Warpsight of release 0.1.0, to give the same time")
    parser.add_argument("--log", type=Path, default=ROOT / "build/ab_verdicts.jsonl")
    options = parser.parse_args()
    options.python = subprocess.check_output([ROOT / "scripts/pytorch"], text=True).strip()
    options.log.touch()
    log = [json.loads(line) for line in options.log.read_text().splitlines()]
    for count in range(options.comparisons):
        for name in options.cases:
            for loop in options.loops.split(","):
                key = (name, loop, "turns")
                if sum((old["case"], old["loop"], old["method"]) == key for old in log) > count:
                    continue
                for entry in measure(name, loop, options, log):
                    log.append(entry)
                    with options.log.open("a") as file:
                        print(json.dumps(entry), file=file)
    return 0 if report(log) else 1


if __name__ == "__main__":
    sys.exit(main())
