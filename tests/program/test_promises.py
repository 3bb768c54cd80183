"""Scripts depend on our flags, JSON keys, SQL views and exit statuses, so none may go or change.

promises.txt lists the first three. Before a release, `test_promises.py --add` adds what is new.
"""

import gzip
import json
import re
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path

from program import AFTER, BEFORE, FIXTURES, HEAT, WARPSIGHT, ProgramTest, Word, write_ranks

PROMISES = Path(__file__).with_name("promises.txt")
ADDING = "--add" in sys.argv
EVERYTHING = FIXTURES / "everything.json"
TABLES = FIXTURES / "tables.txt"
SAVED = FIXTURES / "version-1.warpsight"
FASTER: list[Word] = ["--before", "before", "--after", "after"]

# Between them, these fill every list and object.
REPORTS: list[list[Word]] = [
    *([command, SAVED, EVERYTHING, TABLES, AFTER] for command in ("info", "table")),
    *(["analyze", source] for source in (SAVED, TABLES, BEFORE, "ranks")),
    ["diff", BEFORE, AFTER],
    ["diff", EVERYTHING, AFTER],
    ["diff", TABLES],
    ["diff", *FASTER],
    ["kernel", AFTER, "gemm"],
    ["sql", AFTER, "select 1 as value"],
]
RECORDING_REPORTS: list[list[Word]] = [
    ["ab", "--runs", "3", "--before", f"'{HEAT}' 1", "--after", f"'{HEAT}' 2"],
    ["overhead", "--runs", "2", "--", HEAT, "1"],
    ["doctor", "--python", "false"],
]
STATUSES: list[tuple[int, list[Word]]] = [
    (0, ["--help"]),
    (0, ["--version"]),
    (2, []),
    (2, ["no-such-command"]),
    (0, ["diff", AFTER, BEFORE]),
    (0, ["diff", *FASTER, "--fail-if-slower", "5"]),
    (1, ["diff", "--before", "after", "--after", "before", "--fail-if-slower", "5"]),
    (3, ["diff", "900.json", "980.json", "--fail-if-slower", "5"]),
    (0, ["import", AFTER, "-o", "saved.warpsight"]),
    (2, ["import", AFTER, "-o", "absent/saved.warpsight"]),
    (0, ["export", AFTER, "-o", "trace.json"]),
    (2, ["export", TABLES, "-o", "trace.json"]),
    (2, ["sql", AFTER, "delete from kernels"]),
    (2, ["open", "absent.json"]),
    (2, ["kernel", AFTER, "no such kernel"]),
    (2, ["recover", "absent.warpsight"]),
]
for reader in ("info", "table", "analyze", "diff"):
    STATUSES.append((2, [reader, "absent.json"]))
if HEAT.exists():
    REPORTS += RECORDING_REPORTS
    STATUSES += [
        (0, ["record", "--", HEAT, "1"]),
        (7, ["record", "--", "sh", "-c", f"'{HEAT}' 1; exit 7"]),
    ]
# The keys of these objects come from the input.
OPEN_ENDED = ("attributes", "args")


def keys_of(value: object, path: str) -> Iterator[str]:
    """Each path with its type. Any value may be null, which promises only its key."""
    if isinstance(value, list):
        for item in value:
            yield from keys_of(item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(OPEN_ENDED):
        for key, item in value.items():
            yield from keys_of(item, f"{path}.{key}")
    if value is None or isinstance(value, list | dict):
        if not path.endswith("[]"):
            yield path
    elif isinstance(value, bool | str):
        yield f"{path} {'text' if isinstance(value, str) else 'boolean'}"
    else:
        yield f"{path} {'integer' if isinstance(value, int) else 'number'}"


class Promises(ProgramTest):
    def setUp(self) -> None:
        """Three repeats of each sample, which began at different times."""
        super().setUp()
        for side, sample in (("before", BEFORE), ("after", AFTER)):
            (self.folder / side).mkdir()
            trace = json.loads(gzip.decompress(sample.read_bytes()))
            for repeat in range(3):
                trace["baseTimeNanoseconds"] = repeat * 10**12
                (self.folder / side / f"{repeat}.json").write_text(json.dumps(trace))

    def report(self, *arguments: Word) -> dict[str, list[dict[str, str]]]:
        done = self.execute(WARPSIGHT, arguments[0], "--format", "json", *arguments[1:])
        self.assertIn(done.returncode, (0, 1) if arguments[0] == "doctor" else (0,), done.stderr)
        report: dict[str, list[dict[str, str]]] = json.loads(done.stdout)
        self.assertEqual(report["schema"], 1)
        return report

    def offered(self) -> Iterator[str]:
        for command, flags in self.flags_by_command().items():
            yield from (f"flag {command} {flag}" for flag in flags)
        write_ranks(self.folder / "ranks")
        for arguments in REPORTS:
            for key in keys_of(self.report(*arguments), ""):
                # Which keys of a timed report have values depends on the machine.
                if arguments[0] == "ab" and key.count(".") > 1:
                    continue
                yield f"key {arguments[0]} {key}".rstrip()
        columns = (
            "select v.name || '.' || c.name as name "
            "from sqlite_master v, pragma_table_info(v.name) c where v.type = 'view'"
        )
        yield from (f"view {row['name']}" for row in self.report("sql", SAVED, columns)["rows"])

    def test_flags_keys_and_views(self) -> None:
        offered = set(self.offered())
        promised = set(PROMISES.read_text().splitlines())
        if ADDING:
            promised |= offered
            PROMISES.write_text("".join(f"{line}\n" for line in sorted(promised)))
        if not HEAT.exists():
            absent = tuple(f"key {arguments[0]}" for arguments in RECORDING_REPORTS)
            promised = {line for line in promised if not line.startswith(absent)}
        # A key that was null here may gain a value.
        kept = offered | {re.sub(" (text|boolean|integer|number)$", "", it) for it in offered}
        self.assertEqual(promised - kept, set(), "these were promised")
        self.assertGreater(len(promised), 300)

    def test_exit_statuses(self) -> None:
        for time in (900, 980):
            kernel = {"ph": "X", "cat": "kernel", "name": "gemm", "ts": 0, "dur": time}
            (self.folder / f"{time}.json").write_text(json.dumps([kernel]))
        for status, arguments in STATUSES:
            with self.subTest(arguments=arguments):
                done = self.execute(WARPSIGHT, *arguments)
                self.assertEqual(done.returncode, status, done.stderr)
        for command in self.flags_by_command().keys() - {"open"}:
            with self.subTest(command=command):
                self.assertEqual(self.execute(WARPSIGHT, command, "--no-such-flag").returncode, 2)


if __name__ == "__main__":
    unittest.main(argv=[word for word in sys.argv if word != "--add"])
