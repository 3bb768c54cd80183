"""What the tests that run the built program from outside have in common."""

import gzip
import json
import os
import re
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WARPSIGHT = Path(os.environ.get("WARPSIGHT", ROOT / "build" / "bin" / "warpsight")).resolve()
# A program to record. A build that cannot record lacks it.
HEAT = WARPSIGHT.parents[1] / "tests" / "collector" / "rig" / "heat"
FIXTURES = ROOT / "tests" / "fixtures"
BEFORE = ROOT / "resources" / "samples" / "simulated-before.json.gz"
AFTER = ROOT / "resources" / "samples" / "simulated-after.json.gz"

Word = str | Path
Outcome = subprocess.CompletedProcess[str]


def write_ranks(folder: Path) -> None:
    """Two ranks of one job, of which the second reaches each collective late."""
    folder.mkdir()
    for rank in range(2):
        trace = json.loads(gzip.decompress(AFTER.read_bytes()))
        for event in trace["traceEvents"]:
            if rank == 1 and event["name"].startswith("ncclDevKernel"):
                event.update(ts=event["ts"] + 500, dur=event["dur"] - 500)
        trace["distributedInfo"] = {"rank": rank}
        (folder / f"rank{rank}.json").write_text(json.dumps(trace))


class ProgramTest(unittest.TestCase):
    """Each test has an empty folder to work in, and another for temporary files."""

    def setUp(self) -> None:
        own = tempfile.TemporaryDirectory()
        self.addCleanup(own.cleanup)
        self.scratch = Path(own.name).resolve()
        self.folder = self.scratch / "work"
        self.temporary = self.scratch / "tmp"
        self.folder.mkdir()
        self.temporary.mkdir()
        self.environment = {**os.environ, "TMPDIR": str(self.temporary)}

    def execute(self, *command: Word) -> Outcome:
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=600,
            check=False,
        )

    def output_of(self, *command: Word) -> str:
        done = self.execute(*command)
        self.assertEqual(done.returncode, 0, f"{command}: {done.stderr}")
        return done.stdout

    def flags_by_command(self) -> dict[str, set[str]]:
        listed = self.output_of(WARPSIGHT, "--help").lower().split("subcommands:")[1]
        commands = re.findall(r"^  ([a-z]+) ", listed, re.MULTILINE)
        self.assertIn("diff", commands)
        flag = re.compile(r"^ {2,10}(?:-\w, *)?(--[a-z-]+)", re.MULTILINE)
        return {
            command: set(flag.findall(self.output_of(WARPSIGHT, command, "--help")))
            for command in commands
        }

    def traced(self, options: Sequence[str], *command: Word) -> tuple[Outcome, str]:
        """Runs under strace, which can also make system calls fail. Gives its log as well."""
        log = self.scratch / "strace.log"
        # LeakSanitizer cannot work under another tracer.
        strace = ["strace", "-qq", "-f", "-E", "ASAN_OPTIONS=detect_leaks=0", "-e", "signal=none"]
        done = self.execute(*strace, "-o", log, *options, *command)
        if done.stderr.startswith("strace:") and "Operation not permitted" in done.stderr:
            self.skipTest("ptrace is not allowed here")
        return done, log.read_text(errors="replace")
