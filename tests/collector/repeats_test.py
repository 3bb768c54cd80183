"""`ab` and `overhead`, which run programs many times."""

import json
import shlex
import signal
import statistics
import subprocess
import unittest

from rig import TARGET, WARPSIGHT, Case, Word, wait_until

PROGRAM = shlex.quote(str(TARGET))


class Ab(Case):
    def order(self, *options: Word) -> str:
        log = self.folder / "log"
        log.write_text("")
        self.warpsight(
            *("ab", "-o", self.output, *options),
            *("--before", f"printf b >>log; {PROGRAM} range old"),
            *("--after", f"printf a >>log; {PROGRAM} range new"),
        )
        return log.read_text()

    def test_pairs_run_in_random_order_and_are_saved_with_their_sides(self) -> None:
        order = self.order("--runs", 8, "--seed", 1, "--warm-up", 0)
        self.assertEqual({order[i : i + 2] for i in range(0, 16, 2)}, {"ab", "ba"})
        self.assertEqual(
            self.rows(
                "select json, name from metadata join ranges using (run) "
                "where key = 'warpsight_side' order by run"
            ),
            [('"before"', "old") if side == "b" else ('"after"', "new") for side in order],
        )
        self.assertEqual(self.order("--runs", 8, "--seed", 1), "ba" + order)

    def test_it_reports_as_diff_does_and_applies_the_gate(self) -> None:
        report = self.report(
            *("ab", "-o", self.output, "--runs", 4, "--warm-up", 0, "--fail-if-slower", 5),
            *("--before", f"{PROGRAM} tick 1", "--after", f"{PROGRAM} tick 40"),
            status=1,
        )
        self.assertEqual((report["verdict"], report["evidence"]), ("slower", "runs"))
        self.assertEqual(report["metrics"], self.report("diff", self.output)["metrics"])

    def test_a_failure_shows_its_output_and_keeps_the_runs_before_it(self) -> None:
        second_fails = f"test -f ran && {{ echo broken; exit 5; }}; touch ran; {PROGRAM} range new"
        said = self.warpsight(
            *("ab", "-o", self.output, "--warm-up", 0),
            *("--before", f"{PROGRAM} range old", "--after", second_fails),
            status=2,
        ).stderr
        self.assertIn("it exited with 5, having printed:\nbroken", said)
        self.assertEqual(self.counts("ranges")["new"], 1)

    def test_programs_of_which_nothing_is_captured_are_not_compared(self) -> None:
        said = self.warpsight("ab", "--before", "true", "--after", "true", status=2).stderr
        self.assertIn("nothing to compare", said)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_ctrl_c_ends_the_program_and_leaves_nothing(self) -> None:
        endless = f"{PROGRAM} tick 1000000"
        process = self.start(
            WARPSIGHT, "ab", "--warm-up", 0, "--before", endless, "--after", endless
        )
        wait_until(lambda: list(self.folder.glob("*/stream-0")))
        process.send_signal(signal.SIGINT)
        self.finish(process, 130)
        self.assertEqual(list(self.folder.iterdir()), [])

    def fifth_run(self, does: str) -> tuple[Word, ...]:
        command = f'echo >>log; [ "$(wc -l <log)" -lt 5 ] || {{ {does}; }}; {PROGRAM} tick 1'
        return ("ab", "--format", "json", "--warm-up", 0, "--before", command, "--after", command)

    def test_a_signal_keeps_the_finished_runs_and_gives_their_verdict(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            for name in ("log", "waiting", self.output.name):
                (self.folder / name).unlink(missing_ok=True)
            process = self.start(
                *(
                    "env",
                    "--default-signal",
                    WARPSIGHT,
                    *self.fifth_run("touch waiting; sleep 600"),
                ),
                *("-o", self.output),
            )
            wait_until((self.folder / "waiting").exists)
            process.send_signal(number)
            process.send_signal(number)
            report = json.loads(self.finish(process, 130).stdout)
            self.assertEqual(self.value("select count(*) from runs"), 4)
            self.assertEqual(report["metrics"], self.report("diff", self.output)["metrics"])

    def test_on_a_full_disk_the_finished_runs_are_saved_elsewhere(self) -> None:
        unshare = ("unshare", "--map-root-user", "--mount")
        if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode != 0:
            self.skipTest("this system does not let a user mount a small disk")
        script = 'mkdir disk && mount -t tmpfs -o size=1m none disk && "$0" "$@" -o disk/out'
        # The link keeps the room that the spool has set aside.
        words = self.fifth_run("ln disk/*/stream-recorder disk; cat /dev/zero >disk/filler; exit 1")
        finished = self.finish(self.start(*unshare, "sh", "-c", script, WARPSIGHT, *words), 2)
        (self.output,) = self.folder.glob("ab-*.warpsight")
        self.assertIn(f"of 4 runs to {self.output}", finished.stderr)
        self.assertIn("verdict", json.loads(finished.stdout))

    def test_with_no_room_anywhere_it_still_gives_the_verdict(self) -> None:
        words = self.fifth_run('prlimit --pid "$PPID" --fsize=100')
        finished = self.warpsight(*words, "-o", self.output, status=2)
        self.assertIn("verdict", json.loads(finished.stdout))
        self.assertFalse(self.output.exists())

    def test_a_failed_start_does_not_replace_a_comparison(self) -> None:
        self.order("--runs", 1)
        good = self.output.read_bytes()
        words = self.fifth_run("false")[:-1]
        for seed in range(4):
            self.warpsight(*words, "./mistyped", "-o", self.output, "--seed", seed, status=2)
        self.assertEqual(self.output.read_bytes(), good)


class Overhead(Case):
    def test_each_level_has_its_median_spread_and_ratio(self) -> None:
        levels = self.report("overhead", "--runs", 3, "--", TARGET, "threads", 10)["levels"]
        self.assertEqual([level["events"] for level in levels], [0, 120, 120, 120, 120])
        for level in levels:
            low, median, high = statistics.quantiles(level["times_ns"], method="inclusive")
            self.assertEqual(level["median_ns"], median)
            self.assertAlmostEqual(level["iqr_ns"], high - low, delta=1)
            self.assertAlmostEqual(level["ratio"], median / levels[0]["median_ns"], delta=0.001)

    def test_it_can_use_the_time_that_the_program_prints(self) -> None:
        script = 'echo "step: 9 s"; echo "step: ${WARPSIGHT_SESSION:+1}2.5 ms, loss: 3 s"'
        words = ("overhead", "--runs", "1", "--timed-after", "step:", "--format", "json")
        levels = json.loads(self.warpsight(*words, "--", "sh", "-c", script).stdout)["levels"]
        self.assertEqual([level["ratio"] for level in levels], [1, 5, 5, 5, 5])
        said = self.warpsight(*words, "--", "echo", "step: 5 samples", status=2).stderr
        self.assertIn("printed no time with a unit", said)

    def test_a_program_that_fails_is_not_measured(self) -> None:
        self.assertIn(
            "false: it exited with 1", self.warpsight("overhead", "false", status=2).stderr
        )


if __name__ == "__main__":
    unittest.main()
