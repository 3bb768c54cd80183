#!/usr/bin/env python3
"""Counts the verdicts of real `warpsight ab` comparisons of examples/heat.cpp: with itself, where
`faster` and `slower` are false alarms, and with 10 % more work in each step."""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
HEAT = shlex.quote(str(BUILD / "tests/collector/rig/heat"))
SWEEPS = 50


def verdict_on(sweeps_after: int, runs: int, output: Path) -> str:
    report = subprocess.check_output(
        [
            *(str(BUILD / "bin/warpsight"), "ab", "--runs", str(runs), "-o", str(output)),
            *("--step-range", "step", "--format", "json"),
            *("--before", f"{HEAT} {SWEEPS}", "--after", f"{HEAT} {sweeps_after}"),
        ],
        stderr=subprocess.DEVNULL,
    )
    return str(json.loads(report)["verdict"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comparisons", type=int, default=40, help="of each kind")
    parser.add_argument("--runs", type=int, default=5, help="of each side in a comparison")
    options = parser.parse_args()
    unchanged: Counter[str] = Counter()
    slowed: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "ab.warpsight")
        for _ in range(options.comparisons):
            unchanged[verdict_on(SWEEPS, options.runs, output)] += 1
            slowed[verdict_on(SWEEPS * 11 // 10, options.runs, output)] += 1
    alarms = unchanged["faster"] + unchanged["slower"]
    print(f"{options.comparisons} comparisons of each kind, {options.runs} runs a side")
    print(f"With itself: {alarms} false alarms (target: at most 5 %); {dict(unchanged)}")
    print(f"With 10 % more work: found {slowed['slower']} times; {dict(slowed)}")
    return 0 if alarms <= 0.05 * options.comparisons else 1


if __name__ == "__main__":
    sys.exit(main())
