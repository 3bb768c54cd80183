"""record --memory with real PyTorch on the CPU. What is on a GPU here is simulated."""

import json
import signal
import unittest

from rig import ROOT, Case
from torch_test import HERE, PYTHON

PROGRAM = HERE / "memory_program.py"


class Memory(Case):
    def memory(self, source=None):
        return self.report("memory", source or self.output)["runs"][0]

    def test_allocations_and_the_peak_equal_those_of_torch_profiler(self):
        self.finish(self.start(PYTHON, PROGRAM, "profile", "theirs.json"))
        events = json.loads((self.folder / "theirs.json").read_text())["traceEvents"]
        marks = [
            e["args"]
            for e in sorted(events, key=lambda e: float(e.get("ts", 0)))
            if e.get("name") == "[memory]"
        ]
        printed = self.record("--memory", "--", PYTHON, PROGRAM, "train", 4).stdout
        self.assertEqual(self.warnings(), [])
        sizes = [
            size
            for (size,) in self.rows(
                "select bytes from allocations order by allocated_ns limit 99999"
            )
        ]
        self.assertGreater(len(sizes), 500)
        (ours,), (theirs,) = self.memory()["devices"], self.memory("theirs.json")["devices"]
        self.assertEqual(
            sizes, [mark["Bytes"] for mark in marks if mark["Bytes"] > 0][: len(sizes)]
        )
        self.assertEqual(ours["allocations"], sum(mark["Bytes"] > 0 for mark in marks))
        self.assertEqual(ours["peak_bytes"], max(mark["Total Allocated"] for mark in marks))
        self.assertEqual(theirs["peak_bytes"], ours["peak_bytes"])

        weights = int(printed.split()[0])
        kinds = {row["name"]: row["bytes"] for row in ours["kinds_at_peak"]}
        self.assertEqual(kinds["parameters"], weights)
        self.assertAlmostEqual(kinds["optimizer state"], 2 * weights, delta=100)  # And its counts.
        self.assertIn(".self_attn", " ".join(row["name"] for row in ours["layers_at_peak"]))
        self.assertEqual(self.memory()["findings"], [])

    def test_the_programs_own_profiler_still_gets_them(self):
        self.record("--memory", "--", PYTHON, PROGRAM, "profile", "theirs.json")
        ours, theirs = (self.memory(each)["devices"][0] for each in (self.output, "theirs.json"))
        self.assertEqual(ours["allocations"], theirs["allocations"])

    def test_a_few_steps_know_what_was_allocated_before_them(self):
        printed = self.record("--memory", "--steps", 3, "--", PYTHON, PROGRAM, "train", 60).stdout
        (device,) = self.memory()["devices"]
        kinds = {row["name"]: row["bytes"] for row in device["kinds_at_peak"]}
        self.assertEqual(kinds["parameters"], int(printed.split()[0]))
        self.assertNotIn("unknown", kinds)

    def test_a_killed_program_has_its_failures(self):
        self.record("--memory", "--", PYTHON, PROGRAM, "fail", 2, status=128 + signal.SIGKILL)
        run = self.memory()
        on_gpu, on_host = run["findings"]
        self.assertEqual(
            (on_gpu["device"], on_gpu["bytes"], on_gpu["would_have_fitted"]), ("GPU 0", 1500, True)
        )
        self.assertEqual(
            (on_host["bytes"], on_host["where"]["function"]), (1 << 48, "ask_for_too_much")
        )
        self.assertEqual(
            [run["devices"][0][key] for key in ("peak_bytes", "reserved_bytes")], [900, 2000]
        )
        self.assertIn("died of SIGKILL", " ".join(run["devices"][1]["notes"]))

    def test_the_example_leaks_until_it_is_fixed(self):
        example = ["--memory", "--", PYTHON, ROOT / "examples/leak.py"]
        self.record(*example)
        self.warpsight("record", "-o", "fixed.warpsight", *example, "--fixed")
        (finding,) = self.memory()["findings"]
        self.assertEqual(
            (finding["code"], finding["where"]["function"]), ("memory_growth", "confidence")
        )
        self.assertEqual(self.memory("fixed.warpsight")["findings"], [])
        change = self.report(
            "diff", "fixed.warpsight", self.output, "--fail-if-larger", 10, status=1
        )
        self.assertEqual(change["memory"]["lines"][0]["where"]["function"], "confidence")


if __name__ == "__main__":
    unittest.main()
