"""What a save or an export does to the file that has its name, and to SQLite's files beside it,
and that the files of every version open.
"""

import contextlib
import csv
import io
import json
import os
import re
import shutil
import sqlite3
import struct
import sys
import unittest
from collections import Counter
from pathlib import Path
from typing import Any

from program import AFTER, BEFORE, FIXTURES, WARPSIGHT, ProgramTest, Word

SMALL = FIXTURES / "everything.json"
# A recording with stacks and marks, and made-up-stacks.json, each as its version saved it.
VERSION_1 = FIXTURES / "version-1-stacks.warpsight"
VERSION_2 = FIXTURES / "version-2.warpsight"
SAVED = "run.warpsight"
REPORTS = [f"report.{end}" for end in ("md", "txt", "csv", "json", "html", "png")]
IN_LOG = "pragma journal_mode = wal;"
# A small cache makes SQLite write to the file before the commit, which never comes.
UNFINISHED = (
    "pragma cache_size = 1; begin; {}; create table filler as with recursive n(i) as "
    "(select 1 union all select i + 1 from n limit 50) select zeroblob(4000) from n;"
)
NVPROF = """
create table StringTable(_id_, value); insert into StringTable values (1, 'first');
create table CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL(start, end, name);
insert into CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL values (10, 30, 1);
"""


class OldFileTest(ProgramTest):
    def save(self, source: Word = SMALL) -> None:
        self.output_of(WARPSIGHT, "import", source, "-o", SAVED)

    def edit(self, script: str, name: str = SAVED) -> None:
        with contextlib.closing(sqlite3.connect(self.folder / name)) as database:
            database.executescript("pragma synchronous = off;" + script)

    def edit_and_die(self, script: str, name: str = SAVED) -> None:
        program = (
            "import os, sqlite3, sys; database = sqlite3.connect(sys.argv[1]);"
            "database.executescript(sys.argv[2]); os._exit(0)"
        )
        self.output_of(sys.executable, "-c", program, name, script)

    def rows(self, query: str) -> list[Any]:
        with contextlib.closing(sqlite3.connect(self.folder / SAVED)) as database:
            return database.execute(query).fetchall()

    def ask(self, name: Word, query: str) -> str:
        return self.output_of(WARPSIGHT, "sql", name, query, "--format", "csv").split("\n", 1)[1]

    def contents(self) -> dict[str, bytes]:
        return {file.name: file.read_bytes() for file in self.folder.iterdir()}

    def assert_refused(self, cause: str, *arguments: Word) -> None:
        before = self.contents()
        done = self.execute(WARPSIGHT, *arguments)
        self.assertEqual(done.returncode, 2, arguments)
        self.assertIn(cause, done.stderr)
        self.assertTrue(self.contents() == before, arguments)

    def assert_sound(self, source: Word) -> None:
        self.assertEqual(self.rows("pragma integrity_check"), [("ok",)])
        query = "select count(*), sum(duration_ns) from events"
        self.assertEqual(self.ask(SAVED, query), self.ask(source, query))


class OtherKinds(OldFileTest):
    def test_an_output_replaces_its_own_kind_and_no_other(self) -> None:
        writers: dict[str, list[Word]] = {
            SAVED: ["import", SMALL, "-o"],
            "export.json": ["export", SMALL, "-o"],
            "export.json.gz": ["export", SMALL, "-o"],
            **{name: ["diff", SMALL, SMALL, "--report"] for name in REPORTS},
        }
        for _ in range(2):
            for name, command in writers.items():
                self.output_of(WARPSIGHT, *command, name)
        self.edit(NVPROF, "nvprof.sqlite")
        kinds = self.contents() | {
            "script": b"print(1)\n",
            "config": b'{"lr": 0.1}\n',
            "readme": b"### Results\n\nBefore: slow. After: quick.\n\nMore to come.\n",
            "data": b"name,value\na,1\n",
            "page": b"<!doctype html>\n<p>mine",
            "trace": SMALL.read_bytes(),
            "packed trace": BEFORE.read_bytes(),
            "photo": (FIXTURES.parents[1] / "resources" / "warpsight.png").read_bytes(),
        }
        for name, command in writers.items():
            for kind, content in kinds.items():
                if kind.removesuffix(".gz") != name.removesuffix(".gz"):
                    (self.folder / name).write_bytes(content)
                    self.assert_refused(f"{name}: ", *command, name)

    def test_a_link_is_judged_and_written_by_what_it_points_to(self) -> None:
        (self.folder / "train.py").write_text("print(1)\n")
        (self.folder / SAVED).symlink_to("train.py")
        for command in ("import", "export"):
            self.assert_refused("it exists and is not", command, SMALL, "-o", SAVED)
        (self.folder / "train.py").unlink()
        self.save()
        self.assertTrue((self.folder / SAVED).is_symlink())
        self.assert_sound(SMALL)

    def test_a_newer_version_is_not_replaced(self) -> None:
        self.save()
        self.edit_and_die(IN_LOG + "pragma user_version = 99")
        self.assert_refused("a newer Warpsight", "import", SMALL, "-o", SAVED)

    def test_a_recording_is_refused_before_its_program_runs(self) -> None:
        (self.folder / SAVED).write_text("notes\n")
        cause = "not a .warpsight file"
        self.assert_refused(cause, "record", "-o", SAVED, "--", "touch", "ran")
        self.assert_refused(cause, "ab", "-o", SAVED, "--before", "touch a", "--after", "touch b")

    def test_a_file_is_not_taken_for_a_journal_by_its_name(self) -> None:
        (self.folder / "lab-journal").write_text("Monday\n")
        self.assert_refused("lab-journal", "import", SMALL, "-o", "lab")


class Digests(ProgramTest):
    def test_version_1_opens(self) -> None:
        report = self.output_of(WARPSIGHT, "analyze", FIXTURES / "version-1-digest.json")
        self.assertIn("rank 2 costs most: the others wait a mean of 360.5 ms", report)
        self.assertIn("Bound by data loading, which takes 76.4 % of a steady step", report)


class SideFiles(OldFileTest):
    def test_reading_gives_what_is_committed_and_changes_nothing(self) -> None:
        for table, column in (("symbol", "name"), ("StringTable", "value")):
            change = f"update {table} set {column} = "
            for script in (IN_LOG, ""):
                name = f"{table}{len(script)}"
                if table == "symbol":
                    self.output_of(WARPSIGHT, "import", SMALL, "-o", name)
                else:
                    self.edit(NVPROF, name)
                script_end = UNFINISHED.format(change + "'undone'")
                self.edit_and_die(f"{script}{change}'kept'; {script_end}", name)
                link = self.scratch / name
                link.symlink_to(self.folder / name)
                before = self.contents()
                self.folder.chmod(0o555)
                try:
                    for path in (name, link):
                        self.assertEqual(
                            self.ask(path, "select distinct name from events"), "kept\n"
                        )
                finally:
                    self.folder.chmod(0o755)
                self.assertTrue(self.contents() == before)
        self.assertEqual(os.listdir(self.temporary), [])

    def test_a_save_leaves_none_behind(self) -> None:
        for script in (IN_LOG + "delete from event", UNFINISHED.format("delete from event")):
            for is_removed in (False, True):
                self.save(AFTER)
                self.edit_and_die(script)
                if is_removed:
                    (self.folder / SAVED).unlink()
                self.save()
                self.assertEqual(os.listdir(self.folder), [SAVED])
                self.assert_sound(SMALL)

    def test_that_of_an_earlier_file_is_not_applied(self) -> None:
        for script in (IN_LOG + "delete from event", UNFINISHED.format("delete from event")):
            self.save(AFTER)
            self.edit_and_die(script)
            shutil.copy(FIXTURES / "version-1.warpsight", self.folder / SAVED)
            self.assert_refused("move it to another folder", "info", SAVED)
            self.save()
            self.assert_sound(SMALL)

    def test_a_log_in_an_archive_is_not_passed_over(self) -> None:
        self.save()
        self.edit_and_die(IN_LOG + "update symbol set name = 'kept'")
        self.output_of("tar", "cf", "all.tar", SAVED, SAVED + "-wal")
        self.assert_refused("unpack", "info", "all.tar")

    def test_a_file_that_another_program_writes_is_read_but_not_replaced(self) -> None:
        for mode in ("wal", "delete"):
            self.save()
            with contextlib.closing(sqlite3.connect(self.folder / SAVED)) as other:
                other.executescript(f"pragma journal_mode = {mode}; update run set label = 'kept'")
                if mode == "delete":
                    other.execute("update run set label = 'not yet'")
                self.assertEqual(self.ask(SAVED, "select label from runs"), "kept\n")
                done = self.execute(WARPSIGHT, "import", AFTER, "-o", SAVED)
                self.assertEqual(done.returncode, 2)
                self.assertIn("another program has it open", done.stderr)
            self.assert_sound(SMALL)

    def test_an_idle_connection_cannot_spoil_the_new_file(self) -> None:
        self.save()
        self.edit(IN_LOG)
        with contextlib.closing(sqlite3.connect(self.folder / SAVED)) as other:
            self.save(AFTER)
            self.assertRaises(sqlite3.OperationalError, other.executescript, "delete from event")
        self.assert_sound(AFTER)

    def test_a_journal_cannot_have_another_file_deleted(self) -> None:
        self.save()
        self.edit_and_die(UNFINISHED.format("delete from event"))
        victim = self.scratch / "victim"
        victim.write_text("mine\n")
        name = bytes(victim)
        with (self.folder / f"{SAVED}-journal").open("r+b") as journal:
            magic = journal.read(8)
            journal.seek(0, os.SEEK_END)
            journal.write(bytes(4) + name + struct.pack(">II", len(name), sum(name)) + magic)
        query = "select count(*) from events"
        self.assertEqual(self.ask(SAVED, query), self.ask(SMALL, query))
        self.save()
        self.assertTrue(victim.exists())

    def test_a_kill_at_any_moment_loses_nothing(self) -> None:
        mine = "create table mine as select 7;"
        calls = "fsync,fdatasync,ftruncate,?unlink,unlinkat,?rename,?renameat,renameat2"
        save: list[Word] = [WARPSIGHT, "import", SMALL, "-o", SAVED]
        for script in (IN_LOG + mine, mine + UNFINISHED.format("drop table mine")):
            shutil.copy(FIXTURES / "version-1.warpsight", self.folder / SAVED)
            self.edit_and_die(script)
            old = self.contents()
            _, log = self.traced(["-e", f"trace={calls}"], *save)
            runs = set()
            for call, count in Counter(re.findall(r"^\d+ +(\w+)\(", log, re.MULTILINE)).items():
                for nth in range(1, count + 1):
                    for file in self.folder.iterdir():
                        file.unlink()
                    for name, content in old.items():
                        (self.folder / name).write_bytes(content)
                    self.traced(["-e", f"inject={call}:signal=KILL:when={nth}"], *save)
                    self.assertEqual(self.rows("pragma integrity_check"), [("ok",)])
                    self.assertEqual(self.rows("select * from mine"), [(7,)])
                    runs.update(self.rows("select count(*) from runs"))
            self.assertEqual(runs, {(3,), (1,)})


class Additions(OldFileTest):
    def test_tables_views_indexes_and_triggers_are_kept(self) -> None:
        self.save()
        self.edit("""
            create table "my ""notes" (id integer primary key autoincrement, note unique, raw);
            insert into "my ""notes" values (5, 'a;b', x'00ff'), (9, 1.5, null);
            delete from "my ""notes" where id = 9;
            create table gaps (a check (a > 0) default 'x;');
            insert into gaps (rowid, a) values (40, 1);
            create table keyed (k primary key, v) without rowid; insert into keyed values (1, 2);
            create virtual table words using fts5(word); insert into words values ('slow gemm');
            create view long as select * from events where duration_ns > 5;
            create index by_length on event (duration_ns);
            create trigger trap after insert on gaps begin delete from event; end;""")
        queries = [
            "select type, name, sql from sqlite_master order by name",
            'select * from "my ""notes"',
            "select * from sqlite_sequence",
            "select rowid, * from gaps",
            "select * from keyed",
            "select * from words('gemm')",
        ]
        before = [self.rows(query) for query in queries]
        for source in (AFTER, SMALL):
            self.save(source)
            self.assertEqual([self.rows(query) for query in queries], before)
            self.assert_sound(source)

    def test_a_changed_view_of_ours_is_kept_under_another_name(self) -> None:
        self.save()
        self.edit("drop view ops; create view ops(a) as select 7")
        self.save()
        self.assertEqual(self.rows("select a from ops_kept"), [(7,)])
        self.assertIn(("aten::mm",), self.rows("select name from ops"))

    def test_values_of_added_columns_stay_with_their_rows(self) -> None:
        self.save()
        self.edit("""
            alter table event add column "a, b" text /* , */ collate nocase default 'no, (ne';
            alter table run add column owner; update run set owner = 'me';
            update event set "a, b" = 'look' where id = 2;
            insert into mark values (0, 1, 1, 'here'); alter table mark add column seen;
            update mark set seen = 1;""")
        shutil.copy(self.folder / SAVED, self.folder / "copy")
        self.save("copy")
        noted = """select id, "a, b" from {} where "a, b" != 'NO, (NE'"""
        self.assertEqual(self.rows(noted.format("event")), [(2, "look")])
        self.assertEqual(self.rows("select owner, seen from run, mark"), [("me", 1)])
        self.save(AFTER)
        self.assertEqual(self.rows(noted.format("event")), [])
        self.assertEqual(self.rows(noted.format("event_kept")), [(2, "look")])
        self.assertEqual(self.rows("select owner, seen from run_kept, mark_kept"), [("me", 1)])
        self.assert_sound(AFTER)

    def test_what_cannot_be_kept_is_not_replaced(self) -> None:
        for script in (
            "create table t (a, b as (a + 1) stored)",
            "create index i on symbol (lower(name))",
            "create index i on symbol (name) where id > 2",
            "create unique index i on run (format)",
            "drop view ops; create table ops (a)",
        ):
            self.save()
            self.edit(script)
            self.assert_refused("cannot be kept", "import", BEFORE, AFTER, "-o", SAVED)
            (self.folder / SAVED).unlink()

    def test_a_long_value_in_an_added_column_is_no_damage(self) -> None:
        for page_size in (512, 4096):
            self.save()
            columns = "".join(f"alter table event add column c{i};" for i in range(60))
            self.edit(f"""
                pragma page_size = {page_size}; vacuum; {columns}
                update event set c59 = zeroblob(id * 700), c0 = 'x';
                alter table metric add column note; alter table device add column note;
                update device set note = zeroblob(100000);""")
            query = "select * from events"
            self.assertEqual(self.ask(SAVED, query), self.ask(SMALL, query))
            (self.folder / SAVED).unlink()


class Versions(OldFileTest):
    """Users have files like these fixtures. Never write one again; add one for each new version."""

    def copy(self, fixture: Path) -> None:
        shutil.copy(fixture, self.folder / SAVED)

    def test_version_1_keeps_its_marks_and_gains_call_sites(self) -> None:
        marks = "select note, offset_ns, duration_ns from marks"
        stack = (
            "select f.function, f.file, f.line from event_call_sites join frames f "
            "using (call_site_id) where event_id = (select max(id) from ops "
            "where name = 'aten::sum') order by f.depth"
        )
        self.assertEqual(
            self.ask(VERSION_1, marks), "a moment,5000,0\nfirst forward,1021374,10372570\n"
        )
        self.assertEqual(self.ask(VERSION_1, stack), "step,train.py,10\n<module>,train.py,14\n")
        self.assertEqual(self.ask(VERSION_1, "select count(*) from event_call_sites"), "44\n")
        table = self.output_of(WARPSIGHT, "table", VERSION_1, "--by", "stack", "--format", "csv")
        self.assertIn('"train.py(10): step\ntrain.py(14): <module>"', table)
        text = self.output_of(WARPSIGHT, "table", VERSION_1, "--by", "stack")
        self.assertIn("train.py(10): step < train.py(14): <module>", text)

    def test_every_command_reads_every_version(self) -> None:
        for fixture, samples in ((VERSION_1, 0), (VERSION_2, 3)):
            info = json.loads(self.output_of(WARPSIGHT, "info", fixture, "--format", "json"))
            self.assertEqual(info["runs"][0]["samples"], samples)
            for command in (["table"], ["table", "--to", "50us"], ["analyze"], ["diff", fixture]):
                self.assertNotEqual(self.output_of(WARPSIGHT, *command, fixture), "")
            self.output_of(WARPSIGHT, "export", fixture, "-o", "export.json")
            for view in ("marks", "event_call_sites", "samples", "allocations", "dependencies"):
                count = f"select count(*) from {view}"
                self.assertEqual(self.ask("export.json", count), self.ask(fixture, count))

    def test_saving_over_version_1_changes_no_view_and_keeps_additions(self) -> None:
        self.copy(VERSION_1)
        views = [name for (name,) in self.rows("select name from sqlite_master where type='view'")]
        before = [self.rows(f"select * from {view}") for view in views]
        self.edit("""
            create table samples (loss); insert into samples values (0.5);
            create index by_loss on samples (loss); create view losses as select * from samples;
            alter table arg_set add column seen; update arg_set set seen = 1 where id = 2;""")
        for _ in range(2):
            self.save(VERSION_1)
            self.assertEqual(self.rows("pragma user_version"), [(2,)])
            self.assertEqual([self.rows(f"select * from {view}") for view in views], before)
            self.assertEqual(self.rows("select * from losses"), [(0.5,)])
            self.assertEqual(self.rows("select id from arg_set where seen"), [(2,)])
            self.assertEqual(self.rows("select * from sqlite_master where name like '%kept'"), [])
            self.assert_sound(VERSION_1)

    def test_a_users_table_in_version_1_is_not_taken_for_a_later_one(self) -> None:
        self.copy(VERSION_1)
        self.edit("create table call_site (note); insert into call_site values ('mine')")
        count = "select count(*) from call_sites"
        self.assertEqual(self.ask(SAVED, count), self.ask(VERSION_1, count))
        self.assert_refused("Warpsight needs that name", "import", SMALL, "-o", SAVED)

    def test_a_users_table_is_not_taken_for_stored_results(self) -> None:
        self.copy(VERSION_2)
        self.edit(
            "create table stored_overview (run_id, json); insert into stored_overview values (0, 1)"
        )
        self.assertIn("aten::mm", self.output_of(WARPSIGHT, "table", SAVED))
        self.assert_refused("Warpsight needs that name", "import", SMALL, "-o", SAVED)

    def test_version_2_opens_whole(self) -> None:
        expected = {
            "select note from marks": ["second step"],
            "select name, function, file, line from event_call_sites e join events on events.id "
            "= event_id join call_sites c on c.id = e.call_site_id where kind = 'op'": [
                "aten::mm,forward,torch/nn/linear.py,5",
                "aten::add,main,100%.py,13",
            ],
            "select tid, offset_ns, weight_ns, is_waiting, function from samples "
            "left join call_sites on id = call_site_id": [
                "9,5000,10000,0,<module>",
                "9,150000,10000,1,<built-in function sleep>",
                "11,160000,20000,0,",
            ],
            "select device, bytes, allocated_offset_ns, freed_offset_ns, name from allocations "
            "left join ops on id = op_id": [
                ",8,,60000,",
                "0,512,22000,120000,aten::mm",
                "0,64,115000,,aten::add",
            ],
            "select a.name, b.name, d.kind, is_inferred from dependencies d "
            "join events a on a.id = from_id join events b on b.id = to_id": [
                "gemm,cudaDeviceSynchronize,sync,0",
                "load,aten::add,thread,1",
            ],
        }
        for query, rows in expected.items():
            self.assertCountEqual(self.ask(VERSION_2, query).splitlines(), rows)


class Formulas(ProgramTest):
    def test_no_blank_lets_a_formula_through(self) -> None:
        blanks = ["", " ", "  ", "\n", "\x01", "\x7f", "\x85", "\xa0", "\u2003\u200b", "\ufeff"]
        formulas = [blank + sign + "1+1" for blank in blanks for sign in "=+-@\uff1d"]
        harmless = [" a=1", "\xe9=1", " "]
        events = [
            {"ph": "X", "name": name, "ts": start, "dur": 1}
            for start, name in enumerate(formulas + harmless, 1)
        ]
        trace = Path(self.folder, "trace.json")
        trace.write_text(json.dumps(events))
        text = self.output_of(WARPSIGHT, "sql", trace, "select name from events", "--format", "csv")
        cells = [row[0] for row in csv.reader(io.StringIO(text))][1:]
        self.assertEqual(cells, ["'" + formula for formula in formulas] + harmless)


if __name__ == "__main__":
    unittest.main()
