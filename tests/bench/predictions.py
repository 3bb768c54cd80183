#!/usr/bin/env python3
"""Tests what-if on real changes: records a program, predicts, changes it, and records it again.

    predictions.py build/bin/warpsight "$(scripts/pytorch)"

Subtraction is the estimate that a table suggests: the step, less the saved part of what is changed.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = Path(__file__).with_name("prediction_program.py")
TWO_RANKS = "-m torch.distributed.run --standalone --nproc-per-node 2"

# The title, the program's options before and after, the question, and how the program is started.
CASES = [
    ("no file reads in the loader", "--read 20", "", "--remove read_file", ""),
    ("decoding twice as fast", "--decode 600", "--decode 300", "--speed-up decode=2", ""),
    ("workers hide the loader", "--read 12", "--read 12 --workers 2", "--remove DataLoader", ""),
    ("reads twice as fast, 1 worker", "--workers 1 --read 80", "--workers 1 --read 40",
     "--speed-up read_file=2", ""),
    ("reads 8 times as fast, 2 workers", "--workers 2 --read 80", "--workers 2 --read 10",
     "--speed-up read_file=8", ""),
    ("no reads in workers that keep up", "--workers 1 --read 8", "--workers 1",
     "--remove read_file", ""),
    ("no logging, while workers are the limit", "--workers 1 --read 60 --log 400",
     "--workers 1 --read 60", "--remove log_metrics", ""),
    ("no logging, until workers are the limit", "--workers 1 --read 25 --log 800",
     "--workers 1 --read 25", "--remove log_metrics", ""),
    ("no logging", "--log 600", "", "--remove log_metrics", ""),
    ("logging three times as fast", "--log 900", "--log 300", "--speed-up log_metrics=3", ""),
    ("polling twice as slow", "--poll 10", "--poll 20", "--speed-up poll_server=0.5", ""),
    ("no garbage collection", "--collect", "", "--remove GC", ""),
    ("a layer half as wide", "--wide 4096", "--wide 2048", "--speed-up layer:blocks.2=2", ""),
    ("one block fewer", "", "--blocks 3", "--remove layer:blocks.3", ""),
    ("no slow rank", "--late 30", "", "--no-stragglers", TWO_RANKS),
    ("a slow rank half as late", "--late 40", "--late 20", "--speed-up augment=2", TWO_RANKS),
    ("no polling on two ranks", "--late 20 --poll 15", "--late 20", "--remove poll_server",
     TWO_RANKS),
]  # fmt: skip

warpsight, python = sys.argv[1:3]


def ask(*arguments):
    command = [warpsight, *map(str, arguments), "--format", "json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def record(file, launcher, options):
    program = [python, *launcher.split(), PROGRAM, *options.split()]
    subprocess.run([warpsight, "record", "-q", "-o", file, "--", *program], check=True,
                   capture_output=True)  # fmt: skip
    return file


def saved_by_subtraction(answer, question):
    _, _, times = question.partition("=")
    return answer["matched_ns"] * (1 - 1 / float(times) if times else 1)


def main():
    print("| change | before | predicted | range | measured | error | subtraction |")
    print("|---|---:|---:|---|---:|---:|---:|")
    errors, naive_errors, inside = [], [], 0
    for title, before, after, question, launcher in CASES:
        with tempfile.TemporaryDirectory() as folder:
            recorded = record(Path(folder, "before.warpsight"), launcher, before)
            answer = ask("what-if", recorded, *question.split())
            changed = record(Path(folder, "after.warpsight"), launcher, after)
            truth = ask("path", changed)["step_time_ns"]
        low, high = answer["range_ns"]
        inside += low <= truth <= high
        errors.append(answer["predicted_ns"] / truth - 1)
        naive = "–"
        if answer["matched_ns"] is not None:
            left = max(0, answer["step_time_ns"] - saved_by_subtraction(answer, question))
            naive_errors.append(left / truth - 1)
            naive = f"{naive_errors[-1]:+.1%}"
        print(
            f"| {title} | {answer['step_time_ns'] / 1e6:.1f} | {answer['predicted_ns'] / 1e6:.1f} "
            f"| {low / 1e6:.1f} to {high / 1e6:.1f}{'' if low <= truth <= high else ', missed'} "
            f"| {truth / 1e6:.1f} | {errors[-1]:+.1%} | {naive} |",
            flush=True,
        )
    median = statistics.median(map(abs, errors))
    print(
        f"\nTimes are ms. Median error {median:.1%} (target 5 %), and by subtraction "
        f"{statistics.median(map(abs, naive_errors)):.1%}. In the range: {inside} of {len(CASES)} "
        "(target 80 %)."
    )
    return 0 if median <= 0.05 and inside >= 0.8 * len(CASES) else 1


if __name__ == "__main__":
    sys.exit(main())
