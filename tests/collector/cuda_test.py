"""The shipped library against a fake driver and libcupti. None of this says how a GPU behaves."""

import json
import os
import shutil
import signal
import sys
import unittest

from rig import FAKE_CUPTI, FAKE_GPU, RIG, ROOT, TARGET, Case, Finished, Word

KERNEL = "void scale<float>(float*, int)"


class OnFakeGpu(Case):
    def setUp(self) -> None:
        super().setUp()
        self.environment |= FAKE_GPU

    def record_cuda(self, *words: Word, trouble: str = "", status: int = 0) -> Finished:
        self.environment["FAKE_CUPTI"] = trouble
        return self.record("--cupti", FAKE_CUPTI, *words, status=status)

    def kernels_by_range(self) -> dict[str, int]:
        return dict(
            self.rows(
                "select r.name, count(*) from kernels k left join ranges r on r.id = k.op_id "
                "group by 1"
            )
        )


class DriverMemory(OnFakeGpu):
    @unittest.skipIf("WARPSIGHT_SANITIZED" in os.environ, "Python cannot load a sanitized library")
    def test_allocations_are_recorded_only_when_asked_for(self) -> None:
        program = """import ctypes
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
for size in (4096, 100):
    cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_size_t()), ctypes.c_size_t(size))"""
        for options, expected in (([], []), (["--memory"], [(0, 4096), (0, 100)])):
            self.record_cuda(*options, "--", sys.executable, "-c", program)
            self.assertEqual(self.rows("select device, bytes from allocations"), expected)


class GraphsAndWaits(OnFakeGpu):
    def test_a_replayed_kernel_has_the_ranges_of_its_capture(self) -> None:
        expected = [
            ("bare", "(graph replay)", "cuGraphLaunch", 3),
            ("inner", "inner", "first", 1),
            ("inner", "inner", "second", 2),
            ("outer", "first", "cuGraphLaunch", 1),
            ("outer", "second", "cuGraphLaunch", 2),
            ("worker", "on a worker", "cuGraphLaunch", 3),
        ]
        later = "--between-profiler-calls"
        for trouble, options in (("", []), ("", [later]), ("no clones", []), ("cuda12.0", [later])):
            with self.subTest(trouble=trouble, options=options):
                self.record_cuda(*options, "--", TARGET, "graphs", trouble=trouble)
                found = self.rows(
                    "select k.name, o.name as op, p.name as outer_op, count(*) from kernels k "
                    "join events o on o.id = k.op_id join events p on p.id = o.parent_id "
                    "group by 1, 2, 3"
                )
                self.assertEqual((found, self.warnings()), (expected, []))
        nodes = self.value("select count(distinct args ->> 'graph node id') from kernels")
        self.assertEqual(nodes, 8)

    def test_work_depends_on_the_last_work_before_the_event_that_it_waits_for(self) -> None:
        for trouble in ("", "cuda12.0", "calls first"):
            with self.subTest(trouble):
                self.record_cuda("--", TARGET, "waits", trouble=trouble)
                found = self.rows(
                    "select a.name, b.name as waiting, d.kind from dependencies d join events a on "
                    "a.id = from_id join events b on b.id = to_id order by 1"
                )
                pairs = [("a2", "b1"), ("a3", "c1"), ("b2", "c1")]
                self.assertEqual(found, [(*pair, "stream_wait") for pair in pairs])
        waits = self.rows(
            "select s.name, s.args ->> 'wait_on_stream', c.name as call from events s left join "
            "api_calls c on c.args ->> 'correlation' = s.args ->> "
            "'wait_on_cuda_event_record_corr_id' where s.kind = 'sync' order by s.start_ns"
        )
        self.assertEqual([wait[1] for wait in waits], [None, 13, 13, 14, 15, 15])
        self.assertEqual(waits[-1], ("Event Sync", 15, "cuEventRecord"))

    def test_collectives_are_counted_before_the_capture_too(self) -> None:
        finished = self.record_cuda("--between-profiler-calls", "--", TARGET, "collectives")
        if "no payloads" in finished.stdout:
            self.skipTest("these NVTX headers have no payloads")
        keys = ("Collective name", "Process Group Name", "Seq", "Group size", "Out msg nelems")
        calls = [json.loads(args) for (args,) in self.rows("select args from ranges order by id")]
        self.assertEqual(
            [tuple(call.get(key) for key in keys) for call in calls],
            [
                ("allreduce", "000000000000000a", 7, 8, 4096),
                ("send", "000000000000000a", None, 8, 64),
                ("allgather", "000000000000000a", 8, 8, 800),
                ("allgather", "000000000000000b", 4, None, None),
            ],
        )
        self.assertEqual((calls[0]["Reduction"], calls[1]["Peer in group"]), ("max", 4))
        rates = self.report("roofline", self.output)["runs"][0]["collectives"]
        self.assertIn(("allgather", 800), [(rate["name"], rate["bytes"]) for rate in rates])


class Activity(OnFakeGpu):
    def test_every_kernel_is_linked_to_its_launch_and_range_across_many_buffers(self) -> None:
        self.record_cuda("--", TARGET, "cuda", 20_000)
        self.assertEqual(
            self.rows(
                "select k.name, r.name as range, c.name as call, count(*) from kernels k "
                "join api_calls c on c.id = k.launch_id join ranges r on r.id = k.op_id "
                "group by 1, 2, 3, c.tid"
            ),
            [(KERNEL, "launching", "cuLaunchKernel", 20_000)] * 2,
        )
        self.assertEqual(self.warnings(), [])

    def test_records_keep_their_details(self) -> None:
        self.record_cuda("--", TARGET, "cuda", 1)
        self.assertEqual(
            self.rows(
                "select distinct device, stream, grid, block, registers, shared_memory from kernels"
            ),
            [(0, 7, "[4,1,1]", "[64,1,1]", 16, 1072)],
        )
        self.assertEqual(
            self.rows("select name, bytes, args ->> 'toDevice' from copies"),
            [("Memcpy PtoP (Device -> Device)", 512, 1)],
        )
        self.assertEqual(
            self.counts("events where kind in ('api', 'sync', 'overhead')"),
            {
                "cuDevicePrimaryCtxRetain": 1,
                "cuLaunchKernel": 2,
                "cuMemcpyPeer": 1,
                "cuStreamSynchronize": 1,
                "Stream Sync": 1,
                "Resource": 1,
            },
        )
        ((name, properties),) = self.rows("select name, properties from devices")
        self.assertEqual((name, json.loads(properties)["numSms"]), ("Fake GPU", 108))

    def test_ranks_that_each_see_one_gpu_get_their_own_device_and_samples(self) -> None:
        ranks = (
            "for r in 0 1; do CUDA_VISIBLE_DEVICES=$r RANK=$r WORLD_SIZE=2 "
            '"$0" end-cuda-by kill & done; wait; "$0" range end'
        )
        self.record_cuda("--", "sh", "-c", ranks, TARGET)
        self.assertEqual(self.rows("select run, device from kernels order by 1"), [(0, 0), (1, 1)])
        self.assertCountEqual(
            self.rows("select distinct pid, name, series, value from counters where run = 0"),
            [
                ("GPU 0", "SM clock", "MHz", 1400),
                ("GPU 0", "Power", "W", 250.5),
                ("GPU 0", "Temperature", "°C", 61),
                ("GPU 0", "Memory used", "MiB", 1024),
            ],
        )

    def test_mig_instances_are_gpus_with_their_own_memory_and_the_boards_power(self) -> None:
        line = 'for i in 1 2; do CUDA_VISIBLE_DEVICES=MIG-$i "$0" end-cuda-by kill & done; wait'
        self.record_cuda("--", "sh", "-c", f'"$0" range start; {line}; "$0" range end', TARGET)
        self.assertEqual(self.rows("select device from kernels order by 1"), [(0,), (1,)])
        query = "select value from counters where name = '{}' group by pid, value order by 1"
        self.assertEqual(self.rows(query.format("Memory used")), [(11,), (12,)])
        self.assertEqual(self.rows(query.format("Power")), [(250.5,), (250.5,)])

    def test_a_query_is_a_call_and_no_wait(self) -> None:
        for order in ("", "syncs first", "calls first"):
            with self.subTest(order):
                self.record_cuda("--", TARGET, "queries", trouble=order)
                self.assertEqual(
                    self.counts("events where name like '%Query' or name like '%Sync%'"),
                    {
                        "cuStreamQuery": 4,
                        "cuEventQuery": 1,
                        "cuStreamSynchronize": 1,
                        "Stream Sync": 1,
                    },
                )

    def test_a_green_context_has_its_own_streams_and_number_of_sms(self) -> None:
        if self.record_cuda("--", TARGET, "green-context").stdout:
            self.skipTest("these headers have no green contexts")
        # The record of a context is shorter in CUDA 12.1, which has no green ones.
        is_older = self.environment["FAKE_CUPTI_DECODER"].endswith(".so.12")
        self.assertEqual(
            self.rows(
                "select t.thread, args ->> 'green context SMs' from events e "
                "join tracks t on t.id = e.track_id where kind = 'kernel' order by 1"
            ),
            [("stream 7 (context 1)", None), ("stream 7 (context 2)", None if is_older else 16)],
        )

    def test_a_graph_that_the_device_launches_has_its_kernels(self) -> None:
        self.record_cuda("--", TARGET, "device-graph")
        self.assertEqual(self.counts("kernels"), {KERNEL: 1})

    def test_capture_can_follow_the_programs_profiler_calls(self) -> None:
        self.record_cuda("--between-profiler-calls", "--", TARGET, "profiler-calls")
        self.assertEqual(self.kernels_by_range(), {"inside": 2})
        self.assertEqual(self.counts("ranges"), {"inside": 2, "cut": 2})
        self.assertEqual(self.warnings(), [])
        self.record_cuda("--", TARGET, "profiler-calls")
        self.assertEqual(self.kernels_by_range(), {"inside": 2, "outside": 3})
        self.output.unlink()
        said = self.record_cuda("--between-profiler-calls", "--", TARGET, "cuda", 1).stderr
        self.assertIn("never called cudaProfilerStart", said)


class Endings(OnFakeGpu):
    def test_what_cupti_holds_back_is_forced_out_at_exit(self) -> None:
        self.record_cuda("--", TARGET, "end-cuda-by", "exit", trouble="late")
        self.assertEqual(self.kernels_by_range(), {"first": 1, "second": 1})

    def test_a_kill_keeps_what_was_flushed_and_warns_of_the_rest(self) -> None:
        said = self.record_cuda("--", TARGET, "end-cuda-by", "kill", status=128 + signal.SIGKILL)
        self.assertEqual(self.kernels_by_range(), {"first": 1})
        self.assertIn("GPU work may be missing", said.stderr)

    def test_a_kill_long_after_capture_has_ended_loses_nothing(self) -> None:
        words = ("--between-profiler-calls", "--", TARGET, "end-cuda-by", "stop and kill")
        said = self.record_cuda(*words, status=128 + signal.SIGKILL).stderr
        self.assertEqual(self.kernels_by_range(), {"inside": 1})
        self.assertNotIn("may be missing", said)

    def test_a_reset_of_the_device_flushes(self) -> None:
        self.record_cuda("--", TARGET, "end-cuda-by", "reset")
        self.assertEqual(self.kernels_by_range(), {"first": 1})

    def test_a_forked_child_that_exits_does_not_repeat_its_parents_records(self) -> None:
        # A sanitizer would report the threads that the child has inherited in name only.
        self.environment |= {
            "TSAN_OPTIONS": "report_thread_leaks=0",
            "ASAN_OPTIONS": "detect_leaks=0",
        }
        self.record_cuda("--", TARGET, "end-cuda-by", "fork")
        self.assertEqual(self.kernels_by_range(), {"first": 1, "second": 1})

    def test_cupti_is_handed_over_to_the_programs_own_profiler(self) -> None:
        self.record_cuda("--", TARGET, "end-cuda-by", "torch.profiler")
        self.assertEqual(self.kernels_by_range(), {"first": 1})
        self.assertEqual(self.counts("ranges"), {"first": 1, "second": 1})
        self.assertIn("ran torch.profiler, which took over CUPTI", self.warnings()[0])


class Trouble(OnFakeGpu):
    def test_each_failure_of_cupti_is_named_and_host_activity_is_kept(self) -> None:
        for trouble, message in (
            ("refuse", "not recorded: CUPTI said CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"),
            ("subscribed", "not recorded: another profiler or debugger is using CUPTI"),
            ("cuda11", "is not that of CUDA 12 or 13"),
            ("drop", "CUPTI dropped records, so GPU time is missing (6"),
            ("untimed", "Events have no time"),
        ):
            with self.subTest(trouble):
                said = self.record_cuda("--", TARGET, "cuda", 3, trouble=trouble).stderr
                self.assertIn(message, said)
                self.assertEqual(self.counts("ranges"), {"launching": 2})

    def test_without_cupti_host_activity_is_recorded_and_it_says_so(self) -> None:
        said = self.record("--cupti", ROOT / "LICENSE", "--", TARGET, "cuda", 1).stderr
        self.assertIn("libcupti could not be loaded", said)
        self.assertNotIn("only host activity", said)  # That note would give a wrong cause.
        self.assertEqual(self.counts("events"), {"launching": 2})


class Doctor(OnFakeGpu):
    def results(self, *words: Word, status: int = 0) -> dict[str, str]:
        checks = self.report("doctor", *words, status=status)["checks"]
        return {check["check"]: check["result"] for check in checks}

    def test_it_finds_what_is_there(self) -> None:
        self.assertEqual(
            self.results("--python", "no-such-python", "--cupti", FAKE_CUPTI),
            dict.fromkeys(("library", "nvtx", "on_demand", "gpu", "cupti", "nvml"), "ok")
            | dict.fromkeys(("python", "torch"), "missing"),
        )
        self.environment["FAKE_CUPTI"] = "cuda11"
        results = self.results("--python", "false", "--cupti", FAKE_CUPTI, status=1)
        self.assertEqual(results["cupti"], "failed")

    def test_the_self_test_passes_and_fails_when_it_should(self) -> None:
        results = self.results("--self-test", "--cupti", FAKE_CUPTI)
        self.assertEqual((len(results), set(results.values())), (12, {"ok"}))
        for trouble in ("drop", "untimed", "refuse"):
            self.environment["FAKE_CUPTI"] = trouble
            results = self.results("--self-test", "--cupti", FAKE_CUPTI, status=1)
            self.assertEqual(results["kernels"], "failed")

    def test_with_no_gpu_the_self_test_does_not_pass(self) -> None:
        # Hides any real driver too.
        shutil.copy(RIG / "libnvidia-ml.so.1", self.folder / "libcuda.so.1")
        self.environment["LD_LIBRARY_PATH"] = str(self.folder)
        self.assertEqual(self.results("--self-test", status=3), {"gpu": "missing"})

    @unittest.skipUnless(shutil.which("ptxas"), "the CUDA toolkit is not installed")
    def test_the_real_assembler_accepts_the_self_tests_kernels(self) -> None:
        self.environment["FAKE_CUDA_CODE_FILE"] = str(self.folder / "kernels.ptx")
        self.results("--self-test", "--cupti", FAKE_CUPTI)
        self.finish(self.start("ptxas", "-arch=sm_80", "kernels.ptx", "-o", "kernels.cubin"))
        self.assertIn(b"times_two", (self.folder / "kernels.cubin").read_bytes())


if __name__ == "__main__":
    unittest.main()
