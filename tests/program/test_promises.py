"""What the manual documents keeps working: options, JSON keys, codes, SQL views and exit statuses.

promises.txt lists the first four, with a line for each command, object, table or view. It may hold
only names that the manual has. Before a release, `test_promises.py --add` adds those that are new.
"""

import gzip
import json
import re
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path

from program import AFTER, BEFORE, FIXTURES, HEAT, ROOT, WARPSIGHT, ProgramTest, Word, write_ranks
from snapshots import training

PROMISES = Path(__file__).with_name("promises.txt")
REFERENCE = ROOT / "docs" / "reference"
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
    ["roofline", BEFORE.with_name("recorded-gpu.json.gz")],
    ["memory", "leak.pickle", "--at", "50us"],
    ["diff", "plain.pickle", "leak.pickle"],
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


# The tables of the manual whose first column is a code, by their pages and heads.
CODE_TABLES = {
    "comparing": ("warning", "match"),
    "inputs": ("code",),
    "overview": ("bound", "cause", "code"),
}

# Where a name stands, such as "view kernels", and the name, with a key's type if it is known.
Promise = tuple[str, str]


def keys_of(value: object, place: str) -> Iterator[Promise]:
    """Any value may be null, which promises only its key."""
    if isinstance(value, list):
        for item in value:
            yield from keys_of(item, f"{place}[]")
    elif isinstance(value, dict) and not place.endswith(OPEN_ENDED):
        for key, item in value.items():
            sample = item[0] if isinstance(item, list) and item else item
            kind = {str: ":text", bool: ":boolean", int: ":integer", float: ":number"}
            yield place, key + kind.get(type(sample), "")
            yield from keys_of(item, f"{place}.{key}")


def expanded(text: str) -> list[str]:
    """The manual writes `{before,after}_members` for two names."""
    if not (braces := re.search(r"\{([^{}]*)\}", text)):
        return [text]
    start, end = text[: braces.start()], text[braces.end() :]
    return [name for part in braces[1].split(",") for name in expanded(start + part + end)]


def names_in(markdown: str) -> set[str]:
    spans = (text for span in re.findall(r"`([^`\n]+)`", markdown) for text in expanded(span))
    return {name for text in spans for name in re.findall(r"[\w-]+", text)}


def page(name: str) -> str:
    return (REFERENCE / f"{name}.md").read_text()


def documented_codes() -> Iterator[Promise]:
    table = re.compile(r"^\| `?(\w+)`? \|.*\n((?:\|.*\n)+)", re.MULTILINE)
    for name, heads in CODE_TABLES.items():
        for head, rows in table.findall(page(name)):
            if head in heads:
                cells = " ".join(row.split("|")[1] for row in rows.splitlines())
                yield from ((f"code {name}.{head}", code) for code in names_in(cells))


def documented(promises: set[Promise]) -> set[Promise]:
    options = names_in(page("commands"))
    # json.md leaves the keys of rows, kinds and parts of time to these pages.
    keys = names_in("".join(map(page, ("json", "tables", "commands", "overview"))))
    views = dict(re.findall(r"^\| `(\w+)` \|(.*)", page("sql-views"), re.MULTILINE))
    codes = set(documented_codes())

    def is_documented(place: str, name: str) -> bool:
        kind, where = place.split()
        if kind == "key":
            return {*re.findall(r"\.(\w+)", where), name.split(":")[0]} <= keys
        if kind == "view":
            return name in names_in(views.get(where, ""))
        return name in options if kind == "option" else (place, name) in codes

    return {promise for promise in promises if is_documented(*promise)}


def read_promises() -> set[Promise]:
    lines = (line.split(" = ") for line in PROMISES.read_text().splitlines())
    return {(place, name) for place, names in lines for name in names.split()}


def write_promises(promises: set[Promise]) -> None:
    typed = {(place, name.split(":")[0]) for place, name in promises if ":" in name}
    by_place: dict[str, list[str]] = {}
    for place, name in sorted(promises - typed):
        by_place.setdefault(place, []).append(name)
    PROMISES.write_text("".join(f"{at} = {' '.join(names)}\n" for at, names in by_place.items()))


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

    def offered(self) -> Iterator[Promise]:
        for command, flags in self.flags_by_command().items():
            yield from ((f"option {command}", flag) for flag in flags)
        write_ranks(self.folder / "ranks")
        training().write(self.folder / "plain.pickle")
        training(leak=1).write(self.folder / "leak.pickle")
        for arguments in REPORTS:
            for place, key in keys_of(self.report(*arguments), f"key {arguments[0]}"):
                # Which inner keys of a timed report have values depends on the machine.
                if not place.startswith("key ab."):
                    yield place, key
        columns = (
            "select v.name as view, c.name "
            "from sqlite_master v, pragma_table_info(v.name) c where v.type = 'view'"
        )
        for row in self.report("sql", SAVED, columns)["rows"]:
            yield f"view {row['view']}", row["name"]
        # No input brings out every code, so they are looked for in the source.
        sources = (path for top in ("analysis", "storage") for path in (ROOT / top).rglob("*.cpp"))
        literals = {word for path in sources for word in re.findall(r'"(\w+)"', path.read_text())}
        yield from (promise for promise in documented_codes() if promise[1] in literals)

    def test_what_was_promised_is_offered(self) -> None:
        offered = set(self.offered())
        if ADDING:
            write_promises(read_promises() | documented(offered))
        promised = read_promises()
        if not HEAT.exists():
            absent = tuple(f"key {arguments[0]}" for arguments in RECORDING_REPORTS)
            promised = {promise for promise in promised if not promise[0].startswith(absent)}
        # A key that was null here may gain a value.
        kept = offered | {(place, name.split(":")[0]) for place, name in offered}
        self.assertEqual(promised - kept, set(), "these were promised")
        self.assertGreater(len(promised), 300)

    def test_only_what_the_manual_documents_is_promised(self) -> None:
        promised = read_promises()
        self.assertEqual(promised - documented(promised), set(), "the manual lacks these")
        invented = {(place, "no_such_name") for place, _ in promised}
        self.assertEqual(documented(invented), set())
        listed = {int(status) for status in re.findall(r"^\| (\d+) \|", page("commands"), re.M)}
        # `record` passes on the status of its program.
        self.assertLessEqual({it for it, words in STATUSES if words[:1] != ["record"]}, listed)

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
