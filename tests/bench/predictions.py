#!/usr/bin/env python3
"""Tests what-if on real changes: records a program, predicts, changes it, and records it again.

    predictions.py build/bin/warpsight "$(scripts/pytorch)" [--gpu] [--keep FOLDER]

Subtraction is the estimate that a table suggests: the step, less the saved part of what is changed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = Path(__file__).with_name("prediction_program.py")
GPU_PROGRAM = Path(__file__).parents[1] / "collector/gpu_training.py"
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
GPU_CASES = [
    ("one block fewer", "", "--blocks 3", "--remove layer:blocks.3", ""),
    ("an MLP half as wide", "--wide 16384", "--wide 8192", "--speed-up layer:blocks.2.mlp=2", ""),
    ("no GELU", "", "--no-gelu", "--remove layer:GELU", ""),
    ("no clipping of gradients", "--clip", "", "--remove clip_grad_norm", ""),
    ("half the GPU's work", "--batch 128", "", "--gpu-speed 2", ""),
    ("no logging, which the GPU hides", "--log 100", "", "--remove log_metrics", ""),
    ("no logging, until the GPU is the limit", "--log 600", "", "--remove log_metrics", ""),
    ("no logging after `item()`", "--item --log 100", "--item", "--remove log_metrics", ""),
    ("no `item()` before logging", "--item --log 100", "--log 100", "--remove aten::item", ""),
    ("no file reads, until the GPU is the limit", "--read 20", "", "--remove read_file", ""),
    ("reads twice as fast, 1 worker", "--workers 1 --read 40", "--workers 1 --read 20",
     "--speed-up read_file=2", ""),
    ("reads 8 times as fast, 2 workers", "--workers 2 --read 60", "--workers 2 --read 7.5",
     "--speed-up read_file=8", ""),
    ("no copy to the GPU", "--copy 64", "", "--remove aten::to", ""),
    ("tiny batch: half the GPU's work", "--batch 4", "--batch 2", "--gpu-speed 2", ""),
    ("tiny batch: one block fewer", "--batch 2", "--batch 2 --blocks 3",
     "--remove layer:blocks.3", ""),
    ("tiny batch: no logging", "--batch 2 --log 100", "--batch 2", "--remove log_metrics", ""),
    ("tiny batch: a CUDA graph", "--batch 2", "--batch 2 --graph", "--graphs", ""),
]  # fmt: skip

parser = argparse.ArgumentParser()
parser.add_argument("warpsight")
parser.add_argument("python")
parser.add_argument("--gpu", action="store_true", help="the cases for a GPU")
parser.add_argument("--keep", type=Path, help="keep the recordings here, and use those it has")
given = parser.parse_args()


def ask(*arguments):
    command = [given.warpsight, *map(str, arguments), "--format", "json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def record(folder, launcher, options):
    file = Path(folder, f"{'ranks' if launcher else 'run'}{options.replace(' ', '')}.warpsight")
    words = [*launcher.split(), GPU_PROGRAM if given.gpu else PROGRAM, *options.split()]
    if not file.exists():
        subprocess.run([given.warpsight, "record", "-q", "-o", file, "--", given.python, *words],
                       check=True, capture_output=True)  # fmt: skip
    return file


def saved_by_subtraction(answer, question):
    _, _, times = question.partition("=")
    return answer["matched_ns"] * (1 - 1 / float(times) if times else 1)


def main():
    print("| change | before | predicted | range | measured | error | subtraction |")
    print("|---|---:|---:|---|---:|---:|---:|")
    errors, naive_errors, inside = [], [], 0
    cases = GPU_CASES if given.gpu else CASES
    for title, before, after, question, launcher in cases:
        with tempfile.TemporaryDirectory() as folder:
            recorded = record(given.keep or folder, launcher, before)
            answer = ask("what-if", recorded, *question.split())
            changed = record(given.keep or folder, launcher, after)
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
        f"{statistics.median(map(abs, naive_errors)):.1%}. In the range: {inside} of {len(cases)} "
        "(target 80 %)."
    )
    return 0 if median <= 0.05 and inside >= 0.8 * len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
