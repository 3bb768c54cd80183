#!/usr/bin/env python3
"""Times warpsight on a large trace, as ratios to md5sum of the same file in the same run.

Each figure is the median of several rounds, and each round runs every command once in a shuffled
order, so that a change in the machine's speed meets all of them alike. Exits with 1 if a target is
missed.
"""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Job:
    title: str
    command: list
    against: str = "md5sum"
    most_ratio: float | None = None
    most_megabytes: int | None = None
    seconds: list = field(default_factory=list)
    megabytes: float = 0

    def run(self):
        began = time.perf_counter()
        process = subprocess.Popen(
            self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"failed: {' '.join(map(str, self.command))}")
        self.seconds.append(time.perf_counter() - began)
        self.megabytes = max(self.megabytes, usage.ru_maxrss * 1024 / 1e6)


def damage(source, target):
    """Puts a bad escape into the name of every event."""
    with open(source, "rb") as clean, open(target, "wb") as damaged:
        while block := clean.read(1 << 20) + clean.readline():
            damaged.write(re.sub(rb'"name": ?"(?!ac2g)', rb"\g<0>a\\q", block))


def jobs_for(trace, folder, programs):
    tool = programs / "warpsight"
    zipped, damaged, saved = folder / "trace.gz", folder / "damaged.json", folder / "t.warpsight"
    with open(zipped, "wb") as out:
        subprocess.run(["gzip", "-c", trace], stdout=out, check=True)
    damage(trace, damaged)
    jobs = [
        Job("md5sum", ["md5sum", trace]),
        Job("table", [tool, "table", trace], most_ratio=1.2, most_megabytes=500),
        Job("table, gzipped", [tool, "table", zipped], "table"),
        Job("table, every slice damaged", [tool, "table", damaged], "table", most_ratio=3),
        Job("analyze", [tool, "analyze", trace], "table", most_ratio=1.5),
        Job("import", [tool, "import", trace, "-o", saved], "table"),
        Job("table, from .warpsight", [tool, "table", saved]),
    ]
    if (programs / "warpsight-gui").exists():
        picture = ["--view", "timeline", "--renderer", "raster", "--screenshot", folder / "a.png"]
        jobs.append(
            Job("timeline screenshot", [programs / "warpsight-gui", trace, *picture], "table")
        )
    return jobs, saved


def report(jobs):
    by_title = {job.title: job for job in jobs}
    print("| work | time | ratio | memory | target |\n|---|---:|---|---:|---|")
    all_met = True
    for job in jobs:
        pairs = zip(job.seconds, by_title[job.against].seconds, strict=True)
        ratio = statistics.median(own / other for own, other in pairs)
        met = ratio <= (job.most_ratio or ratio) and job.megabytes <= (
            job.most_megabytes or job.megabytes
        )
        all_met &= met
        target = f"{job.most_ratio}×" if job.most_ratio else ""
        target += f", {job.most_megabytes} MB" if job.most_megabytes else ""
        target += (": met" if met else ": MISSED") if target else ""
        print(
            f"| {job.title} | {statistics.median(job.seconds):.2f} s | {ratio:.2f}× {job.against} "
            f"| {job.megabytes:.0f} MB | {target} |"
        )
    return all_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "trace", type=Path, nargs="?", help="plain JSON (default: a tiled 1 GB trace)"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--programs", type=Path, default=ROOT / "build" / "bin")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_CONFIG_HOME"] = name
        trace = options.trace or folder / "trace.json"
        if not options.trace:
            shared = ROOT.parent / "shared"
            if not shared.exists():
                parser.error(
                    "give a trace: the corpus to make one from is not beside the repository"
                )
            source = shared / "corpus/kineto/resnet-ddp-nccl-a100.json.gz"
            subprocess.run(
                [
                    sys.executable,
                    shared / "tools/tile_trace.py",
                    source,
                    trace,
                    "--megabytes",
                    "1000",
                ],
                check=True,
            )
        jobs, saved = jobs_for(trace, folder, options.programs)
        os.sync()
        for job in jobs:  # Fills the page cache, and makes the .warpsight file.
            job.run()
            job.seconds.clear()
        order = random.Random(1)
        for _ in range(options.rounds):
            for job in order.sample(jobs, len(jobs)):
                job.run()
        all_met = report(jobs)
        shrinkage = trace.stat().st_size / saved.stat().st_size
        print(f"\nThe .warpsight file is 1/{shrinkage:.1f} of the JSON.")
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
