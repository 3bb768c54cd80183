"""What the tests of an installed wheel share. `packaging/check` runs them."""

import json
import os
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

import warpsight

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
COMMANDS = Path(sys.executable).parent
SAMPLES = Path(warpsight.__file__).parent / "share" / "warpsight" / "samples"
BEFORE = SAMPLES / "simulated-before.json.gz"
AFTER = SAMPLES / "simulated-after.json.gz"
GPU = SAMPLES / "recorded-gpu.json.gz"
ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"

assert not Path(warpsight.__file__).is_relative_to(ROOT), "this is the checkout, and no wheel"


def write_trace(path: Path, *names: str, repeats: int = 1) -> None:
    events = [
        {"ph": "X", "cat": "cpu_op", "name": name, "pid": 1, "tid": 1, "ts": 100 * i, "dur": 50}
        for i, name in enumerate(names * repeats)
    ]
    path.write_text(json.dumps({"traceEvents": events}))


class Case(unittest.TestCase):
    """Each test works in an empty folder, which also takes its temporary files."""

    maxDiff = None

    def setUp(self) -> None:
        own = tempfile.TemporaryDirectory()
        self.addCleanup(own.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        self.folder = Path(own.name).resolve()
        os.chdir(self.folder)
        self.environment = {
            **os.environ,
            "TMPDIR": str(self.folder),
            "OMP_NUM_THREADS": "1",
            "PYTHONPATH": str(HERE),
        }

    def wait_for(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)

    def tearDown(self) -> None:
        """A recorder ends just after its program, and must leave nothing."""
        self.wait_for(lambda: not list(self.folder.glob("*.spool-*")))

    def execute(self, *words: object, status: int = 0) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run(
            [str(word) for word in words],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def python(self, program: str, status: int = 0) -> str:
        return self.execute(sys.executable, "-c", program, status=status).stdout

    def command_json(self, *words: object) -> Any:
        return json.loads(self.execute(COMMANDS / "warpsight", *words, "--format=json").stdout)
