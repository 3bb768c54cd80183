"""HOST:PATH, through the real ssh and a real sshd on loopback."""

import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import time
import unittest

from program import AFTER, BEFORE, ROOT, WARPSIGHT, ProgramTest, write_ranks
from sshd import serving

RECORDED = ROOT / "resources" / "samples" / "recorded-gpu.json.gz"


class Remote(ProgramTest):
    def setUp(self):
        super().setUp()
        self.server = self.scratch / "server"
        self.enterContext(serving(self.server, WARPSIGHT))
        self.home = self.server / "home"
        self.cache = self.scratch / "cache" / "warpsight" / "remote"
        self.environment["PATH"] = f"{self.server}/bin:{os.environ['PATH']}"
        self.environment["XDG_CACHE_HOME"] = str(self.scratch / "cache")
        self.trace = self.home / "trace.json"
        self.trace.write_bytes(gzip.decompress(RECORDED.read_bytes()))

    def answer(self, *words):
        text = self.output_of(WARPSIGHT, *words, "--format", "json")
        return re.sub(r'"source": ".*"', "", text)

    def report(self, *words):
        return json.loads(self.output_of(WARPSIGHT, *words, "--format", "json"))

    def error(self, *words):
        done = self.execute(WARPSIGHT, *words)
        self.assertEqual(done.returncode, 2, done.stderr)
        return done.stderr

    def until(self, holds):
        for _ in range(3000):
            if found := holds():
                return found
            time.sleep(0.02)
        self.fail("it never happened")

    def far_program(self, script):
        program = self.home / "far side"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        self.environment["WARPSIGHT_REMOTE_PROGRAM"] = str(program)

    def bytes_sent(self, *words):
        """All that the far side wrote for one command."""
        self.far_program(f'"{WARPSIGHT}" "$@" | tee sent')
        self.answer(*words)
        return len(self.until((self.home / "sent").read_bytes))

    def test_every_answer_is_that_of_the_local_file(self):
        for command in ("info", "table", "analyze", "kernel", "layers", "path"):
            with self.subTest(command):
                self.assertEqual(
                    self.answer(command, "gpu1:trace.json"), self.answer(command, self.trace)
                )
        self.assertEqual(
            self.answer("diff", f"gpu1:{BEFORE}", f"tester@inner:{AFTER}"),
            self.answer("diff", BEFORE, AFTER),
        )

    def test_a_part_is_cut_there_and_only_once(self):
        number = str(self.report("analyze", self.trace)["runs"][0]["steps"][2]["number"])
        for scope in (["--step", number], ["--from", "10ms", "--to", "30ms"]):
            self.assertEqual(
                self.answer("analyze", "gpu1:~/trace.json", *scope),
                self.answer("analyze", self.trace, *scope),
            )
        self.assertIn("has no step 999", self.error("table", "gpu1:trace.json", "--step", "999"))
        part = self.bytes_sent("table", "gpu1:trace.json", "--step", number)
        self.assertLess(part, self.bytes_sent("table", "gpu1:trace.json") / 2)

    def test_under_a_fifth_crosses_and_then_next_to_nothing(self):
        self.assertLess(self.bytes_sent("info", "gpu1:trace.json"), self.trace.stat().st_size / 5)
        self.assertLess(self.bytes_sent("table", "gpu1:trace.json"), 1000)
        self.assertEqual(self.cache.stat().st_mode & 0o077, 0)

    def test_the_cache_never_answers_for_a_changed_file(self):
        first = self.answer("table", "gpu1:trace.json")
        times = self.trace.stat()
        self.trace.write_bytes(self.trace.read_bytes().replace(b"aten::", b"ATEN::"))
        os.utime(self.trace, ns=(times.st_atime_ns, times.st_mtime_ns))
        self.assertEqual(self.answer("table", "gpu1:trace.json"), self.answer("table", self.trace))
        self.assertNotEqual(self.answer("table", self.trace), first)
        (copy,) = self.cache.glob("*.runs")
        copy.write_bytes(copy.read_bytes()[:5000])
        self.assertEqual(self.answer("table", "gpu1:trace.json"), self.answer("table", self.trace))

    def test_a_job_is_digested_where_it_lies(self):
        write_ranks(self.home / "job")
        (self.home / "job" / "notes.txt").write_text("no profile")
        done = self.execute(WARPSIGHT, "digest", "gpu1:job", "-o", "job.json")
        self.assertIn(f"passed over gpu1:{self.home}/job/notes.txt", done.stderr)
        self.assertIn(
            f"of {self.home}/job/rank1.json on gpu1", self.output_of(WARPSIGHT, "info", "job.json")
        )
        here, there = (self.report("analyze", each)["job"] for each in ("job.json", "gpu1:job"))
        self.assertEqual(here, there)
        self.assertEqual(here["costliest_rank"], 1)

    def test_names_stay_text(self):
        for name in (
            "a b;touch hit.json",
            "$(touch hit)`touch hit`'\".json",
            "-o",
            "é\n*",
            "gpu1:x",
        ):
            shutil.copy(BEFORE, self.home / name)
            self.assertEqual(
                self.report("info", f"gpu1:{name}")["runs"][0]["source"], f"gpu1:{name}"
            )
        connections = (self.server / "log").read_text().count("Connection from")
        for host in ("-oProxyCommand=touch hit", "gpu1;touch hit", "$(touch hit)", "me@-v", "a b"):
            self.assertIn("No such file", self.error("info", "--", f"{host}:trace.json"))
        shutil.copy(BEFORE, self.folder / "gpu1:here.json")
        self.answer("info", "gpu1:here.json")
        self.assertEqual((self.server / "log").read_text().count("Connection from"), connections)
        self.assertEqual(list(self.scratch.rglob("hit*")), [])

    def test_each_failure_names_its_cause(self):
        self.assertRegex(self.error("info", "down:x"), "down: ssh cannot connect\n.*refused")
        self.assertRegex(self.error("info", "gpu1:nothing"), "gpu1:/.*/nothing: .*No such file")
        self.assertIn("names no file", self.error("info", "gpu1:"))
        (self.home / ".local/bin/warpsight").unlink()
        if not shutil.which("warpsight", path="/usr/local/bin:/usr/bin:/bin"):
            self.assertIn(
                "warpsight is not on the PATH there", self.error("info", "gpu1:trace.json")
            )
        for script, cause in (
            ("exec no-such-program", "there is no program .*far side there"),
            ('echo "The following argument was not expected: $1" >&2; exit 2', "too old"),
            ("echo warpsight-serve 0", "is older than this one"),
            ("echo warpsight-serve 999", "is newer than this one"),
            ("echo GLIBC_9 not found >&2; exit 1", "did not start there\n  GLIBC_9 not found"),
            ("echo warpsight-serve 1; echo some chatter", "something other than Warpsight"),
        ):
            self.far_program(script)
            self.assertRegex(self.error("info", "gpu1:trace.json"), cause)
        self.far_program(f'printf "Welcome\\nto gpu1"; exec "{WARPSIGHT}" "$@"')
        self.assertEqual(self.answer("info", "gpu1:trace.json"), self.answer("info", self.trace))

    def test_a_connection_that_drops_leaves_nothing_in_the_cache(self):
        self.far_program(f'("{WARPSIGHT}" "$@" <&3 &) 3<&0 | dd bs=1 count=3000 2>/dev/null')
        self.assertIn("the connection was lost", self.error("info", "gpu1:trace.json"))
        self.assertEqual(list(self.cache.iterdir()), [])

    def test_an_interrupt_ends_the_work_there(self):
        os.mkfifo(self.home / "endless.json")
        command = [WARPSIGHT, "info", "gpu1:endless.json"]
        with (
            subprocess.Popen(command, env=self.environment, stderr=subprocess.DEVNULL) as client,
            (self.home / "endless.json").open("wb", buffering=0) as pipe,
        ):
            pipe.write(b'{"traceEvents":[')
            client.send_signal(signal.SIGINT)
            self.assertEqual(client.wait(), 130)
            event = b'{"ph":"X","name":"a","ts":1,"dur":1,"pid":1,"tid":1},' * 1000
            self.assertRaises(BrokenPipeError, self.until, lambda: not pipe.write(event))
        self.until(lambda: not list((self.server / "tmp").iterdir()))
        self.assertEqual(list(self.cache.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
