"""No recording is lost to another rank, a failed start or a cleared folder, or leaks a secret."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import unittest
from collections.abc import Mapping
from pathlib import Path

from rig import RIG, ROOT, TARGET, WARPSIGHT, Case, Word, shared_memory_of, wait_until

# Each program waits for all the others, so their recorders surely run at once.
TOGETHER = (
    'touch "$1/$$"; until [ "$(ls "$1" | wc -l)" -ge "$2" ]; do sleep 0.01; done; "$0" range "$3"'
)


class Files(Case):
    def names(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir() if path.is_file())

    def ranges_in(self, source: Word) -> list[str]:
        rows = self.report("sql", source, "select name from ranges order by name")["rows"]
        return [row["name"] for row in rows]


class Jobs(Files):
    def launch(self, job: str, environments: list[dict[str, str]], *options: Word) -> None:
        """Task N records one range, named after the job and N."""
        barrier = self.folder / f".{job}"
        barrier.mkdir()
        recorders = [
            self.start(
                *("env", *(f"{name}={value}" for name, value in environment.items())),
                *(WARPSIGHT, "record", *options, "--", "sh", "-c", TOGETHER, TARGET),
                *(barrier, len(environments), f"{job}{task}"),
            )
            for task, environment in enumerate(environments)
        ]
        for recorder in recorders:
            self.finish(recorder)

    def slurm(self, job: str, size: int) -> list[dict[str, str]]:
        common = {"SLURM_JOB_ID": job, "SLURM_NTASKS": str(size)}
        return [common | {"SLURM_PROCID": str(rank)} for rank in range(size)]

    def record_as(self, rank: int, size: int, output: Word, *program: Word) -> None:
        words = ("env", f"RANK={rank}", f"WORLD_SIZE={size}", WARPSIGHT, "record", "-o", output)
        self.finish(self.start(*words, "--", *program))

    def test_four_recorders_under_mpirun_give_one_job_of_four_ranks(self) -> None:
        if not shutil.which("mpirun.openmpi"):
            self.skipTest("Open MPI is not installed; scripts/setup tests gets it")
        mpirun = ("mpirun.openmpi", "--allow-run-as-root", "--host", "localhost:4", "-n", 4)
        self.environment |= {"OMPI_MCA_plm_rsh_agent": "false", "OMPI_MCA_oob_tcp_if_include": "lo"}
        self.finish(self.start(*mpirun, WARPSIGHT, "record", "-o", self.output, TARGET, "nvtx"))
        for source in (self.output, self.folder):
            runs = self.report("info", source)["runs"]
            self.assertCountEqual(
                [(run["rank"], run["events"]) for run in runs], [(rank, 10) for rank in range(4)]
            )

    def test_a_smaller_job_is_not_mixed_with_what_a_larger_one_left(self) -> None:
        self.launch("a", self.slurm("7", 3), "-o", self.output)
        self.assertEqual(
            self.names(), ["out.rank1.warpsight", "out.rank2.warpsight", "out.warpsight"]
        )
        self.assertEqual(self.ranges_in(self.output), ["a0", "a1", "a2"])
        self.launch("b", self.slurm("8", 2), "-o", self.output)
        for source in (self.output, self.folder):
            self.assertEqual(self.ranges_in(source), ["b0", "b1"])
            said = self.warpsight("info", source).stderr
            self.assertIn("out.rank2.warpsight: it is of an earlier job", said)
        self.assertEqual(self.ranges_in("out.rank2.warpsight"), ["a2"])

    def test_recorders_with_no_rank_are_all_kept_and_a_later_one_stands_alone(self) -> None:
        self.launch("a", [{}] * 3, "-o", self.output)
        self.assertEqual(
            self.names(), ["out.part2.warpsight", "out.part3.warpsight", "out.warpsight"]
        )
        for source in (self.output, self.folder):
            self.assertEqual(self.ranges_in(source), ["a0", "a1", "a2"])
        self.record("--", TARGET, "range", "alone")
        self.assertEqual(self.ranges_in(self.output), ["alone"])

    def test_a_late_recorder_joins_those_that_run_and_spares_those_that_finished(self) -> None:
        script = 'echo ready; read line; "$0" range long'
        long = self.start(WARPSIGHT, "record", "-o", self.output, "--", "sh", "-c", script, TARGET)
        assert long.stdout
        long.stdout.readline()
        for name in ("early", "late"):
            self.record("--", TARGET, "range", name)
        self.finish(long, text="\n")
        self.assertEqual(self.ranges_in(self.output), ["early", "late", "long"])

    def test_default_names_do_not_collide(self) -> None:
        self.launch("a", [{}] * 4)
        self.launch("b", self.slurm("7", 3))
        self.assertEqual(self.ranges_in(self.folder), ["a0", "a1", "a2", "a3", "b0", "b1", "b2"])

    def test_two_jobs_at_once_keep_all_their_ranks(self) -> None:
        self.launch("a", self.slurm("7", 2) + self.slurm("8", 2), "-o", self.output)
        rows = self.report("sql", self.output, "select name from ranges order by 1")["rows"]
        self.assertIn([row["name"] for row in rows], (["a0", "a1"], ["a2", "a3"]))
        self.assertEqual(len(self.report("info", *self.names())["runs"]), 4)

    def test_ranks_that_never_meet_are_kept_even_if_the_name_has_one_of_their_numbers(self) -> None:
        for name, order in (("run1.warpsight", (1, 2, 0)), ("try1.warpsight", (0, 1, 2))):
            for rank in order:
                self.record_as(rank, 3, name, TARGET, "range", rank)
            self.assertEqual(self.ranges_in(name), ["0", "1", "2"])

    def test_a_name_that_has_the_rank_already_is_used_as_it_is(self) -> None:
        for rank in (0, 1, 1):
            self.record_as(rank, 2, f"out-{rank}.warpsight", TARGET, "range", rank)
        self.assertEqual(self.names(), ["out-0.warpsight", "out-1.warpsight"])

    def test_a_job_opens_without_its_first_rank_and_can_be_made_one_file(self) -> None:
        for rank in (1, 2):
            self.record_as(rank, 3, self.output, TARGET, "range", rank)
        self.warpsight("import", self.output, "-o", "whole.warpsight")
        self.assertEqual(self.ranges_in("whole.warpsight"), ["1", "2"])

    def test_a_job_that_its_launcher_ends_replaces_no_rank_of_a_good_one(self) -> None:
        for rank in (0, 1):
            self.record_as(rank, 2, self.output, TARGET, "range", rank)
        self.environment |= {"WORLD_SIZE": "2", "SLURM_JOB_ID": "8"}
        for rank, end, status in ((0, "exit 1", 1), (1, "kill $$", 128 + signal.SIGTERM)):
            self.environment["RANK"] = str(rank)
            self.record("--", "sh", "-c", f'"$0" threads 9; {end}', TARGET, status=status)
        # Any status but the program's own would make the launcher end the other ranks.
        self.record("--", "true")
        self.assertEqual(self.ranges_in(self.output), ["0", "1"])

    def test_import_replaces_no_file_of_the_job_that_it_reads(self) -> None:
        for rank in (0, 1):
            self.record_as(rank, 2, self.output, TARGET, "range", rank)
        for source in (self.output, self.folder):
            words = ("import", source, "--run", 0, "-o", "out.rank1.warpsight")
            self.assertIn("it is an input", self.warpsight(*words, status=2).stderr)
        self.assertEqual(self.ranges_in(self.output), ["0", "1"])

    def kill_recorder(self, *environment: str) -> None:
        script = '"$0" range killed; kill -9 $PPID'
        words = (WARPSIGHT, "record", "-o", self.output.name, "--", "sh", "-c", script, TARGET)
        self.start("env", *environment, *words).communicate()

    def test_a_killed_recorder_is_joined_by_no_later_one(self) -> None:
        self.kill_recorder()
        self.warpsight("recover", self.output, "--to", "100s", "-o", self.output)
        for name in ("first", "second"):
            self.record("--", TARGET, "range", name)
            self.assertEqual(self.ranges_in(self.output), [name])
        self.warpsight("recover", self.output, "-o", "killed.warpsight")

    def test_recover_names_the_spools_of_the_other_ranks(self) -> None:
        for rank in (0, 1):
            self.kill_recorder(f"RANK={rank}", "WORLD_SIZE=2")
        self.assertIn("out.rank1.warpsight.spool-", self.warpsight("recover", self.output).stderr)
        self.assertNotIn(".spool-", self.warpsight("recover", "out.rank1.warpsight").stderr)

    def test_a_name_is_claimed_only_while_the_spool_of_its_claim_exists(self) -> None:
        (self.folder / "elsewhere").mkdir()
        (self.folder / ".out.warpsight.claim").write_text(str(self.folder / "elsewhere"))
        self.record("--", TARGET, "range", "first")
        (self.folder / "elsewhere").rmdir()
        self.record("--", TARGET, "range", "second")
        self.assertEqual(self.names(), ["out.part2.warpsight", "out.warpsight"])


class FailedStarts(Files):
    def test_none_replaces_a_good_recording_and_what_it_captured_is_kept(self) -> None:
        self.record("--", TARGET, "nvtx")
        good = self.output.read_bytes()
        for script, status in (
            ("./mistyped.py", 127),
            ("true", 2),
            ('"$0" range first; exit 3', 3),
            ('"$0" range second; kill -SEGV $$', 128 + signal.SIGSEGV),
            ("kill -TERM $$", 128 + signal.SIGTERM),
        ):
            said = self.record("--", "sh", "-c", script, TARGET, status=status).stderr
            self.assertIn("out.warpsight is kept as it was", said)
            self.assertEqual(self.output.read_bytes(), good)
        self.assertEqual(self.ranges_in("out.failed.warpsight"), ["first"])
        self.assertEqual(self.ranges_in("out.failed.part2.warpsight"), ["second"])
        self.assertEqual(len(self.report("info", self.output)["runs"]), 1)

    def test_a_crash_is_replaced_only_by_one_that_got_as_far(self) -> None:
        for count in (2, 3, 1):
            self.record("--", "sh", "-c", f'"$0" threads {count}; exit 1', TARGET, status=1)
        self.assertEqual(self.counts("ranges"), {"numbered": 36})
        self.record("--", TARGET, "range", "mended")
        self.assertEqual(self.counts("ranges"), {"mended": 1})


class Folders(Files):
    def test_a_program_may_clear_its_output_folder(self) -> None:
        for clear in ("rm -r logs", "rm -r logs && mkdir logs", "find logs -type f -delete"):
            (self.folder / "logs").mkdir(exist_ok=True)
            self.output = self.folder / "logs/out.warpsight"
            script = f'"$0" threads 9; "$0" tick 3; {clear} && "$0" threads 20000'
            self.record("--", "sh", "-c", script, TARGET)
            self.assertEqual(self.counts("ranges"), {"numbered": 240_111, "all ticks": 1})
            self.assertEqual(self.warnings(), [])

    def test_a_program_may_remove_the_working_folder(self) -> None:
        script = 'mkdir logs && cd logs && "$0" record -o out -- sh -c "$2" "$1" "$PWD"'
        inner = 'cd /; rm -r "$1"; "$0" range kept'
        self.finish(self.start("sh", "-c", script, WARPSIGHT, TARGET, inner))
        self.assertEqual(self.ranges_in("logs/out"), ["kept"])

    def test_rings_outlive_the_locks_of_nfs_and_a_file_system_with_none(self) -> None:
        """The second half is written only after the recorder has surely looked at the locks."""
        environments: list[Mapping[str, str]] = [{}, {"FAKE_NO_LOCKS": "1"}]
        self.environment |= {"LD_PRELOAD": str(RIG / "libfake_nfs.so")}
        self.environment["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        for environment in environments:
            self.environment |= environment
            self.record("--", TARGET, "tick", 80)
            self.assertEqual(self.counts("ranges"), {"numbered": 80, "all ticks": 1})

    def test_a_child_under_another_user_is_named(self) -> None:
        if os.geteuid() != 0 or not shutil.which("setpriv"):
            self.skipTest("only root can start a program as another user")
        said = self.record("--", "setpriv", "--reuid", 65534, "true").stderr
        self.assertIn("' ran as another user (uid 65534), and so is not recorded", said)
        self.assertIn("another user", " ".join(self.warnings()))


class Secrets(Files):
    LINE = "HF_TOKEN=s3cr3t {} range x --api-key=s3cr3t --password 's3cr3t s3cr3t' --max-tokens 128"
    MASKED = "HF_TOKEN=*** {} range x --api-key=*** --password '***' --max-tokens 128"

    def expect_none(self, *folders: Path) -> None:
        for path in (path for folder in folders for path in folder.rglob("*")):
            self.assertNotIn("s3cr3t", path.name)
            if path.is_file():
                self.assertNotIn(b"s3cr3t", path.read_bytes(), path)

    def test_none_reaches_the_spool_the_shared_memory_or_the_file(self) -> None:
        script = self.LINE.format(TARGET) + "; echo ready; read line"
        recorder = self.start(WARPSIGHT, "record", "--", "sh", "-c", script, "--token=s3cr3t.py")
        assert recorder.stdout
        recorder.stdout.readline()
        wait_until(lambda: list(self.folder.glob("*/stream-0")))
        self.expect_none(self.folder, *shared_memory_of(self.folder))
        self.assertNotIn("s3cr3t", self.finish(recorder, text="\n").stderr)
        self.expect_none(self.folder)

    def test_none_reaches_a_report_or_a_message(self) -> None:
        line = self.LINE.format(TARGET)
        fails = "set -x; false --token s3cr3t"
        once = ("--runs", 1, "--warm-up", 0)
        commands: list[tuple[Word, ...]] = [
            ("ab", "-o", self.output, *once, "--before", line, "--after", line),
            ("ab", *once, "--before", fails, "--after", fails),
            ("overhead", "--runs", 1, "--", "sh", "-c", line),
            ("overhead", "--", "false", "--token", "s3cr3t"),
            ("record", "--", "HF_TOKEN=s3cr3t", "python"),
            ("ab", "--before", "a", "--after", "b", "--token=s3cr3t"),
        ]
        for words in commands:
            said = self.start(WARPSIGHT, *words, stderr=subprocess.STDOUT).communicate()[0]
            self.assertNotIn("s3cr3t", said)
        self.expect_none(self.folder)
        self.assertEqual(self.rows("select source from runs"), [(self.MASKED.format(TARGET),)] * 2)

    def test_none_is_handed_on_with_a_column_that_the_user_added(self) -> None:
        self.record("--", TARGET, "range", "old")
        with contextlib.closing(sqlite3.connect(self.output)) as file, file:
            for table in ("run", "run_metadata"):
                file.execute(f"alter table {table} add column note")
            file.execute("update run set source = ?, note = 'mine'", (self.LINE,))
            argv = json.dumps(["train", "--token", "s3cr3t"])
            file.execute("insert into run_metadata values (0, 'argv', ?, 'mine')", (argv,))
        self.record("--", TARGET, "range", "new")
        self.expect_none(self.folder)
        with contextlib.closing(sqlite3.connect(self.output)) as file:
            kept = file.execute("select source, note from run_kept").fetchall()
        self.assertEqual(kept, [(self.MASKED, "mine")])

    def test_those_of_older_files_and_other_tools_are_masked_when_read(self) -> None:
        line = self.LINE.format("train")
        old = self.folder / "old"
        old.mkdir()
        shutil.copy(ROOT / "tests/fixtures/gpu-saxpy.warpsight", old)
        with contextlib.closing(sqlite3.connect(old / "gpu-saxpy.warpsight")) as file, file:
            file.execute("update run set source = ?, label = ?", (line, line))
            file.execute("insert into run_metadata values (0, 'cmd', ?)", (json.dumps(line),))
        events = [
            {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": line}},
            {"ph": "X", "name": "work", "pid": 1, "tid": 1, "ts": 0, "dur": 1},
        ]
        notes = {"argv": ["train", "--token", "s3cr3t"], "env": {"WANDB_API_KEY": "s3cr3t"}}
        (old / "trace.json").write_text(json.dumps({"traceEvents": events, "otherData": notes}))
        (old / "nvprof.txt").write_text(
            f"==1== Profiling application: {line}\n==1== Profiling result:\n"
            "            Type  Time(%)      Time     Calls       Avg       Min       Max  Name\n"
            " GPU activities:  100.00%  1.0000us         1  1.0000us  1.0000us  1.0000us  add\n"
        )
        new = self.folder / "new"
        new.mkdir()
        self.warpsight("import", old, "-o", new / "all.warpsight")
        for name in ("gpu-saxpy.warpsight", "trace.json"):
            self.warpsight("export", old / name, "-o", new / f"{name}.json")
        self.expect_none(new)
        query = "select json from metadata union all select source || label from runs"
        self.assertEqual(json.dumps(self.report("sql", old, query)).count("HF_TOKEN=***"), 4)
        for report in ("info", "analyze", "table"):
            self.assertNotIn("s3cr3t", json.dumps(self.report(report, old)))


if __name__ == "__main__":
    unittest.main()
