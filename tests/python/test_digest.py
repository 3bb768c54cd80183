"""Digests on a real Dask cluster of local workers, and on Python's own executors."""

import concurrent.futures
import os
import signal
import sys
import threading
import unittest
from pathlib import Path

import warpsight
from distributed import Client
from installed import ROOT, Case

sys.path.append(str(ROOT / "tests" / "bench"))
from simulated_ranks import write_rank  # noqa: E402


class Digests(Case):
    def simulated_job(self, ranks=6, straggler=4):
        return [write_rank(".", rank, ranks, straggler, 10, 2) for rank in range(ranks)]

    def test_dask_finds_the_straggler_of_the_traces(self):
        traces = self.simulated_job(16, 11)
        options = dict(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
        with Client(**options) as client:
            digests = warpsight.digest(traces, "digests", client.get_executor())
        job = digests.open().analyze().job
        self.assertEqual(job["costliest_rank"], 11)
        self.assertEqual(job, warpsight.open(traces).analyze().job)
        self.assertEqual(job, self.command_json("analyze", "digests")["job"])

    def test_a_lost_rank_makes_the_job_partial_and_no_old_digest_stands_in(self):
        traces = self.simulated_job()
        self.assertEqual(warpsight.digest(traces, "digests").lost, {})
        traces[2].write_text("")
        with self.assertWarnsRegex(
            warpsight.ProfileWarning, "partial: 1 of 6.*rank2.json: it is empty"
        ):
            digests = warpsight.digest(traces, "digests")
        self.assertEqual(list(digests.lost), ["rank2.json"])
        limits = " ".join(warpsight.open("digests").analyze().job["limits"])
        self.assertIn("only 5 of its 6 ranks are open, and rank 2 is missing", limits)

    def test_a_worker_that_dies_is_named(self):
        os.mkfifo("endless.json")
        with concurrent.futures.ProcessPoolExecutor(1) as pool:
            worker = pool.submit(os.getpid).result()

            def kill_it_while_it_reads():
                with open("endless.json", "w"):
                    os.kill(worker, signal.SIGKILL)

            threading.Thread(target=kill_it_while_it_reads).start()
            with self.assertWarnsRegex(warpsight.ProfileWarning, "endless.json: its worker failed"):
                digests = warpsight.digest([*self.simulated_job(), "endless.json"], "digests", pool)
        self.assertEqual(len(digests.files), 6)

    def test_traces_of_one_name_stay_apart(self):
        for rank, trace in enumerate(self.simulated_job(2, 1)):
            Path(f"node{rank}").mkdir()
            trace.rename(f"node{rank}/trace.json")
        digests = warpsight.digest(["node0/trace.json", "node1/trace.json"], "digests")
        self.assertEqual(digests.open().analyze().job["costliest_rank"], 1)
        with self.assertRaisesRegex(warpsight.Error, "no input gave a digest.*nothing.json"):
            warpsight.digest("nothing.json", "digests")


if __name__ == "__main__":
    unittest.main()
