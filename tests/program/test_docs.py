"""Runs each command of Warpsight that the README and the manual show, and follows their links."""

import gzip
import re
import shlex
import shutil
import sqlite3
import unittest
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from program import AFTER, BEFORE, FIXTURES, HEAT, ROOT, WARPSIGHT, ProgramTest, write_ranks

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
OURS = re.compile(r"(\w+=\S* )*(warpsight|warpsight-gui|sqlite3) ")
# What the examples record. Each stands in for the reader's own program.
PROGRAMS = ["python", "torchrun"]
RECORDS = re.compile(r"warpsight (record|ab|overhead|doctor)\b")


def commands_of(page: Path) -> Iterator[str]:
    for block in re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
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
    if name.endswith(".json"):
        return gzip.decompress(trace).replace(b'"forward"', b'"decode"')
    if name.endswith((".txt", ".md", ".log")):
        tables = (FIXTURES / "tables.txt").read_bytes()
        return tables * 12 if "sweep" in name else tables.replace(b"## After", b"## rank 0")
    return None


class Docs(ProgramTest):
    def supply_inputs(self, command: str) -> None:
        for before, word in pairwise(shlex.split(command, comments=True)):
            content = None if before in ("-o", "--output", ">") else example_file(word)
            for path in {self.folder / word.replace("*", digit) for digit in "012"}:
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
        shutil.copytree(ROOT / "resources" / "samples", self.folder / "resources" / "samples")
        programs = self.scratch / "bin"
        programs.mkdir()
        # The window is opened, drawn and closed again.
        gui = WARPSIGHT.with_name("warpsight-gui")
        scripts = {
            "warpsight-gui": f'exec "{gui}" --screenshot window.png "$@"' if gui.exists() else "",
            **dict.fromkeys(PROGRAMS, f'"{HEAT}" 1 && echo trained in 1 s'),
        }
        for name, script in scripts.items():
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
        self.environment.update(
            PATH=f"{programs}:{WARPSIGHT.parent}:{self.environment['PATH']}",
            HOME=str(self.scratch),
            XDG_CONFIG_HOME=str(self.scratch),
            QT_QPA_PLATFORM="offscreen",
        )

    def test_commands(self) -> None:
        self.prepare_examples()
        commands = [(page, command) for page in PAGES for command in commands_of(page)]
        self.assertGreater(len(commands), 20)
        for page, command in commands:
            with self.subTest(page=page.name, command=command):
                if RECORDS.match(command) and not HEAT.exists():
                    self.skipTest("this build cannot record")
                self.supply_inputs(command)
                command = re.sub(r"^warpsight open ", "warpsight-gui ", command)
                self.output_of("bash", "-o", "pipefail", "-c", command)

    def test_links(self) -> None:
        for page in PAGES:
            for link in re.findall(r"\]\(([^):]+)\)", page.read_text()):
                with self.subTest(page=page.name, link=link):
                    name, _, anchor = link.partition("#")
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                        anchors = [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
                        self.assertIn(anchor, anchors)


if __name__ == "__main__":
    unittest.main()
