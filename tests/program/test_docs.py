"""Runs the commands that the README and the manual show, checks what they print, and follows
the links."""

import gzip
import os
import pickle
import re
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import unittest
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path

from program import AFTER, BEFORE, FIXTURES, HEAT, ROOT, WARPSIGHT, ProgramTest, write_ranks
from snapshots import training

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
MANUAL = (sys.executable, ROOT / "scripts" / "manual")
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OURS = re.compile(r"(\w+=\S* )*(warpsight|warpsight-gui|sqlite3) ")
# What the examples record. Each stands in for the reader's own program.
PROGRAMS = ["python", "torchrun"]
RECORDS = re.compile(r"warpsight (record|capture|ab|overhead|doctor)\b")
STAND_IN = """
import os, subprocess, sys, time
time.sleep(0.03)  # So that samples cover the steps, however short they are.
status = subprocess.call([sys.argv[1], "20", os.environ.get("STEPS", "30")])
time.sleep(0.03)
sys.exit(status or print("trained in 1 s"))
"""


def prose_of(page: Path) -> str:
    return BLOCK.sub("", page.read_text())


def links_of(page: Path) -> Iterator[tuple[Path, str]]:
    """The file and the anchor of each link that stays in the project."""
    for link in re.findall(r"\]\(([^):]+)\)", prose_of(page)):
        name, _, anchor = link.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def commands_of(page: Path) -> Iterator[str]:
    """The commands that `scripts/manual --check` does not run: those with no output shown, and
    those that record."""
    for language, block in BLOCK.findall(page.read_text()):
        if language == "console":
            yield from filter(RECORDS.match, re.findall(r"^\$ (.*)", block, re.MULTILINE))
        if language != "sh":
            continue
        command = ""
        for line in block.replace("\\\n", "").splitlines():
            command += line
            try:
                shlex.split(command, comments=True)
            except ValueError:  # A quotation goes on in the next line.
                command += "\n"
                continue
            if OURS.match(command):
                yield command
            command = ""


def example_file(name: str) -> bytes | None:
    """Stands in for a file of the reader's that an example names."""
    trace = (BEFORE if re.search("before|old|base", name) else AFTER).read_bytes()
    if name.endswith((".json.gz", ".warpsight")):  # Formats are told by content.
        return trace
    if name.endswith(".pickle"):
        return pickle.dumps(training().value())
    if name.endswith(".json"):
        return gzip.decompress(trace).replace(b'"forward"', b'"decode"')
    if name.endswith((".txt", ".md", ".log")):
        tables = (FIXTURES / "tables.txt").read_bytes()
        return tables * 12 if "sweep" in name else tables.replace(b"## After", b"## rank 0")
    return None


class Docs(ProgramTest):
    def supply_inputs(self, command: str) -> None:
        for before, word in pairwise(shlex.split(command, comments=True)):
            content = None if before in ("-o", "--output", "--report", ">") else example_file(word)
            name = re.sub(r"^[\w@]+:", "", word)
            for path in {self.folder / name.replace("*", digit) for digit in "012"}:
                if content and not path.exists() and path.is_relative_to(self.folder):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)

    def prepare_examples(self) -> None:
        write_ranks(self.folder / "traces")
        with closing(sqlite3.connect(self.folder / "run.sqlite")) as database:
            database.executescript(
                "CREATE TABLE StringIds AS SELECT 1 id, 'gemm' value;"
                "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT 10 start, 30 end, 1 shortName"
            )
        shutil.copytree(ROOT / "resources" / "samples", self.folder, dirs_exist_ok=True)
        programs = self.scratch / "bin"
        programs.mkdir()
        # The window is opened, drawn and closed again.
        gui = WARPSIGHT.with_name("warpsight-gui")
        stand_in = programs / "stand_in.py"
        stand_in.write_text(STAND_IN)
        scripts = {
            "warpsight-gui": f'exec "{gui}" --screenshot window.png "$@"' if gui.exists() else "",
            "ssh": 'for command; do :; done; exec sh -c "$command"',  # Every host is this folder.
            **dict.fromkeys(PROGRAMS, f'exec "{sys.executable}" "{stand_in}" "{HEAT}"'),
        }
        for name, script in scripts.items():
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
        self.environment.update(
            PATH=f"{programs}:{WARPSIGHT.parent}:{self.environment['PATH']}",
            HOME=str(self.scratch),
            XDG_CONFIG_HOME=str(self.scratch),
            XDG_CACHE_HOME=str(self.scratch),
            QT_QPA_PLATFORM="offscreen",
            BASE="main",
        )
        (self.folder / "data").mkdir()
        git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
        self.output_of(*git, "init", "-b", "main")
        self.output_of(*git, "commit", "--allow-empty", "-m", "Begin")

    @contextmanager
    def waiting(self, command: str) -> Iterator[int]:
        """Runs a program that waits to be captured, and gives its recorder."""
        with subprocess.Popen(
            shlex.split(command),
            cwd=self.folder,
            env=self.environment | {"STEPS": str(10**9)},
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as recorder:
            try:
                assert recorder.stderr
                self.assertIn("warpsight capture", recorder.stderr.readline())
                time.sleep(1)
                yield recorder.pid
            finally:
                os.killpg(recorder.pid, signal.SIGTERM)
                recorder.communicate()

    @unittest.skipIf("WARPSIGHT_SANITIZED" in os.environ, "Python cannot load a sanitized library")
    def test_commands(self) -> None:
        self.prepare_examples()
        commands = [(page, command) for page in PAGES for command in commands_of(page)]
        self.assertGreater(len(commands), 20)
        on_demand = ""
        for page, command in commands:
            with self.subTest(page=page.name, command=command):
                if RECORDS.match(command) and not HEAT.exists():
                    self.skipTest("this build cannot record")
                self.supply_inputs(command)
                command = re.sub(r"^warpsight open ", "warpsight-gui ", command)
                # Equal sides could take minutes to get a verdict.
                if "--runs" not in command:
                    command = re.sub(r"^warpsight ab ", "warpsight ab --runs 2 ", command)
                if "--on-demand" in command:
                    on_demand = command
                elif command.startswith("warpsight capture"):
                    with self.waiting(on_demand) as pid:
                        self.output_of(*shlex.split(command, comments=True), "--pid", str(pid))
                else:
                    self.output_of("bash", "-o", "pipefail", "-c", command)

    def test_outputs_and_generated_tables_are_current(self) -> None:
        self.output_of(*MANUAL, "--check")

    def test_a_stale_page_fails_the_check_and_is_then_rewritten(self) -> None:
        page = self.folder / "page.md"
        command = "```console\n$ warpsight sql recorded-gpu.json.gz 'select 6 * 7 n' --format csv\n"
        page.write_text(f"{command}n\n41\n```\n")
        stale = self.execute(*MANUAL, "--check", page)
        self.assertEqual(stale.returncode, 1)
        self.assertIn("-41\n+42\n", stale.stderr)
        self.output_of(*MANUAL, page)
        self.assertEqual(page.read_text(), f"{command}n\n42\n```\n")

    def test_a_view_with_no_description_is_refused(self) -> None:
        page = self.folder / "page.md"
        page.write_text("<!-- generated views -->\n<!-- end -->\n")
        refused = self.execute(*MANUAL, page)
        self.assertEqual(refused.returncode, 1)
        self.assertIn("is new: add a row for it", refused.stderr)

    def test_figures_that_a_guide_quotes_are_in_its_outputs(self) -> None:
        for page in (ROOT / "docs" / "guide").glob("*.md"):
            printed = "".join(block for _, block in BLOCK.findall(page.read_text()))
            for figure in re.findall(r"\d+\.\d+ (?:%|[µm]?s\b)", " ".join(prose_of(page).split())):
                self.assertTrue(figure in printed, f"{page.name} quotes {figure}")

    def test_links(self) -> None:
        for page in PAGES:
            for target, anchor in links_of(page):
                with self.subTest(page=page, target=target):
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", prose_of(target).lower(), re.MULTILINE)
                        anchors = [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
                        self.assertIn(anchor, anchors)

    def test_the_readme_leads_to_every_page(self) -> None:
        readme = ROOT / "README.md"
        self.assertEqual(set(PAGES) - {target for target, _ in links_of(readme)}, {readme})


if __name__ == "__main__":
    unittest.main()
