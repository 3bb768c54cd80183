"""record --steps, and record --on-demand with capture. Each capture names its own recorder."""

import json
import os
import re
import shlex
import signal
import subprocess
import time
import unittest
from pathlib import Path
from typing import Any

from rig import FAKE_CUPTI, FAKE_GPU, TARGET, WARPSIGHT, Case, Finished, Word, wait_until

FOR_EVER = 1_000_000
Process = subprocess.Popen[str]


class Capturing(Case):
    def start_recorder(self, *words: Word, output: Word = "job.warpsight") -> Process:
        recorder = self.start(WARPSIGHT, "record", "-q", "-o", output, *words)
        self.addCleanup((self.folder / "stop").touch)
        return recorder

    def start_waiting(self, *words: Word, output: Word = "job.warpsight") -> Process:
        recorder = self.start_recorder("--on-demand", *words, output=output)
        if self.environment.get("SLURM_PROCID", "0") == "0":
            assert recorder.stderr
            self.assertIn("warpsight capture", recorder.stderr.readline())
        return recorder

    def start_capture(self, *words: Word) -> Process:
        return self.start(WARPSIGHT, "capture", "-q", "--recording", "job.warpsight", *words)

    def capture(self, *words: Word, status: int = 0) -> Finished:
        return self.finish(self.start_capture(*words), status)

    def start_long_capture(self, *words: Word) -> Process:
        """Returns once it has events."""
        before = self.spooled_bytes()
        capture = self.start_capture("-o", self.output, *words)
        wait_until(lambda: self.spooled_bytes() > before + 8000)
        return capture

    def stop(self, recorder: Process, status: int = 0) -> Finished:
        (self.folder / "stop").touch()
        return self.finish(recorder, status)

    def spooled_bytes(self) -> int:
        total = 0
        for file in self.folder.glob("job.warpsight.spool-*/stream-*"):
            try:
                total += file.stat().st_size
            except FileNotFoundError:
                continue
        return total

    def files(self) -> list[str]:
        return sorted(file.name for file in self.folder.glob("*.warpsight"))

    def steps(self, file: Word = "") -> list[list[int]]:
        """The numbers of each run's steps, which must all be steady."""
        runs = self.report("analyze", file or self.output)["runs"]
        for run in runs:
            self.assertEqual({step["state"] for step in run["steps"]}, {"steady"})
        return [[step["number"] for step in run["steps"]] for run in runs]

    def named_steps(self) -> list[int]:
        names = self.rows("select name from ranges where name like 'step %' order by start_ns")
        return [int(name.split()[1]) for (name,) in names]

    def facts(self) -> dict[str, Any]:
        return {key: json.loads(text) for key, text in self.rows("select key, json from metadata")}


class Steps(Capturing):
    def test_the_file_has_only_steady_steps_and_is_written_while_the_program_runs(self) -> None:
        recorder = self.start_recorder(
            "--steps", 4, "--", TARGET, "steps", FOR_EVER, output=self.output
        )
        wait_until(self.output.exists)
        (numbers,) = self.steps()
        self.assertEqual(len(numbers), 4)
        self.assertGreater(numbers[0], 3)
        self.assertEqual(self.named_steps(), numbers)
        self.assertEqual(self.warnings(), [])
        written = self.output.read_bytes()
        self.assertIsNone(recorder.poll())
        self.assertIn(f"steps {numbers[0]} to {numbers[-1]}", self.stop(recorder).stderr)
        self.assertEqual(self.output.read_bytes(), written)

    def test_one_step_is_a_step_too_and_then_stop_ends_the_program(self) -> None:
        words = ("--steps", 1, "--first-step", 50, "--then-stop", "--", TARGET, "steps", FOR_EVER)
        self.record(*words, status=128 + signal.SIGINT)
        self.assertEqual((self.steps(), self.named_steps()), ([[50]], [50]))

    def test_a_program_with_too_few_steps_or_none_is_saved_whole(self) -> None:
        said = self.record("--steps", 5, "--", TARGET, "steps", 6).stderr
        self.assertIn("ended after 6 steps, too few to take 5 after the warm-up", said)
        self.assertEqual(self.named_steps(), [1, 2, 3, 4, 5, 6])
        said = self.record("--steps", 5, "--", TARGET, "range", "alone").stderr
        self.assertIn("ended after no step", said)
        self.assertEqual(self.counts("ranges"), {"alone": 1})

    def test_steps_that_end_with_the_program_are_taken(self) -> None:
        self.record("--steps", 2, "--", TARGET, "steps", 5)
        self.assertEqual(self.named_steps(), [4, 5])

    def test_a_late_rank_gives_the_same_steps(self) -> None:
        job = 'export WORLD_SIZE=2; RANK=0 "$0" steps 40 & sleep 0.1; RANK=1 "$0" steps 40; wait'
        self.record("--steps", 3, "--", "sh", "-c", job, TARGET)
        first, second = self.steps()
        self.assertEqual((len(first), first), (3, second))

    def test_recorders_of_one_job_take_the_same_steps_without_talking(self) -> None:
        self.environment |= {"SLURM_NTASKS": "2", "SLURM_JOB_ID": "7"}
        recorders = []
        for rank in range(2):
            self.environment["SLURM_PROCID"] = str(rank)
            recorders.append(self.start_recorder("--steps", 2, "--", TARGET, "steps", 14))
        for recorder in recorders:
            self.finish(recorder)
        self.assertEqual(self.steps("job.warpsight"), [[11, 12], [11, 12]])

    def test_options_that_contradict_each_other_are_refused(self) -> None:
        for words, message in (
            (("--steps", 0), "must be from 1"),
            (("--steps", 2, "--first-step", 1), "2 or later"),
            (("--steps", 2, "--duration", "1s"), "excludes"),
            (("--steps", 2, "--on-demand"), "when it is asked to"),
            (("--last", "1s"), "requires --on-demand"),
            (("--then-stop",), "needs --duration or --steps"),
        ):
            self.assertIn(message, self.record(*words, "--", "true", status=2).stderr)


class OnDemand(Capturing):
    def test_each_capture_is_a_whole_file_and_the_end_leaves_none(self) -> None:
        recorder = self.start_waiting("--", TARGET, "steps", FOR_EVER)
        self.capture("--steps", 3)
        self.capture("--steps", 3)
        self.capture("--duration", "300ms", "-o", self.output)
        ((first, *_),), ((second, *_),) = (self.steps(f"job.capture{n}.warpsight") for n in (1, 2))
        self.assertGreater(second, first + 2)
        numbers = self.named_steps()
        self.assertEqual(numbers, list(range(numbers[0], numbers[-1] + 1)))
        self.assertGreater(numbers[0], second + 2)
        length = self.value("select max(start_ns + duration_ns) - min(start_ns) from events")
        self.assertLessEqual(length, 301e6)
        self.assertEqual(self.warnings(), [])
        self.assertIn("after 3 captures", self.stop(recorder).stderr)
        self.assertEqual(
            self.files(), ["job.capture1.warpsight", "job.capture2.warpsight", "out.warpsight"]
        )

    def test_captures_at_the_same_time_get_files_of_their_own(self) -> None:
        recorder = self.start_waiting("--", TARGET, "steps", FOR_EVER)
        long = self.start_long_capture("--duration", "1000s")
        for capture in [self.start_capture("--steps", 2) for _ in range(2)]:
            self.finish(capture)
        long.send_signal(signal.SIGINT)
        self.assertIn("was interrupted, and holds all that came before", self.finish(long).stderr)
        self.stop(recorder)
        numbers = self.named_steps()
        self.assertEqual(numbers, list(range(numbers[0], numbers[-1] + 1)))
        self.assertEqual(len(self.files()), 3)

    def test_a_capture_that_is_killed_leaves_nothing_and_the_next_works(self) -> None:
        recorder = self.start_waiting("--", TARGET, "steps", FOR_EVER)
        self.start_long_capture("--duration", "1000s").kill()
        wait_until(lambda: len(self.spools()) == 1)
        self.capture("--steps", 2)
        self.stop(recorder)
        self.assertEqual(self.files(), ["job.capture1.warpsight"])

    def test_a_program_that_dies_in_a_capture_gives_all_up_to_its_death(self) -> None:
        recorder = self.start_waiting("--", TARGET, "steps", FOR_EVER)
        capture = self.start_long_capture("--steps", FOR_EVER)
        (self.folder / "die").touch()
        self.assertRegex(self.finish(capture).stderr, r"program's end, which came after \d+ steps")
        self.finish(recorder, 128 + signal.SIGKILL)
        self.assertRegex(" ".join(self.warnings()), "died of SIGKILL")
        self.assertEqual(self.facts()["exit_status"], 128 + signal.SIGKILL)

    def test_last_keeps_the_latest_in_bounded_space_and_saves_it_in_the_end(self) -> None:
        recorder = self.start_waiting("--last", "200ms", "--", TARGET, "busy-steps")
        assert recorder.stdout
        most = 0
        # That many names and their events take 21 MB.
        while int(recorder.stdout.readline()) < 80_000:
            most = max(most, self.spooled_bytes())
        self.assertLess(max(most, self.spooled_bytes()), 12e6)
        said = self.capture("--last", "1s", "-o", self.output).stderr
        self.assertIn("keeps only the last 200", said)
        self.assertIn("choose another name", self.capture("-o", "job.warpsight", status=2).stderr)
        (self.folder / "die").touch()
        self.finish(recorder, 128 + signal.SIGKILL)
        for output in (self.output, self.folder / "job.warpsight"):
            self.output = output
            names = self.rows("select name from ranges where name not like '%step%' order by id")
            numbers = [int(name.lstrip("x")) for (name,) in names if "Died" not in name]
            self.assertEqual(numbers, list(range(numbers[0], numbers[-1] + 1)))
            self.assertGreater(numbers[0], 70_000)
        self.assertRegex(" ".join(self.warnings()), "died of SIGKILL")

    def test_a_recorder_that_is_killed_leaves_its_last_seconds_and_no_growing_spool(self) -> None:
        recorder = self.start_waiting("--last", "100ms", "--", TARGET, "busy-steps")
        assert recorder.stdout
        wait_until(lambda: list(self.folder.glob("*.spool-*/*.head")))
        recorder.kill()
        recorder.wait()
        at_kill = self.spooled_bytes()
        first = int(recorder.stdout.readline())
        while int(recorder.stdout.readline()) < first + 40_000:
            pass
        self.assertLess(self.spooled_bytes(), at_kill + 3e6)
        self.stop(recorder, -signal.SIGKILL)
        self.warpsight("recover", "job.warpsight", "-o", self.output)
        self.assertGreater(self.named_steps()[0], 1)
        self.assertNotIn("(no name)", self.counts("ranges"))

    def test_the_past_of_a_recorder_that_keeps_none_is_not_made_up(self) -> None:
        recorder = self.start_waiting("--", TARGET, "steps", FOR_EVER)
        self.assertIn("ask for one of --steps", self.capture(status=2).stderr)
        said = self.capture("--last", "100ms", "-o", self.output).stderr
        self.assertIn("has kept nothing; this captures the next 100", said)
        self.assertEqual(self.facts()["captured"], "duration")
        self.stop(recorder)

    def test_a_program_that_clears_the_folder_can_still_be_captured(self) -> None:
        (self.folder / "logs").mkdir()
        program = ("sh", "-c", 'rm -r logs; exec "$0" steps 1000000', TARGET)
        recorder = self.start_waiting("--", *program, output="logs/job.warpsight")
        wait_until(lambda: not (self.folder / "logs").exists())
        self.warpsight("capture", "--pid", recorder.pid, "--steps", 2)
        self.assertEqual(len(self.steps("job.capture1.warpsight")[0]), 2)
        self.stop(recorder)

    def test_of_several_programs_one_must_be_chosen(self) -> None:
        recorders = [self.start_waiting("--", TARGET, "steps", FOR_EVER) for _ in range(2)]
        said = self.capture("--steps", 2, status=2).stderr
        self.assertIn("several programs wait", said)
        pids = re.findall(r"pid (\d+)", said)
        listed = self.warpsight("capture", "--list").stdout
        self.assertTrue(len(pids) == 2 and all(pid in listed for pid in pids))
        self.capture("--pid", pids[1], "--steps", 2, "-o", self.output)
        self.assertEqual(self.rows("select distinct pid from ranges"), [(pids[1],)])
        said = self.capture("--pid", os.getpid(), "--steps", 2, status=2).stderr
        self.assertIn("none of the programs that wait", said)
        for recorder in recorders:
            self.stop(recorder)

    def test_the_recorders_of_a_job_give_one_file_with_the_same_steps(self) -> None:
        plain = self.environment
        recorders = []
        for rank in (1, 0):
            task = {"SLURM_NTASKS": "2", "SLURM_JOB_ID": "7", "SLURM_PROCID": str(rank)}
            self.environment = plain | task
            recorders.append(self.start_waiting("--", TARGET, "steps", FOR_EVER))
            time.sleep(rank)
        self.environment = plain
        wait_until(lambda: len(list(self.folder.glob("*.spool-*/memory/about"))) == 2)
        # The rank that is behind answers late, while the other goes on.
        recorders[1].send_signal(signal.SIGSTOP)
        capture = self.start_capture("--steps", 3, "-o", self.output)
        time.sleep(0.8)
        recorders[1].send_signal(signal.SIGCONT)
        self.finish(capture)
        first, second = self.steps()
        self.assertEqual((len(first), first), (3, second))
        self.assertEqual(self.rows("select rank from runs"), [(0,), (1,)])
        for recorder in recorders:
            self.stop(recorder)

    def test_only_its_user_can_reach_the_recorder(self) -> None:
        recorder = self.start_waiting("--", TARGET, "steps", FOR_EVER)
        (socket,) = self.folder.glob("*.spool-*/memory/socket")
        self.assertEqual(Path(socket).resolve().parent.stat().st_mode & 0o777, 0o700)
        self.assertIn("no capture was taken", self.stop(recorder).stderr)
        self.assertEqual(self.files(), [])


@unittest.skipIf("WARPSIGHT_NO_FAKE_CUPTI" in os.environ, "there is no libcupti for the fake")
class OnFakeGpu(Capturing):
    def test_each_capture_has_the_kernels_of_its_steps_and_their_gpu(self) -> None:
        self.environment |= FAKE_GPU
        for keeps in ((), ("--last", "100ms")):
            recorder = self.start_waiting(
                *keeps, "--cupti", FAKE_CUPTI, "--", TARGET, "cuda-steps", FOR_EVER
            )
            for _ in range(2):
                self.capture("--steps", 4, "-o", self.output)
                self.assertEqual(self.value("select count(launch_id) from kernels"), 12)
                self.assertEqual(self.counts("api_calls")["cuLaunchKernel"], 12)
                self.assertEqual(self.value("select count(*) from devices"), 1)
                self.assertEqual(self.warnings(), [])
            self.stop(recorder)
            (self.folder / "stop").unlink()

    def test_cuda_is_traced_no_longer_than_the_ranges_around_it(self) -> None:
        self.environment |= FAKE_GPU
        side = shlex.join([str(TARGET), "cuda-steps", "60"])
        options = ("--cupti", FAKE_CUPTI, "--runs", 3, "--no-turns", "-o", self.output)
        self.warpsight("ab", "--before", side, "--after", side, *options)
        ((kernels, in_ranges),) = set(
            self.rows("select count(*), count(op_id) from kernels group by run")
        )
        self.assertEqual((in_ranges, self.warnings()), (kernels, []))

    def test_a_graph_that_was_captured_while_nobody_asked_has_its_ranges(self) -> None:
        self.environment |= FAKE_GPU
        recorder = self.start_waiting("--cupti", FAKE_CUPTI, "--", TARGET, "graphs", FOR_EVER)
        self.capture("--steps", 2, "--first-step", 60, "-o", self.output)
        self.stop(recorder)
        query = (
            "select o.name from kernels k join events o on o.id = k.op_id where k.name = 'outer'"
        )
        self.assertEqual((self.rows(query), self.warnings()), ([("second",)] * 2, []))


if __name__ == "__main__":
    unittest.main()
