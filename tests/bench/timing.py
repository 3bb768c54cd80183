"""Times commands against each other within one run."""

import os
import random
import re
import signal
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field

PICTURE = re.compile(rb"milestone: (sketch|timeline)")


@dataclass
class Job:
    title: str
    command: list
    against: "Job | None" = None
    most_ratio: float | None = None
    most_seconds: float | None = None
    most_megabytes: float | None = None
    most_memory_ratio: float | None = None
    is_window: bool = False  # It is then timed to its first picture of events, and ended.
    seconds: list = field(default_factory=list)
    megabytes: float = 0

    def run(self):
        began = time.perf_counter()
        process = subprocess.Popen(
            self.command,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE if self.is_window else subprocess.DEVNULL,
            env={**os.environ, "QT_LOGGING_RULES": "warpsight.milestone.debug=true"},
        )
        has_drawn = self.is_window and any(PICTURE.search(line) for line in process.stderr)
        drawn = time.perf_counter()
        if has_drawn:
            os.kill(process.pid, signal.SIGKILL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0 and not has_drawn:
            sys.exit(f"failed: {' '.join(map(str, self.command))}")
        self.seconds.append((drawn if has_drawn else time.perf_counter()) - began)
        self.megabytes = max(self.megabytes, usage.ru_maxrss * 1024 / 1e6)

    def ratio(self):
        pairs = zip(self.seconds, self.against.seconds, strict=True)
        return statistics.median(own / other for own, other in pairs)

    def targets(self):
        """Each as its text and whether it is met."""
        if self.most_ratio:
            yield f"{self.most_ratio}×", self.ratio() <= self.most_ratio
        if self.most_seconds:
            yield f"{self.most_seconds} s", statistics.median(self.seconds) <= self.most_seconds
        if self.most_megabytes:
            yield f"{self.most_megabytes} MB", self.megabytes <= self.most_megabytes
        if self.most_memory_ratio:
            most = self.most_memory_ratio * self.against.megabytes
            yield f"{self.most_memory_ratio}× the memory", self.megabytes <= most


def measure(jobs, rounds):
    """Each round runs every job once in a shuffled order, so that a change in the machine's speed
    meets all of them alike."""
    os.sync()
    for job in jobs:  # Fills the page cache, and makes the files that later jobs read.
        job.run()
        if rounds > 0:
            job.seconds.clear()
    order = random.Random(1)
    for _ in range(rounds):
        for job in order.sample(jobs, len(jobs)):
            job.run()


class Table:
    def __init__(self):
        self.all_met = True
        print("| work | time | ratio | memory | target |\n|---|---:|---|---:|---|", flush=True)

    def add(self, title, time="", ratio="", memory="", targets=()):
        targets = list(targets)
        met = all(is_met for _, is_met in targets)
        self.all_met &= met
        verdict = ", ".join(text for text, _ in targets)
        verdict += (": met" if met else ": MISSED") if targets else ""
        print(f"| {title} | {time} | {ratio} | {memory} | {verdict} |", flush=True)

    def add_jobs(self, jobs):
        for job in jobs:
            memory = f"{job.megabytes:.0f} MB"
            if job.most_memory_ratio:
                memory += f", {job.megabytes / job.against.megabytes:.1f}×"
            self.add(
                job.title,
                f"{statistics.median(job.seconds):.2f} s",
                f"{job.ratio():.2f}× {job.against.title}" if job.against else "",
                memory,
                job.targets(),
            )
