"""Saving and opening while the machine fails: at each system call in turn, not at a chosen few."""

import gzip
import os
import re
import shutil
import unittest
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from program import AFTER, BEFORE, FIXTURES, HEAT, WARPSIGHT, Outcome, ProgramTest, Word

# Every call that changes a file or a folder. A "?" is for those that only some processors have.
CHANGES = (
    "write,writev,pwrite64,pwritev,fsync,fdatasync,ftruncate,fallocate,"
    "?rename,?renameat,renameat2,?chmod,fchmod,fchmodat"
)
SAVES = [("import", "out.warpsight"), ("export", "out.json"), ("export", "out.json.gz")]


def contents(file: Path) -> bytes:
    """A save promises the text, not the way that it is compressed. A cut gzip file raises."""
    return gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()


class Saving(ProgramTest):
    def with_each_call_hit(self, fault: str) -> Iterator[tuple[Path, bytes, bytes, Outcome]]:
        """Saves over a file once for each call. Gives it, its old and new text and the outcome."""
        for command, name in SAVES:
            output = self.folder / name
            source = FIXTURES / "everything.json" if command == "import" else AFTER
            save: list[Word] = [WARPSIGHT, command, source, "-o", output]
            self.output_of(WARPSIGHT, command, BEFORE, "-o", output)
            old_file, old = output.read_bytes(), contents(output)
            done, log = self.traced(["-e", f"trace={CHANGES}"], *save)
            self.assertEqual(done.returncode, 0, done.stderr)
            new = contents(output)
            self.output_of(WARPSIGHT, "info", output)
            calls = Counter(re.findall(r"^\d+ +(\w+)\(", log, re.MULTILINE))
            self.assertGreaterEqual(calls.total(), 5, log)
            for call, count in calls.items():
                for nth in range(1, count + 1):
                    output.write_bytes(old_file)
                    inject = f"inject={call}:{fault.format(nth)}"
                    done, _ = self.traced(["-e", f"trace={call}", "-e", inject], *save)
                    yield output, old, new, done
            output.unlink()

    def check_errors(self, fault: str) -> None:
        statuses = set()
        for output, old, new, done in self.with_each_call_hit(fault):
            statuses.add(done.returncode)
            self.assertTrue(contents(output) == (old if done.returncode else new), done)
            self.assertEqual(os.listdir(self.folder), [output.name], done.args)
            if done.returncode and done.stderr:  # The message is itself a write that can fail.
                self.assertIn(f"{output}: cannot write it", done.stderr)
        self.assertEqual(statuses - {0}, {2})

    def test_one_call_fails(self) -> None:
        self.check_errors("error=EIO:when={}")

    def test_the_disk_is_full_from_some_call_on(self) -> None:
        self.check_errors("error=ENOSPC:when={}+")

    def test_a_kill_before_any_call(self) -> None:
        left = set()
        for output, old, new, done in self.with_each_call_hit("signal=KILL:when={}"):
            self.assertEqual(done.returncode, -9, done.args)
            self.assertTrue(contents(output) in (old, new), done.args)
            left.add(contents(output) == new)
        self.assertEqual(left, {False, True})

    def test_the_data_is_on_the_disk_before_it_gets_the_name(self) -> None:
        _, log = self.traced(["-e", f"trace={CHANGES}"], WARPSIGHT, "import", AFTER, "-o", "a")
        calls = " ".join(re.findall(r"^\d+ +(\w+)\((?!2,)", log, re.MULTILINE))
        self.assertRegex(calls, r"write\w* fsync rename\w* fsync$")

    def test_output_to_a_full_disk_is_an_error(self) -> None:
        done = self.execute("sh", "-c", '"$0" table "$1" >/dev/full', WARPSIGHT, AFTER)
        self.assertEqual(done.returncode, 2)
        self.assertIn("cannot write to standard output", done.stderr)


class Surroundings(ProgramTest):
    def every_command(self) -> list[list[Word]]:
        saved = "both.warpsight"
        return [
            ["import", BEFORE, AFTER, "-o", saved],
            ["info", saved],
            ["table", saved],
            ["analyze", saved],
            ["diff", saved],
            ["kernel", saved, "gemm"],
            ["sql", saved, "select count(*) from kernels"],
            ["export", saved, "--run", "0", "-o", "trace.json.gz"],
        ]

    def test_no_lock_is_needed(self) -> None:
        no_locks = ["-e", "trace=fcntl,flock", "-e", "inject=fcntl,flock:error=ENOLCK"]
        for command in self.every_command():
            done, _ = self.traced(no_locks, WARPSIGHT, *command)
            self.assertEqual(done.returncode, 0, done.stderr)

    def test_no_socket_is_made(self) -> None:
        for command in self.every_command():
            done, log = self.traced(["-e", "trace=%network"], WARPSIGHT, *command)
            self.assertEqual((done.returncode, log), (0, ""), command)

    @unittest.skipUnless(WARPSIGHT.with_name("warpsight-gui").exists(), "the window is not built")
    def test_the_window_makes_no_network_socket(self) -> None:
        self.environment.update(QT_QPA_PLATFORM="offscreen", XDG_CONFIG_HOME=str(self.scratch))
        window: list[Word] = [WARPSIGHT, "open", AFTER, "--screenshot", "window.png"]
        done, log = self.traced(["-e", "trace=socket"], *window)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("AF_INET", log)

    @unittest.skipUnless(HEAT.exists(), "this build cannot record")
    def test_recording_makes_no_network_socket(self) -> None:
        done, log = self.traced(["-e", "trace=socket"], WARPSIGHT, "record", "--", HEAT, "1")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("AF_INET", log)

    def test_a_read_only_file_in_a_read_only_folder_opens(self) -> None:
        saved = Path(shutil.copy(FIXTURES / "version-1.warpsight", self.folder))
        saved.chmod(0o444)
        self.folder.chmod(0o555)
        self.addCleanup(self.folder.chmod, 0o755)
        done, log = self.traced(["-e", "trace=%file"], WARPSIGHT, "info", saved)
        self.assertEqual(done.returncode, 0, done.stderr)
        # Permissions do not hold root back, so look at what was asked for.
        self.assertRegex(log, f'open.*"{re.escape(str(saved))}", O_RDONLY')
        ours = re.sub(r".*/tsan\.rodata\..*", "", log)  # ThreadSanitizer's own file.
        self.assertNotRegex(ours, "O_RDWR|O_WRONLY|O_CREAT|mkdir|unlink")

    def test_temporary_files_are_private_and_removed(self) -> None:
        shutil.copy(FIXTURES / "version-1.warpsight", self.folder / "saved")
        self.output_of("gzip", "saved")
        done, log = self.traced(["-e", "trace=%file"], WARPSIGHT, "info", "saved.gz")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(log, f'"{re.escape(str(self.temporary))}/[^/"]+", 0700')
        self.assertEqual(os.listdir(self.temporary), [])


if __name__ == "__main__":
    unittest.main()
