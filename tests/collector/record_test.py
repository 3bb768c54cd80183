"""`warpsight record` on a real NVTX program, and how it treats any program."""

import json
import os
import pty
import shutil
import signal
import time
import unittest

from rig import BUILD, PARTS, TARGET, WARPSIGHT, Case, shared_memory_of, wait_until


class Nvtx(Case):
    def test_a_program_is_captured_whole(self) -> None:
        before = time.time_ns()
        said = self.record("--", TARGET, "nvtx").stderr
        after = time.time_ns()
        self.assertCountEqual(
            self.rows(
                "select e.name, p.name as parent, e.is_instant, t.role from events e "
                "join tracks t on t.id = e.track_id left join events p on p.id = e.parent_id"
            ),
            [
                ("outer", None, 0, "host"),
                ("wide é世😀", "outer", 0, "host"),
                ("mark", None, 1, "instants"),
                *((f"reused {i}", "outer", 0, "host") for i in range(3)),
                ("registered", "outer", 0, "host"),
                ("across threads", None, 0, "async"),
                ("on a worker", None, 0, "host"),
                ('<b>"%d\x1b[2J\ufffd', "outer", 0, "host"),
            ],
        )
        self.assertEqual(
            json.loads(self.value("select args from events where name = 'registered'")),
            {"domain": "library", "category": "io", "color": "#12ab34", "payload": 2.5},
        )
        self.assertEqual(
            self.value("select count(distinct tid) from tracks where thread like '%(main loop)'"), 1
        )
        ((start, end),) = self.rows("select min(start_ns), max(end_ns) from events")
        self.assertTrue(before < start < end < after)
        self.assertEqual(self.warnings(), [])
        self.assertIn(f"Wrote 10 events to {self.output}", said)
        self.assertIn("only host activity", said)
        self.assertNotIn("\x1b", said)

    def test_threads_that_come_and_go_lose_nothing_when_their_rings_wrap(self) -> None:
        self.record("--", TARGET, "threads", 20_000)
        self.assertEqual(
            self.rows(
                "select count(*), count(distinct args ->> 'payload') from ranges group by tid"
            ),
            [(20_000, 20_000)] * 12,
        )

    def test_names_stay_right_beyond_what_the_library_remembers(self) -> None:
        self.record("--", TARGET, "names", 10_000)
        self.assertEqual(
            self.counts("ranges"), {"x" * 32_000: 1} | {f"name {i}": 1 for i in range(10_000)}
        )

    def test_forks_and_execs_land_in_one_run(self) -> None:
        self.record("--", TARGET, "family")
        self.assertEqual(self.counts("ranges"), {"parent": 1, "forked": 2, "after exec": 1})
        self.assertEqual(self.rows("select count(distinct pid), max(run) from ranges"), [(3, 0)])
        self.assertEqual(self.warnings(), [])

    def test_each_rank_is_a_run(self) -> None:
        ranks = (
            'WORLD_SIZE=2 RANK=1 "$0" range rank1; RANK=7 "$0" range launcher; '
            'OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=0 "$0" range rank0'
        )
        self.record("--", "sh", "-c", ranks, TARGET)
        self.assertCountEqual(
            self.rows("select label, rank, name from ranges join runs using (run)"),
            [("out rank 0", 0, "rank0"), ("out rank 0", 0, "launcher"), ("out rank 1", 1, "rank1")],
        )

    def test_a_delay_and_a_duration_cut_out_one_stretch(self) -> None:
        self.record("--delay", "200ms", "--duration", "1s", "--", TARGET, "tick", 250)
        ((first, last, count),) = self.rows(
            "select min(args ->> 'payload'), max(args ->> 'payload'), count(*) from ranges "
            "where name = 'numbered'"
        )
        self.assertEqual(count, last - first + 1)
        self.assertTrue(0 < count < 200)
        self.assertEqual(self.warnings(), [])

    def test_a_program_can_be_stopped_after_the_duration(self) -> None:
        self.record("--duration", "1s", "--then-stop", "--", TARGET, "tick", 10**6, status=130)
        self.assertEqual(self.value("select count(*) from events where is_unclosed"), 0)
        self.assertEqual(self.warnings(), [])

    def test_ranges_that_end_with_a_payload_end(self) -> None:
        if "no payloads" in self.record("--", TARGET, "payloads").stdout:
            self.skipTest("these NVTX headers have no payloads")
        self.assertCountEqual(
            self.rows(
                "select e.name, p.name as parent from events e "
                "left join events p on p.id = e.parent_id"
            ),
            [
                ("begun plainly", None),
                ("(no name)", "begun plainly"),
                ("begun plainly", None),
                ("afterwards", None),
            ],
        )
        self.assertEqual(self.warnings(), [])

    def test_what_is_not_asked_for_is_not_captured(self) -> None:
        said = self.record("--capture", "cuda,torch", "--", TARGET, "nvtx").stderr
        self.assertIn("warning: Nothing was captured", said)
        said = self.record("--delay", "500s", "--", TARGET, "nvtx").stderr
        self.assertIn("ended before the delay was over", said)
        self.assertEqual(self.counts("events"), {})


class Manners(Case):
    def test_streams_arguments_and_status_pass_through(self) -> None:
        script = 'cat; printf "[%s]" "$@"; echo oops >&2; exit 7'
        process = self.start(WARPSIGHT, "record", "sh", "-c", script, "sh", "a b", "", "-o", "--")
        finished = self.finish(process, 7, "typed")
        self.assertEqual(finished.stdout, "typed[a b][][-o][--]")
        self.assertTrue(finished.stderr.startswith("oops\n"))
        self.assertEqual(len(list(self.folder.glob("sh-*.warpsight"))), 1)

    def test_the_program_inherits_no_file_and_no_signal_setting_of_ours(self) -> None:
        script = ["sh", "-c", "ls /proc/$$/fd; exec grep -E 'SigBlk|SigIgn' /proc/self/status"]
        self.assertEqual(self.record("--", *script).stdout, self.finish(self.start(*script)).stdout)

    def test_a_signal_for_the_recorder_reaches_the_program(self) -> None:
        script = 'trap "exit 9" TERM; touch ready; while :; do sleep 0.01; done'
        process = self.start(WARPSIGHT, "record", "-o", self.output, "--", "sh", "-c", script)
        wait_until((self.folder / "ready").exists)
        process.terminate()
        self.finish(process, 9)
        self.assertEqual(self.value("select json from metadata where key = 'exit_status'"), "9")

    def test_the_program_has_the_terminal_and_gets_ctrl_c_once(self) -> None:
        script = (
            'trap "echo INT >>log" INT; test -t 0 && test -t 1 && touch ready; '
            'until test -f log; do sleep 0.01; done; sleep 0.2; "$0" range after'
        )
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        process = self.start(
            *("setsid", "--ctty", WARPSIGHT, "record", "-o", self.output),
            *("--", "sh", "-c", script, TARGET),
            stdin=theirs,
            stdout=theirs,
        )
        os.close(theirs)
        wait_until((self.folder / "ready").exists)
        os.write(ours, b"\x03")
        self.finish(process)
        self.assertEqual((self.folder / "log").read_text(), "INT\n")
        self.assertEqual(self.counts("ranges"), {"after": 1})

    def test_a_process_that_outlives_the_program_does_not_hold_up_the_file(self) -> None:
        numbers = self.folder / "numbers"
        numbers.write_bytes(bytes(16))
        script = '"$0" count numbers >pid 2>&1 & until test -s pid; do sleep 0.01; done'
        said = self.record("--", "sh", "-c", script, TARGET).stderr
        os.kill(int((self.folder / "pid").read_text()), signal.SIGKILL)
        self.assertIn("outlived the program", said)

    def test_the_file_has_the_command_and_never_the_environment(self) -> None:
        self.environment["TOKEN"] = "very-secret-value"
        self.record("--", TARGET, "range", "it's")
        facts = {key: json.loads(text) for key, text in self.rows("select key, json from metadata")}
        self.assertTrue(facts["command"].endswith(" range 'it'\\''s'"))
        self.assertIn(facts["warpsight_version"], self.warpsight("--version").stdout)
        self.assertNotIn(b"very-secret-value", self.output.read_bytes())

    def test_only_the_user_can_read_a_recording_on_its_way(self) -> None:
        words = (WARPSIGHT, "record", "-o", self.output, "--", TARGET, "tick", 10**6)
        process = self.start(*words, umask=0)
        wait_until(lambda: list(self.folder.glob("*/stream-0")))
        for folder in (*self.spools(), *shared_memory_of(self.folder)):
            for path in (folder, *folder.iterdir()):
                self.assertEqual(path.stat().st_mode & 0o077, 0, path)
        process.terminate()
        self.finish(process, 128 + signal.SIGTERM)

    def test_an_installation_can_be_moved(self) -> None:
        moved = self.folder / "some where"
        shutil.copytree(PARTS, moved / "lib/warpsight")
        (moved / "bin").mkdir()
        shutil.copy(BUILD / "bin/warpsight", moved / "bin")
        (self.folder / "link").symlink_to(moved / "bin/warpsight")
        words = (self.folder / "link", "record", "-o", self.output, "--", TARGET, "range", "moved")
        self.finish(self.start(*words))
        self.assertEqual(self.counts("ranges"), {"moved": 1})
        (moved / "lib/warpsight/libwarpsight_inject.so").unlink()
        self.assertIn("part of Warpsight is missing", self.finish(self.start(*words), 2).stderr)

    def test_the_library_does_nothing_outside_a_recording(self) -> None:
        for variable in ("NVTX_INJECTION64_PATH", "CUDA_INJECTION64_PATH"):
            self.environment[variable] = str(PARTS / "libwarpsight_inject.so")
        self.environment["WARPSIGHT_SESSION"] = str(self.folder / "gone")
        self.assertEqual(self.finish(self.start(TARGET, "cuda", 1)).stderr, "")
        self.assertEqual(list(self.folder.iterdir()), [])


class Mistakes(Case):
    def test_a_program_that_cannot_run_is_named_and_nothing_is_written(self) -> None:
        (self.folder / "text").write_text("no")
        for program, cause in (
            ("no-such-program", "No such file"),
            ("./text", "Permission denied"),
        ):
            said = self.record("--", program, status=2).stderr
            self.assertIn(f"{program}: cannot run it: {cause}", said)
        self.assertFalse(self.output.exists())

    def test_an_output_that_cannot_be_written_is_refused_before_the_program_runs(self) -> None:
        (self.folder / "train.py").write_text("print(1)")
        for output in ("missing/out.warpsight", "train.py", ".", "-"):
            said = self.warpsight("record", "-o", output, "--", "touch", "ran", status=2).stderr
            self.assertIn(f"warpsight: {output}: ", said)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["train.py"])

    def test_bad_options_are_refused(self) -> None:
        for options in (
            *("--capture gpu", "--delay 5", "--delay -1s", "--duration 0", "--then-stop"),
            *("--cupti no", "--capture cuda --shapes", "--capture nvtx --between-profiler-calls"),
        ):
            self.record(*options.split(), "--", "touch", "ran", status=2)
        self.record(status=2)
        self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
