"""Whatever is killed, and when the disk is full, no finished record is lost."""

import mmap
import os
import random
import resource
import signal
import subprocess
import unittest
from pathlib import Path

from rig import TARGET, WARPSIGHT, Case, shared_memory_of, wait_until

KILLS = int(os.environ.get("WARPSIGHT_KILLS", 6))


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class Counting(Case):
    """The program counts its finished ranges in a file, so the truth outlives any kill."""

    def start_counting(self) -> tuple["subprocess.Popen[str]", int]:
        self.output.unlink(missing_ok=True)
        path = self.folder / "numbers"
        path.write_bytes(bytes(16))
        with path.open("r+b") as file:
            self.numbers = memoryview(mmap.mmap(file.fileno(), 16)).cast("q")
        recorder = self.start(WARPSIGHT, "record", "-o", self.output, "--", TARGET, "count", path)
        self.addCleanup(self.numbers.__setitem__, 1, 1)
        assert recorder.stdout
        pid = int(recorder.stdout.readline())
        # A recorder that is killed in its first moment has not yet timed the clock.
        wait_until(lambda: list(self.folder.glob("*/stream-0")))
        return recorder, pid

    def wait_for_more(self, count: int) -> None:
        goal = self.numbers[0] + count
        wait_until(lambda: self.numbers[0] >= goal)

    def end_counting(self, pid: int) -> None:
        self.numbers[1] = 1
        wait_until(lambda: not is_running(pid))

    def expect_every_range(self) -> None:
        ((count, distinct, last),) = self.rows(
            "select count(*), count(distinct args ->> 'payload'), max(args ->> 'payload') "
            "from events where name = 'numbered' and not is_unclosed"
        )
        # It may have died between finishing a range and counting it.
        self.assertIn(count - self.numbers[0], (0, 1))
        self.assertEqual((distinct, last), (count, count - 1))


class Kills(Counting):
    def test_a_killed_program_loses_no_finished_record(self) -> None:
        chance = random.Random(4)
        for kill in range(KILLS):
            recorder, pid = self.start_counting()
            self.wait_for_more(chance.randrange(1, 50_000))
            fatal = (signal.SIGKILL, signal.SIGABRT)[kill % 2]
            os.kill(pid, fatal)
            self.assertIn(f"died of {fatal.name}", self.finish(recorder, 128 + fatal).stderr)
            self.expect_every_range()

    def test_open_ranges_show_where_it_died(self) -> None:
        said = self.record("--", TARGET, "crash", status=128 + signal.SIGSEGV).stderr
        self.assertRegex(said, "died of SIGSEGV while these were running.*inner")
        self.assertCountEqual(
            self.rows("select name, is_unclosed from events"),
            [("finished", 0), ("outer", 1), ("inner", 1), ("Died of SIGSEGV", 0)],
        )

    def test_a_stopped_recorder_neither_blocks_the_program_nor_loses_records(self) -> None:
        recorder, pid = self.start_counting()
        for _ in range(3):
            recorder.send_signal(signal.SIGSTOP)
            self.wait_for_more(30_000)
            recorder.send_signal(signal.SIGCONT)
            self.wait_for_more(3_000)
        self.end_counting(pid)
        self.finish(recorder)
        self.expect_every_range()


class Recovery(Counting):
    def kill_recorder_and_go_on(self) -> int:
        recorder, pid = self.start_counting()
        recorder.kill()
        recorder.wait()
        self.wait_for_more(50_000)
        return pid

    def test_recover_rebuilds_the_file_when_both_are_killed(self) -> None:
        pid = self.kill_recorder_and_go_on()
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_running(pid))
        self.assertIn("recorder was killed", self.warpsight("recover", self.output).stderr)
        self.expect_every_range()

    def test_the_next_recording_frees_shared_memory_and_keeps_what_it_held(self) -> None:
        self.end_counting(self.kill_recorder_and_go_on())
        said = self.record("--", TARGET, "range", "later").stderr
        (spool,) = self.spools()
        self.assertIn(f"never saved. To save it: warpsight recover {spool}", said)
        self.assertEqual(shared_memory_of(self.folder), [])
        self.assertIn("name a file with -o", self.warpsight("recover", spool, status=2).stderr)
        self.assertEqual(self.counts("ranges"), {"later": 1})
        self.warpsight("recover", f"{spool}/", "-o", self.output)
        self.expect_every_range()
        self.assertEqual(self.warnings(), [])

    def test_recover_takes_a_snapshot_of_a_recording_that_goes_on(self) -> None:
        recorder, pid = self.start_counting()
        recorder.send_signal(signal.SIGSTOP)
        self.wait_for_more(20_000)
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: ") T " in Path(f"/proc/{pid}/stat").read_text())
        self.assertIn("still running", self.warpsight("recover", self.output).stderr)
        self.expect_every_range()
        os.kill(pid, signal.SIGCONT)
        recorder.send_signal(signal.SIGCONT)
        self.wait_for_more(100)
        self.end_counting(pid)
        self.finish(recorder)
        self.expect_every_range()

    def test_recover_refuses_what_is_no_recording_and_leaves_it(self) -> None:
        self.assertIn("nothing to recover", self.warpsight("recover", "out", status=2).stderr)
        spool = self.folder / "out.spool-abcdef"
        spool.mkdir()
        (spool / "stream-0").write_bytes(b"not a stream")
        os.mkfifo(spool / "stream-1")
        (spool / "memory").symlink_to(self.folder)
        self.assertIn("holds no recording", self.warpsight("recover", "out", status=2).stderr)
        self.assertEqual(len(list(spool.iterdir())), 3)
        spool.rename(self.folder / "examined")


# However late the recorder drains, one full ring is kept: 1 MiB, at 36 bytes a range.
RANGES_IN_A_RING = 29_000


class NoRoom(Case):
    def test_a_limit_on_file_size_does_not_kill_the_program(self) -> None:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

        # Threads that take turns share a ring, but processes never do.
        script = 'for i in 1 2 3 4; do "$0" threads 60000 || exit; done; echo survived'
        finished = self.record("--", "sh", "-c", script, TARGET, status=2, preexec_fn=limit)
        self.assertEqual(finished.stdout, "survived\n")
        self.assertIn("The recording is kept", finished.stderr)
        self.warpsight("recover", self.output)
        self.assertIn("no room on the disk", " ".join(self.warnings()))
        self.assertGreater(self.counts("ranges")["numbered"], RANGES_IN_A_RING)

    def in_own_mounts(self, script: str) -> subprocess.CompletedProcess[str]:
        unshare = ("unshare", "--map-root-user", "--mount")
        if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode != 0:
            self.skipTest("this system does not let a user mount a small disk")
        return self.finish(self.start(*unshare, "sh", "-c", script, WARPSIGHT, TARGET))

    def test_on_a_full_disk_the_program_finishes_and_the_rest_is_recovered_elsewhere(self) -> None:
        finished = self.in_own_mounts(
            'mkdir disk && mount -t tmpfs -o size=1m none disk && "$0" record -o disk/full -- '
            """sh -c '"$0" threads 60000 && "$0" threads 60000 && echo survived' "$1"; echo $?; """
            '"$0" recover disk/full -o out.warpsight && ls -A disk'
        )
        self.assertEqual(finished.stdout, "survived\n2\n")
        self.assertIn("events may be lost", finished.stderr)
        self.assertIn("no room on the disk", " ".join(self.warnings()))
        self.assertGreater(self.counts("ranges")["numbered"], RANGES_IN_A_RING)

    def test_without_room_in_shared_memory_the_rings_go_to_the_disk(self) -> None:
        for options in ("size=2m", "ro"):
            self.in_own_mounts(
                f"mount -t tmpfs -o {options} none /dev/shm && "
                '"$0" record -o out.warpsight -- "$1" threads 1000 && test -z "$(ls /dev/shm)"'
            )
            self.assertEqual(self.counts("ranges"), {"numbered": 12_000})


if __name__ == "__main__":
    unittest.main()
