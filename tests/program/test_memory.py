"""`warpsight memory` and `diff` on simulated snapshots, traces and Nsight exports."""

import contextlib
import gzip
import json
import os
import pickle
import random
import sqlite3
import unittest
from pathlib import Path
from typing import Any

from program import AFTER, WARPSIGHT, ProgramTest, Word
from snapshots import BASE, MIB, Snapshot, frames, training


class MemoryTest(ProgramTest):
    def file(self, content: Any, name: str = "input") -> Path:
        value = content.value() if isinstance(content, Snapshot) else content
        (self.folder / name).write_bytes(value if isinstance(value, bytes) else pickle.dumps(value))
        return self.folder / name

    def ask(self, *words: Word) -> Any:
        return json.loads(self.output_of(WARPSIGHT, *words, "--format", "json"))

    def memory(self, content: Any, *options: str) -> Any:
        return self.ask("memory", self.file(content), *options)["runs"][0]

    def device(self, content: Any, *options: str) -> Any:
        return self.memory(content, *options)["devices"][0]

    def codes(self, content: Any) -> list[str]:
        return [finding["code"] for finding in self.memory(content)["findings"]]


def in_mib(rows: Any, key: str = "bytes") -> dict[str, float]:
    return {row["name"]: row[key] / MIB for row in rows}


class Snapshots(MemoryTest):
    def test_the_peak_by_kind_line_and_op(self) -> None:
        device = self.device(training())
        self.assertEqual((device["peak_bytes"], device["allocations"]), (75 * MIB, 20))
        self.assertEqual(
            in_mib(device["kinds_at_peak"]),
            {
                "activations": 30,
                "optimizer state": 20,
                "parameters": 10,
                "gradients": 10,
                "temporaries": 5,
            },
        )
        top = device["at_peak"][0]
        self.assertEqual(top["where"], {"function": "forward", "file": "model.py", "line": 20})
        by_op = in_mib(self.device(training(), "--by", "op")["at_peak"])
        self.assertEqual((by_op["aten::add"], by_op["MmBackward0"]), (30, 15))
        self.assertEqual(self.codes(training()), [])

    def test_any_moment(self) -> None:
        self.assertEqual(self.device(training(), "--at", "25us")["at"]["allocated_bytes"], 40 * MIB)
        self.assertIn("outside", self.execute(WARPSIGHT, "memory", "input", "--at", "1s").stderr)

    def test_a_part(self) -> None:
        device = self.device(training(), "--from", "25us", "--to", "35us")
        keys = ("start_bytes", "peak_bytes", "peak_offset_ns", "allocations")
        self.assertEqual([device[key] for key in keys], [40 * MIB, 50 * MIB, 5000, 1])

    def test_every_protocol_and_compression(self) -> None:
        value = training(steps=200).value()
        expected = self.device(value)
        for protocol in range(2, 6):
            self.assertEqual(self.device(gzip.compress(pickle.dumps(value, protocol))), expected)

    def test_the_order_within_a_microsecond_decides_the_peak(self) -> None:
        snapshot = training()
        for entry in snapshot.history:
            entry["time_us"] = 5
        self.assertEqual(self.device(snapshot)["peak_bytes"], 75 * MIB)
        for entry in snapshot.history:
            del entry["time_us"]
        device = self.device(snapshot)
        self.assertEqual(device["peak_bytes"], 75 * MIB)
        self.assertIn("no times", " ".join(device["notes"]))

    def test_a_history_that_was_cut_anywhere_keeps_the_last_peak_and_the_end(self) -> None:
        whole = training(leak=1)
        expected = self.device(whole)
        for lost in range(1, 45, 4):
            value = whole.value()
            value["device_traces"] = [whole.history[lost:]]
            device = self.device(value)
            for key in ("peak_bytes", "end_bytes", "reserved_bytes"):
                self.assertEqual(device[key], expected[key], (lost, key))
        value["device_traces"] = [whole.history[4:]]
        device = self.device(value)
        self.assertEqual(device["frees_without_allocation"], 2)
        self.assertIn("was cut short", " ".join(device["notes"]))
        self.assertIn("2 frees have no allocation", " ".join(device["notes"]))

    def test_with_no_history_it_gives_what_is_alive(self) -> None:
        value = training().value()
        for form in (value["segments"], value | {"device_traces": [[]]}):
            device = self.device(form)
            self.assertEqual((device["peak_bytes"], device["peak_offset_ns"]), (30 * MIB, None))
            self.assertEqual(
                in_mib(device["kinds_at_peak"]), {"optimizer state": 20, "parameters": 10}
            )

    def test_blocks_from_before_pytorch_2_1(self) -> None:
        history = [{"addr": BASE + 1024, "real_size": 100, "frames": frames("a.py:1:f")}]
        blocks = [
            {"size": 1024, "state": "inactive"},
            {"size": 512, "state": "active_allocated", "history": history},
        ]
        device = self.device([{"address": BASE, "total_size": 1536, "blocks": blocks}])
        self.assertEqual(
            [(r["name"], r["bytes"]) for r in device["at_peak"]], [("f (a.py:1)", 100)]
        )
        self.assertEqual(device["segments_at_peak"][0]["largest_gap_bytes"], 1024)

    def test_expandable_segments_are_unmapped_in_other_pieces(self) -> None:
        snapshot = Snapshot()
        snapshot.log("segment_map", 20, 20)
        snapshot.log("segment_map", 40, 20)
        snapshot.allocate(30, 25)
        snapshot.free(30)
        snapshot.log("segment_unmap", 10, 40)
        snapshot.segments = {0: 10, 50: 10}
        device = self.device(snapshot)
        self.assertEqual(
            (device["peak_reserved_bytes"], device["reserved_bytes"]), (60 * MIB, 20 * MIB)
        )
        self.assertEqual(device["segments_at_peak"][0]["allocated_bytes"], 25 * MIB)

    def test_saving_exporting_and_sql(self) -> None:
        snapshot = training(leak=2)
        snapshot.fail(500, 7, "train.py:12:main")
        expected = self.memory(snapshot)
        for command, name in (("import", "saved.warpsight"), ("export", "saved.json")):
            self.output_of(WARPSIGHT, command, "input", "-o", name)
            again = self.ask("memory", name)["runs"][0]
            self.assertEqual(again["findings"], expected["findings"])
            self.assertEqual(again["devices"], expected["devices"])
        for query, row in (
            ("select sum(bytes) from allocations where freed_ns is null", [42 * MIB]),
            ("select sum(bytes) from memory_segments", [87 * MIB]),
            ("select bytes, device_free_bytes from failed_allocations", [500 * MIB, 7 * MIB]),
        ):
            rows = self.ask("sql", "saved.warpsight", query)["rows"]
            self.assertEqual([list(each.values()) for each in rows], [row])

    def test_text_from_a_snapshot_stays_text(self) -> None:
        snapshot = Snapshot()
        snapshot.allocate(0, 1, "<script>.py:1:\x1b[2J<img src=x>")
        snapshot.fail(9, 0, "<script>.py:1:\x1b[2J<img src=x>")
        text = self.output_of(WARPSIGHT, "memory", self.file(snapshot), "--report", "page.html")
        self.assertNotIn("\x1b", text)
        self.assertNotIn("<img", (self.folder / "page.html").read_text())


def gaps() -> Snapshot:
    """Four segments of 100 MiB, each kept by a block of 10 in its middle."""
    snapshot = Snapshot()
    for at in range(0, 400, 100):
        snapshot.reserve(at, 100)
        snapshot.allocate(at + 40, 10, "train.py:5:pin")
    return snapshot


class Findings(MemoryTest):
    def test_growth_names_its_line(self) -> None:
        (finding,) = self.memory(training(leak=3))["findings"]
        self.assertEqual(
            (finding["code"], finding["where"]["function"], finding["bytes_per_step"]),
            ("memory_growth", "remember", 3 * MIB),
        )

    def test_with_no_steps_backward_passes_stand_for_them(self) -> None:
        snapshot = training(leak=3)
        snapshot.annotations = []
        self.assertIn("3.00 MiB a backward pass", self.memory(snapshot)["findings"][0]["title"])

    def test_a_cache_that_fills_up_and_a_queue_do_not_grow(self) -> None:
        cache = training(steps=12, leak=1)
        kept = [e for e in cache.history if e["frames"] == frames("train.py:11:remember")]
        for entry in kept[7:]:
            cache.history.remove(entry)
            del cache.blocks[(entry["addr"] - BASE) // MIB]
        self.assertEqual(self.codes(cache), [])
        queue = training(steps=12, leak=1)
        for entry in [e for e in queue.history if e["frames"] == frames("train.py:11:remember")]:
            older = {"action": "free_completed", "addr": entry["addr"] + 999 * MIB}
            queue.history.insert(queue.history.index(entry), entry | older)
        self.assertEqual(self.codes(queue), [])

    def test_gaps_are_fragmentation_and_an_idle_cache_is_not(self) -> None:
        (finding,) = self.memory(gaps())["findings"]
        self.assertEqual((finding["code"], finding["bytes"]), ("fragmentation", 360 * MIB))
        cached = training()
        cached.segments[1000] = 900
        self.assertEqual(self.codes(cached), [])

    def test_whether_a_failed_allocation_would_have_fitted(self) -> None:
        for asked, free, fits, words in (
            (200, 20, True, "largest free piece was about 50.00 MiB"),
            (400, 20, False, "20.00 MiB was missing"),
            (200, 300, True, "a limit of the process"),
        ):
            snapshot = gaps()
            snapshot.fail(asked, free, "train.py:8:step")
            finding = self.memory(snapshot)["findings"][0]
            self.assertEqual(
                [finding[key] for key in ("code", "bytes", "would_have_fitted")],
                ["out_of_memory", asked * MIB, fits],
            )
            self.assertEqual(finding["where"]["function"], "step")
            self.assertIn(words, finding["evidence"])
            self.assertIn("pin (train.py:5), with 40.00 MiB", finding["evidence"])


class Comparing(MemoryTest):
    def gate(self, before: Any, after: Any, percent: str = "10") -> int:
        sides = self.file(before, "before"), self.file(after, "after")
        return self.execute(WARPSIGHT, "diff", *sides, "--fail-if-larger", percent).returncode

    def test_the_lines_add_up_to_the_change_also_when_they_moved(self) -> None:
        after = training(activations=50)
        for entry in after.history:
            for frame in entry["frames"]:
                frame["line"] += frame["filename"] == "train.py"
        change = self.ask("diff", self.file(training(), "a"), self.file(after, "b"))["memory"]
        self.assertEqual((change["before_bytes"], change["delta_bytes"]), (75 * MIB, 20 * MIB))
        self.assertEqual(in_mib(change["lines"], "delta_bytes"), {"forward (model.py:20)": 20})
        self.assertEqual(in_mib(change["kinds"], "delta_bytes"), {"activations": 20})

    def test_snapshots_get_no_verdict_on_time(self) -> None:
        sides = self.file(training(steps=1), "a"), self.file(training(steps=9), "b")
        self.assertEqual(self.ask("diff", *sides)["verdict"], "inconclusive")
        self.assertTrue(self.output_of(WARPSIGHT, "diff", *sides).startswith("The peak of GPU"))

    def test_the_gate(self) -> None:
        failed = training(activations=1)
        failed.fail(900, 0)
        trace = AFTER.read_bytes()
        self.assertEqual(self.gate(training(), training(activations=37)), 0)
        self.assertEqual(self.gate(training(), training(activations=38)), 1)
        self.assertEqual(self.gate(training(), training(), "0"), 0)
        self.assertEqual(self.gate(training(), failed), 1)
        self.assertEqual(self.gate(training(), training().value()["segments"]), 3)
        self.assertEqual(self.gate(trace, trace), 3)
        self.assertIsNone(self.ask("diff", "before", "after")["memory"])


class OtherSources(MemoryTest):
    def test_the_marks_of_a_trace_and_their_totals(self) -> None:
        def mark(time: int, size: int, address: int, total: int, name: str = "[memory]") -> Any:
            args = {"Device Type": 1, "Device Id": 0, "Bytes": size, "Addr": address}
            args |= {"Total Allocated": total, "Total Reserved": 9000}
            return {"ph": "i", "name": name, "pid": 1, "tid": 1, "ts": time, "args": args}

        op = {"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1, "ts": 5, "dur": 9}
        marks = [mark(10, 500, 1, 1500), mark(20, -200, 2, 1300), mark(30, -500, 1, 800)]
        trace = json.dumps([op, *marks, mark(40, 7000, 0, 800, "[OutOfMemory]")]).encode()
        run = self.memory(trace, "--by", "op")
        device = run["devices"][0]
        keys = ("peak_bytes", "start_bytes", "end_bytes", "frees_without_allocation")
        self.assertEqual([device[key] for key in keys], [1500, 1000, 800, 1])
        self.assertEqual(
            (device["at_peak"][1]["name"], device["reserved_bytes"]), ("aten::mm", 9000)
        )
        self.assertEqual(
            (run["findings"][0]["bytes"], run["findings"][0]["would_have_fitted"]), (7000, True)
        )

    def test_nsight(self) -> None:
        pid = 7 << 24
        with contextlib.closing(sqlite3.connect(self.folder / "report.sqlite")) as database:
            database.executescript(f"""
                CREATE TABLE StringIds(id, value); INSERT INTO StringIds VALUES (1, 'cudaMalloc');
                CREATE TABLE NVTX_EVENTS(start, end, eventType, globalTid, text);
                INSERT INTO NVTX_EVENTS VALUES (10, 90, 59, {pid + 9}, 'set up');
                CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId,
                    nameId);
                INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (15, 25, {pid + 9}, 5, 1);
                CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS(start, globalPid, deviceId, address,
                    bytes, memKind, memoryOperationType, correlationId);
                INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (40, {pid}, 0, 16, 800, 2, 1, 7),
                    (20, {pid}, 0, 16, 800, 2, 0, 5), (30, {pid}, 0, 32, 64, 1, 0, 6),
                    (50, {pid}, 0, 48, 300, 2, 0, 8)""")
        gpu, host = self.ask("memory", "report.sqlite", "--by", "op")["runs"][0]["devices"]
        self.assertEqual((gpu["peak_bytes"], gpu["end_bytes"], host["peak_bytes"]), (800, 300, 64))
        self.assertEqual(gpu["at_peak"][0]["name"], "set up")

    def test_a_run_with_none_says_how_to_get_them(self) -> None:
        self.assertIn("record --memory", self.output_of(WARPSIGHT, "memory", AFTER))


class MakesAFolder:
    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, ("made",)


class BadPickles(MemoryTest):
    def refusal(self, content: Any) -> str:
        done = self.execute(WARPSIGHT, "memory", self.file(content).name)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertTrue(done.stderr.startswith("warpsight: input: "), done.stderr)
        return done.stderr

    def test_nothing_is_run_and_the_name_is_given(self) -> None:
        for protocol in range(2, 6):
            content = pickle.dumps({"segments": [MakesAFolder()]}, protocol)
            self.assertIn("'posix.mkdir'", self.refusal(content))
        self.assertIn("REDUCE", self.refusal(b"\x80\x04N)R."))
        self.assertIn("BINPERSID", self.refusal(b"\x80\x04NQ."))
        self.assertFalse((self.folder / "made").exists())

    def test_damage_and_other_pickles(self) -> None:
        for content, cause in (
            ({"weights": [1, 2]}, "not a PyTorch memory snapshot"),
            (pickle.dumps(training().value())[:-99], "cut off"),
            (b"\x80\x04" + b"](" * 5000, "nested more than 100"),
            (b"\x80\x04" + b"]" * 999_999, "nested too deeply"),
            (b"\x80\x04j\xff\xff\xff\x7f.", "has not given"),
            (b"\x80\x04Nr\xff\xff\xff\x7f.", "out of order"),
            (b"\x80\x04\x8d" + b"\xff" * 8, "over 64 MiB"),
            (b"\x80\x04NNa.", "no list"),
            (b"\x80\x04e.", "never begun"),
        ):
            self.assertIn(cause, self.refusal(content))

    def test_repeated_references_and_cycles_are_bounded(self) -> None:
        segment = {"address": 1, "total_size": 9, "blocks": [{"size": 1, "state": "active"}] * 9000}
        self.assertIn("again and again", self.refusal({"segments": [segment] * 9000}))
        value = training().value()
        value["device_traces"][0][1]["frames"].append(value)
        self.assertEqual(self.device(value)["peak_bytes"], 75 * MIB)

    def test_entries_that_make_no_sense_are_counted(self) -> None:
        snapshot = training()
        snapshot.history += [{"action": "alloc"}, snapshot.history[1] | {"size": -5}]
        warnings = self.execute(WARPSIGHT, "memory", self.file(snapshot)).stderr
        self.assertIn("could not be read", warnings)
        self.assertIn("impossible time or size", warnings)

    def test_changed_bytes_give_a_report_or_an_error(self) -> None:
        chance = random.Random(1)
        whole = pickle.dumps(training(steps=5, leak=1).value())
        statuses = set()
        for _ in range(150):
            content = bytearray(whole)
            content[chance.randrange(2, len(content))] = chance.randrange(256)
            statuses.add(self.execute(WARPSIGHT, "memory", self.file(bytes(content))).returncode)
        self.assertEqual(statuses, {0, 2})


if __name__ == "__main__":
    unittest.main()
