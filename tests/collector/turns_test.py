"""How `ab` runs its sides: in turns if it can, and never leaving one stopped."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from rig import RIG, WARPSIGHT, Case, shared_memory_of, wait_until

LOOP = shlex.quote(str(RIG / "looping"))
BEFORE = f"{LOOP} b 30 10000"
AFTER = f"{LOOP} a 30 10000"


class AbCase(Case):
    def ab(self, before, after, *options, status=0):
        sides = ("--before", before, "--after", after)
        return self.report("ab", "-o", self.output, *sides, *options, status=status)

    def spells(self):
        """The letters of the log, with each repeat as one."""
        return re.sub(r"(.)\1+", r"\1", (self.folder / "log").read_text())

    def processes(self):
        """The states of the programs that run in our folder."""
        states = []
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if (folder / "cwd").resolve() == self.folder:
                    states.append((folder / "stat").read_text().rpartition(") ")[2][0])
            except OSError:
                continue
        return states

    def clear_up_after_kill(self):
        # A side that had not yet been stopped runs to its end.
        wait_until(lambda: not self.processes())
        for left in self.spools() + shared_memory_of(self.folder):
            shutil.rmtree(left, ignore_errors=True)


class Turns(AbCase):
    def test_the_sides_take_turns_until_there_is_a_verdict(self):
        report = self.ab(f"{LOOP} b 30 4000", f"{LOOP} a 30 16000")
        pairs = report["pairs"]
        self.assertEqual((report["verdict"], pairs["took_turns"]), ("slower", pairs["count"]))
        self.assertGreaterEqual(pairs["count"], 3)
        self.assertGreaterEqual(len(self.spells()), 3 * pairs["count"])
        self.assertEqual((self.folder / "log").read_text().count("a"), 30 * (pairs["count"] + 1))
        step = report["metrics"]["step_time"]
        self.assertEqual(sum(part["delta_ns"] for part in report["explanation"]), step["delta_ns"])
        self.assertEqual(report, self.report("diff", self.output))
        self.assertEqual(self.warnings(), [])
        self.assertEqual(list(self.folder.glob("*.warpsight")), [self.output])
        # Only the first steps are recorded.
        self.assertLess(self.counts("ranges")["work"], 2 * pairs["count"] * 12)

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "the sides need a core each")
    def test_later_pairs_time_a_sample_of_even_steps_and_still_run_them_all(self):
        report = self.ab(f"{LOOP} b 30 45000", f"{LOOP} a 30 67500", "--min-change", 20)
        timings = self.rows("select json from metadata where key = 'warpsight_timing' order by run")
        beside = [json.loads(text)["side_by_side"] for (text,) in timings]
        self.assertEqual(beside[0], 0)
        self.assertGreater(max(beside), 7)
        self.assertEqual(beside[::2], beside[1::2])
        self.assertIn("a sample of the steps", self.warpsight("diff", self.output).stdout)
        self.assertEqual(report["verdict"], "slower")
        log = (self.folder / "log").read_text()
        self.assertEqual(len(log), 60 * (report["pairs"]["count"] + 1))

    def test_a_range_of_any_name_that_repeats_gives_the_turns(self):
        report = self.ab(f"{BEFORE} solve", f"{AFTER} solve", "--runs", 1)
        self.assertEqual(report["pairs"]["took_turns"], 1)

    def test_the_processes_of_a_job_are_held_together(self):
        jobs = (f"{loop} & setsid {loop}; wait" for loop in (f"{LOOP} {c} 60 5000" for c in "ba"))
        self.assertEqual(self.ab(*jobs, "--runs", 1)["pairs"]["took_turns"], 1)
        log = (self.folder / "log").read_text()
        self.assertEqual(
            {len(spell[0]) % 2 for spell in re.finditer("a+|b+", log[300:])} - {0}, set()
        )

    def test_a_waiting_side_is_still_with_its_children_in_other_sessions(self):
        worker = "setsid sh -c 'while :; do printf w >>log; sleep 0.002; done' & "
        before = f"{worker}{LOOP} b 120 3000; kill $!"
        report = self.ab(before, f"{LOOP} a 120 3000", "--runs", 1)
        self.assertEqual(report["pairs"]["took_turns"], 1)
        log = (self.folder / "log").read_text()
        self.assertIn("bw", log)
        self.assertNotRegex(log, "aw+a")

    def test_after_any_kill_no_process_stays_stopped(self):
        for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGQUIT):
            sides = [
                f"setsid tail -s 0.1 --pid $$ -f /dev/null & {LOOP} {c} 60 5000; kill $!"
                for c in "ba"
            ]
            process = self.start(
                *("env", "--default-signal", "prlimit", "--core=0", WARPSIGHT, "ab"),
                *("-o", self.output, "--before", sides[0], "--after", sides[1], "--runs", 1000),
            )
            wait_until(lambda: self.processes().count("T") >= 3)
            process.send_signal(number)
            process.communicate()
            wait_until(lambda: "T" not in self.processes())
            self.clear_up_after_kill()

    def test_the_time_of_a_step_is_the_gpus_when_the_host_runs_ahead(self):
        report = self.ab(f"{LOOP} b 30 3000 gpu", f"{LOOP} a 30 12000 gpu", "--runs", 1)
        step = report["metrics"]["step_time"]
        self.assertEqual(report["pairs"]["took_turns"], 1)
        self.assertGreater(step["before_ns"], 2_990_000)
        self.assertGreater(step["after_ns"], 11_990_000)


class OneAfterAnother(AbCase):
    def reason(self, before, after, *options):
        report = self.ab(before, after, "--runs", 1, *options)
        self.assertEqual(report["pairs"]["took_turns"], 0)
        self.assertEqual(self.value("select count(*) from runs"), 2)
        return report["pairs"]["why_no_turns"], report["pairs"]["is_timed"]

    def test_when_both_want_one_lock(self):
        why, is_timed = self.reason(f"flock -n lock {BEFORE}", f"flock -n lock {AFTER}")
        self.assertIn("failed twice while the other was alive", why)
        self.assertTrue(is_timed)

    def test_when_one_waits_for_the_other(self):
        why, _ = self.reason(f"flock lock {BEFORE}", f"flock lock {AFTER}")
        self.assertIn("hung while the other was stopped", why)

    def test_when_both_would_not_fit_on_the_gpu(self):
        self.environment["FAKE_GPU_FREE"] = "40"
        self.assertEqual(
            self.reason(f"{BEFORE} gpu", f"{AFTER} gpu"),
            ("both would not fit in the GPU's memory", True),
        )

    def test_when_a_loop_is_paced_by_the_clock(self):
        report = self.ab(f"{LOOP} b 60 5000 paced", f"{LOOP} a 60 5000 paced", "--runs", 1)
        self.assertIn("pass while it is stopped", report["pairs"]["why_no_turns"])

    def test_when_the_user_says_so_or_the_steps_are_too_few(self):
        self.assertEqual(self.reason(BEFORE, AFTER, "--no-turns"), ("--no-turns was given", True))
        self.assertFalse(self.reason(BEFORE, AFTER, "--whole-runs")[1])
        self.assertEqual(self.counts("ranges")["work"], 60)
        why, is_timed = self.reason(f"{LOOP} b 4 1000", f"{LOOP} a 4 1000")
        # A second step that the machine holds up counts as warm-up too.
        self.assertRegex(why, "^turns take (9|10) steps or more, and they make 4$")
        self.assertFalse(is_timed)

    def test_with_no_warm_up_the_first_pair_shows_that_turns_can_be_taken(self):
        pairs = self.ab(BEFORE, AFTER, "--runs", 2, "--warm-up", 0)["pairs"]
        self.assertEqual((pairs["took_turns"], pairs["is_timed"]), (1, True))


class BadSides(AbCase):
    def test_a_side_that_ends_early_or_has_no_steps_gets_no_verdict(self):
        for steps, said in ((10, "After ends early"), (0, "After has no steps")):
            sides = (f"{LOOP} b 30 3000", f"{LOOP} a {steps} 3000")
            report = self.ab(*sides, "--fail-if-slower", 5, status=3)
            self.assertEqual((report["verdict"], report["pairs"]["count"]), ("inconclusive", 3))
            self.assertIn(said, str(report["warnings"]))

    def test_a_crash_in_a_later_pair_keeps_the_pairs_before_it(self):
        crash = f'echo >>runs; [ "$(wc -l <runs)" -lt 4 ] || {{ {LOOP} a 12 1000; kill -SEGV $$; }}'
        report = self.ab(BEFORE, f"ulimit -c 0; {crash}; {AFTER}", "--runs", 5, status=2)
        self.assertEqual(report["pairs"]["count"], 2)
        self.assertEqual(self.processes(), [])
        self.assertIn("After failed", str(report["warnings"]))
        self.assertIn(
            "A run failed, so no verdict is given.", self.warpsight("diff", self.output).stdout
        )
        self.assertIn("exited with status 139 in another run", str(report["warnings"]))
        self.assertNotIn("repeated_run", str(report["warnings"]))
        self.warpsight("diff", self.output, "--fail-if-slower", 500, status=3)

    def test_a_crash_or_an_early_end_that_comes_once_is_not_blamed_on_the_turns(self):
        ends = {"kill -SEGV $$": "exited with status 139", "exit": "ended after 12 of its 30 steps"}
        for (end, said), run in zip(ends.items(), (2, 3), strict=True):
            (self.folder / "runs").write_text("")
            once = f'echo >>runs; [ "$(wc -l <runs)" != {run} ] || {{ {LOOP} a 12 1000; {end}; }}'
            self.output = self.folder / f"{run}.warpsight"
            after = f"ulimit -c 0; {once}; {LOOP} a 30 3000"
            report = self.ab(BEFORE, after, "--runs", 4, status=2)
            self.assertEqual(report["pairs"]["count"], 1)
            self.assertIn(said, str(report["warnings"]))

    def test_one_run_that_ends_early_stops_the_verdict(self):
        once = 'echo >>runs; [ "$(wc -l <runs)" = 3 ] && n=15 || n=30'
        report = self.ab(BEFORE, f"{once}; {LOOP} a $n 3000", "--runs", 3, "--no-turns")
        self.assertEqual(report["verdict"], "inconclusive")
        self.assertIn("15 steps or so in 1 of 3 runs", str(report["warnings"]))

    def test_a_later_hang_that_the_time_limit_ends_passes_no_gate(self):
        hang = f'echo >>runs; [ "$(wc -l <runs)" -lt 3 ] || sleep 600; {LOOP} a 12 100'
        options = ("--no-turns", "--time-limit", "8s", "--fail-if-slower", 500)
        report = self.ab(f"{LOOP} b 12 100", hang, *options, status=2)
        self.assertIn("seemed to hang", str(report["warnings"]))

    def test_a_side_that_hangs_is_killed_at_the_time_limit(self):
        sides = ("--before", f"{LOOP} b 10 1", "--after", f"{LOOP} a 10 1; sleep 600")
        said = self.warpsight("ab", *sides, "--time-limit", "2s", status=2).stderr
        self.assertIn("it was still running at the time limit", said)
        wait_until(lambda: not self.processes())


class Appending(AbCase):
    def test_runs_are_added_to_a_file_of_the_same_commands(self):
        first = self.ab(BEFORE, AFTER, "--runs", 2)["metrics"]["step_time"]["before_runs_ns"]
        report = self.ab(BEFORE, AFTER, "--runs", 1, "--append")
        self.assertEqual((report["pairs"]["count"], report["pairs"]["is_timed"]), (3, True))
        self.assertEqual(report["metrics"]["step_time"]["before_runs_ns"][:2], first)
        self.assertNotIn("different_steps", str(report["warnings"]))
        saved = self.output.read_bytes()
        other = ("--before", BEFORE, "--after", BEFORE, "--append", "-o", self.output)
        self.assertIn("ran another command", self.warpsight("ab", *other, status=2).stderr)
        self.assertEqual(self.output.read_bytes(), saved)

    def test_pairs_outlive_a_kill_and_can_be_added_to(self):
        sides = ("--before", BEFORE, "--after", AFTER)
        process = self.start(WARPSIGHT, "ab", "-o", self.output, *sides, "--runs", 1000)
        wait_until(lambda: list(self.folder.glob("out.unfinished-*.warpsight")))
        process.kill()
        process.communicate()
        self.clear_up_after_kill()
        more = ("--append", "-o", self.output)
        self.assertIn(
            "in " + str(self.folder / "out.unfinished-"),
            self.warpsight("ab", *sides, *more, status=2).stderr,
        )
        (self.output,) = self.folder.glob("out.unfinished-*.warpsight")
        kept = self.report("diff", self.output)["pairs"]["count"]
        self.assertEqual(
            self.ab(BEFORE, AFTER, "--runs", 1, "--append")["pairs"]["count"], kept + 1
        )

    def test_the_formats_for_ci_give_the_same_figures(self):
        step = self.ab(BEFORE, f"{LOOP} a 30 20000", "--runs", 3)["metrics"]["step_time"]
        summary, bencher, github = (
            self.warpsight("diff", self.output, "--format", name, "--benchmark", 'my "loop"').stdout
            for name in ("summary", "bencher", "github-benchmark")
        )
        self.assertLess(len(summary), 2000)
        self.assertEqual(json.loads(summary)["after_ns"], step["after_ns"])
        measures = json.loads(bencher)['my "loop"'][0]["measures"]
        older = self.warpsight("diff", self.output, "--format", "bencher-v0").stdout
        self.assertEqual(json.loads(older), {"step_time": measures})
        self.assertEqual(measures["latency"]["value"], step["after_ns"])
        self.assertAlmostEqual(
            measures["ratio"]["lower_value"], 1 + json.loads(summary)["interval"][0]
        )
        self.assertEqual(
            [(entry["name"], entry["value"]) for entry in json.loads(github)],
            [
                ('my "loop"', step["after_ns"] / 1e6),
                ('my "loop" (after / before)', measures["ratio"]["value"]),
            ],
        )


class Git(AbCase):
    def git(self, *words, folder="project"):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return subprocess.check_output(
            ["git", *identity, "-c", "protocol.file.allow=always", *words],
            cwd=self.folder / folder,
            stderr=subprocess.DEVNULL,
            text=True,
        ).strip()

    def commit(self, folder, files):
        for name, text in files.items():
            (self.folder / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / folder / name).write_text(text)
        self.git("init", "-q", folder=folder)
        self.git("add", ".", folder=folder)
        self.git("commit", "-qm", "A change", folder=folder)

    def in_project(self, *words, status=0):
        line = ("env", "-C", "project/bench", WARPSIGHT, *words)
        return self.finish(self.start(*line), status)

    def snapshot(self):
        files = (path for path in (self.folder / "project").rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files}

    def setUp(self):
        super().setUp()
        self.commit("library", {"word": "first"})
        script = (
            "import os, package\n"
            "name = package.NAME + '_' + open('../library/word').read()\n"
            f"os.chdir({str(self.folder)!r})\n"
            f"os.execv({str(RIG / 'looping')!r}, ['looping', 'x', '1', '1', name])\n"
        )
        self.commit("project", {"bench/run.py": script, "src/package/__init__.py": "NAME = 'old'"})
        self.git("submodule", "add", "../library")
        self.commit("project", {".gitignore": "data\nbuilt\n"})
        (self.folder / "project/src/package/__init__.py").write_text("NAME = 'new'")
        (self.folder / "project/library/word").write_text("second")
        # As `pip install -e` would.
        self.environment["PYTHONPATH"] = str(self.folder / "project/src")
        self.environment["PYTHONDONTWRITEBYTECODE"] = "1"
        self.options = ("ab", "-o", self.output, "--runs", 1, "--warm-up", 0, "--git", "HEAD")

    def test_a_revision_runs_its_own_code_and_the_checkout_is_untouched(self):
        files = self.snapshot()
        self.in_project(*self.options, "--", "python3", "run.py")
        fact = "(select json from metadata where metadata.run = ranges.run and key = '{}')".format
        facts = ", ".join(fact(key) for key in ("warpsight_side", "git_commit", "git_dirty"))
        commit = json.dumps(self.git("rev-parse", "HEAD"))
        self.assertEqual(
            self.rows(f"select name, {facts} from ranges where name like '% 0' order by 1"),
            [("new_second 0", '"after"', commit, "1"), ("old_first 0", '"before"', commit, "0")],
        )
        self.assertEqual(self.snapshot(), files)
        self.assertEqual(list(self.folder.glob("warpsight-base-*")), [])

    def test_what_git_does_not_track_is_shared_or_built_on_request(self):
        (self.folder / "project/data").mkdir()
        command = ("--", "test -d ../data && test -f built && python3 run.py")
        said = self.in_project(*self.options, "--build", "touch built", *command, status=2).stderr
        self.assertIn("--share", said)
        self.in_project(*self.options, "--build", "touch built", "--share", "../data", *command)
        self.assertTrue((self.folder / "project/data").is_dir())

    def test_runs_are_not_added_after_another_edit(self):
        said = self.in_project(*self.options, "--", "python3", "run.py").stdout
        self.assertRegex(said, r"After: python3 run.py at \w{10} with edits")
        (self.folder / "project/src/package/__init__.py").write_text("NAME = 'newer'")
        more = (*self.options, "--append", "--", "python3", "run.py")
        self.assertIn("has been edited since", self.in_project(*more, status=2).stderr)

    def test_a_wrong_revision_or_a_path_into_the_working_tree_is_refused(self):
        said = self.in_project("ab", "--git=--help", "--", "true", status=2).stderr
        self.assertIn("it has no commit called '--help'", said)
        script = self.folder / "project/bench/run.py"
        said = self.in_project(*self.options, "--", "python3", script, status=2).stderr
        self.assertIn("give it as a relative path", said)

    def test_a_recording_stores_the_commit(self):
        self.in_project("record", "-o", self.output, "--", "python3", "run.py")
        self.assertEqual(
            self.rows("select json from metadata where key like 'git_%' order by key"),
            [(json.dumps(self.git("rev-parse", "HEAD")),), ("1",)],
        )


if __name__ == "__main__":
    unittest.main()
