"""The module gives the command line's answers. These need no PyTorch."""

import concurrent.futures
import html
import os
import pickle
import shutil
import signal
import threading
import unittest
import warnings
from pathlib import Path

import pandas
import warpsight
from installed import AFTER, BEFORE, COMMANDS, ENDLESS, GPU, SAMPLES, Case, write_trace
from warpsight._engine import run_json


def rows_of(frame: pandas.DataFrame) -> list[dict]:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


class Answers(Case):
    def test_tables_hold_the_json_of_the_command_line(self) -> None:
        run = warpsight.open(GPU)
        for frame, words, key in (
            (run.table(), ["table"], "rows"),
            (
                run.table(by="shape", kind=["op"], limit=7),
                ["table", "--by", "shape", "--kind", "op", "--limit", "7"],
                "rows",
            ),
            (
                run.table(start=1_000_000, end="90ms"),
                ["table", "--from", "1ms", "--to", "90ms"],
                "rows",
            ),
            (run.layers(by="line"), ["layers"], "lines"),
            (run.roofline(), ["roofline"], "rows"),
            (run.analyze().to_pandas("steps"), ["analyze"], "steps"),
        ):
            with self.subTest(words):
                expected = self.command_json(*words, GPU)["runs"][0][key]
                self.assertTrue(expected)
                self.assertEqual(rows_of(frame), expected)

    def test_a_saved_file_is_read_once_and_has_the_views_of_analyses(self) -> None:
        write_trace(self.folder / "large.json", "a", "b", repeats=60_000)
        self.execute(COMMANDS / "warpsight", "import", "large.json", "-o", "large.warpsight")
        run = warpsight.open("large.warpsight")
        os.remove("large.warpsight")
        self.assertEqual(list(run.table().calls), [60_000, 60_000])
        self.assertEqual(list(run.sql("select calls from op_table").calls), [60_000, 60_000])

    def test_arguments_of_the_wrong_kind_are_errors(self) -> None:
        run = warpsight.open(GPU)
        self.assertRaisesRegex(warpsight.Error, "whole nanoseconds", run.table, start=0.05)
        self.assertRaisesRegex(warpsight.Error, "takes a dict", run.what_if, speed_up="gemm=2")
        self.assertRaisesRegex(warpsight.Error, "no profiles", warpsight.diff, [run], [run])

    def test_reports_are_those_of_the_command_line(self) -> None:
        run = warpsight.open(GPU)
        for report, words in (
            (run.info(), ["info"]),
            (run.analyze(), ["analyze"]),
            (run.path(), ["path"]),
            (run.memory(), ["memory"]),
            (run.report("kernel", limit=2), ["kernel", "--limit", 2]),
            (
                run.what_if(speed_up={"gemm": 2}, graphs=True),
                ["what-if", "--speed-up", "gemm=2", "--graphs"],
            ),
        ):
            with self.subTest(words):
                self.assertEqual(report.json, self.command_json(*words, GPU))
                printed = self.execute(COMMANDS / "warpsight", *words, GPU).stdout
                self.assertEqual(str(report), printed.rstrip("\n"))
                self.assertIn("<p", report._repr_html_())

    def test_diff_takes_files_open_profiles_and_repeats(self) -> None:
        comparison = warpsight.diff(BEFORE, AFTER)
        self.assertEqual(comparison.verdict, "faster")
        self.assertEqual(comparison.json, self.command_json("diff", BEFORE, AFTER))
        self.assertEqual(warpsight.diff(warpsight.open(AFTER), BEFORE).verdict, "slower")
        self.assertEqual(warpsight.diff([BEFORE, AFTER]).verdict, "faster")
        self.assertEqual(
            warpsight.diff([BEFORE, GPU], AFTER).json,
            self.command_json("diff", "--before", BEFORE, GPU, "--after", AFTER),
        )

    def test_a_profile_is_read_once(self) -> None:
        sides = []
        for sample in (BEFORE, AFTER):
            sides.append(warpsight.open(shutil.copy(sample, "trace.json.gz")))
        os.remove("trace.json.gz")
        self.assertEqual(warpsight.diff(*sides).verdict, "faster")
        self.assertGreater(len(sides[0].sql("select * from kernels")), 0)

    def test_a_part_stays_the_part(self) -> None:
        run = warpsight.open(GPU, step=4)
        expected = self.command_json("table", GPU, "--step", 4)["runs"][0]["rows"]
        self.assertEqual(rows_of(run.table()), expected)
        with self.assertRaisesRegex(warpsight.Error, "only a part"):
            run.table(step=5)

    def test_rows_of_a_job_say_their_run(self) -> None:
        job = warpsight.open(sorted((SAMPLES / "recorded-job").iterdir()))
        self.assertEqual(set(job.table()["run"]), {0, 1, 2})
        self.assertEqual(list(job.analyze().to_pandas("job.ranks")["rank"]), [0, 1, 2])
        with self.assertRaisesRegex(warpsight.Error, "choose one with run="):
            job.analyze().bound  # noqa: B018

    def test_sql_gives_every_row_and_whole_integers(self) -> None:
        run = warpsight.open(GPU)
        count = run.sql("select count(*) n from events")["n"][0]
        self.assertGreater(count, 1000)
        self.assertEqual(len(run.sql("-- all\nselect id from events")), count)
        gaps = run.sql("select 1700000000000000001 t union all select null")["t"]
        self.assertEqual(gaps[0], 1700000000000000001)
        self.assertEqual(list(run.sql("select id, name from events where 0")), ["id", "name"])

    def test_every_list_goes_to_parquet(self) -> None:
        import pyarrow.parquet

        run = warpsight.open(GPU)
        for report in (
            run.report("table", by="shape"),
            run.report("roofline"),
            run.analyze(),
            run.info(),
            warpsight.diff(BEFORE, AFTER),
        ):
            report.to_parquet("rows.parquet")
            self.assertEqual(pyarrow.parquet.read_table("rows.parquet"), report.to_arrow())
            self.assertEqual(report.to_arrow().column_names, list(report.to_pandas()))
        run.table(by="shape").to_parquet("frame.parquet")
        self.assertEqual(len(pandas.read_parquet("frame.parquet")), len(run.table(by="shape")))
        with self.assertRaisesRegex(warpsight.Error, "no Parquet file"):
            run.info().to_parquet(shutil.copy(AFTER, "trace.json.gz"))

    def test_threads_share_a_profile(self) -> None:
        run = warpsight.open(GPU)
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(lambda _: run.analyze().json, range(8)))
        self.assertEqual(answers, [run.analyze().json] * 8)


class BadInput(Case):
    def test_errors_are_exceptions(self) -> None:
        run = warpsight.open(GPU)
        Path("notes.txt").write_text("no profile")
        for message, call in {
            "^missing.json: ": lambda: warpsight.open("missing.json"),
            "^notes.txt: ": lambda: warpsight.diff("notes.txt", GPU),
            "no input": lambda: warpsight.open([]),
            "NUL": lambda: warpsight.open("a\0b"),
            "--by: colour": lambda: run.table(by="colour"),
            "only queries that read": lambda: run.sql("attach 'new.db' as other"),
            "needs a change": run.what_if,
            "no list 'nothing'": lambda: run.analyze().to_pandas("nothing"),
            "only on the command line": lambda: run_json("record", "--", "true"),
        }.items():
            with self.subTest(message), self.assertRaisesRegex(warpsight.Error, message):
                call()
        self.assertEqual(os.listdir(), ["notes.txt"])
        with self.assertRaisesRegex(TypeError, "send its path"):
            pickle.dumps(run)

    def test_names_are_never_options(self) -> None:
        for name in ("--help", "-", "[a,b]", "table", os.fsdecode(b"\xff.json")):
            with self.subTest(name):
                write_trace(Path(name), "--version", "[x]")
                self.assertEqual(
                    list(warpsight.open(name).table(filter="--v")["name"]), ["--version"]
                )
                self.assertEqual(len(warpsight.diff([name, name], name).json["after_runs"]), 1)

    def test_text_stays_text_in_jupyter(self) -> None:
        name = "</style><img src=x onerror=alert(1)>"
        write_trace(Path("trace.json"), name, repeats=3)
        run = warpsight.open("trace.json")
        for shown in (run.analyze(), run.report("table"), warpsight.diff(run, run), run.table()):
            self.assertNotIn("<img", shown._repr_html_())
        page = run.report("table")._repr_html_()
        self.assertIn(name, html.unescape(page))
        self.assertNotRegex(page, r"[{}>](body|table|th,td|:root)\{")

    def test_damage_is_warned_of_once(self) -> None:
        write_trace(Path("cut.json"), "op", repeats=10)
        os.truncate("cut.json", 500)
        with warnings.catch_warnings(record=True) as seen:
            warnings.simplefilter("always", warpsight.ProfileWarning)
            warpsight.open("cut.json").table()
        ours = [each for each in seen if each.category is warpsight.ProfileWarning]
        self.assertEqual([each.filename for each in ours], [__file__])
        self.assertIn("cut.json", str(ours[0].message))

    def test_ctrl_c_interrupts_a_call_that_leaves_other_threads_running(self) -> None:
        run = warpsight.open(BEFORE)
        self.addCleanup(
            signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler)
        )
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        with self.assertRaises(KeyboardInterrupt):
            run.sql(ENDLESS)
        # Queries take turns, so this one shows that the other has ended.
        self.assertEqual(run.sql("select 6 * 7 n")["n"][0], 42)


class Process(Case):
    def test_the_engine_and_other_cpp_libraries_load_in_either_order(self) -> None:
        ours = f"import warpsight; run = warpsight.open({str(GPU)!r}); run.analyze();"
        theirs = "import ctypes; ctypes.CDLL('libstdc++.so.6', ctypes.RTLD_GLOBAL);"
        theirs += "import sqlite3, pyarrow.compute;"
        use = "print(pyarrow.array([1.5]), run.sql('select count(*) from kernels'), run.path())"
        self.assertEqual(self.python(ours + theirs + use), self.python(theirs + ours + use))

    def test_the_command_leaves_a_program_its_signals_and_environment(self) -> None:
        self.environment = {"PATH": os.environ["PATH"], "TMPDIR": str(self.folder)}
        # The last seven digits, since the signals above those are glibc's own.
        ignored = "grep SigIgn /proc/self/status | tail -c 8"
        program = ("/bin/sh", "-c", f"{ignored}; echo $LC_CTYPE; exit 7")
        recorded = self.execute(COMMANDS / "warpsight", "record", "--", *program, status=7)
        self.assertEqual(recorded.stdout, self.execute(*program, status=7).stdout)

    def test_a_block_with_no_pytorch_has_samples(self) -> None:
        took = self.python(
            "import time, warpsight\n"
            "def spin():\n"
            "    time.sleep(0.3)\n"
            "with warpsight.record('run.warpsight') as recording:\n"
            "    spin(); ended = time.monotonic_ns()\n"
            "print(ended - recording._began)"
        )
        run = warpsight.open("run.warpsight")
        self.assertTrue(run.report("tree").to_pandas()["short_name"].str.contains("spin").any())
        # The waits for the recorder, before and after, are no part of it.
        self.assertLess(run.report("tree").total_ns, int(took) + 5_000_000)


if __name__ == "__main__":
    unittest.main()
