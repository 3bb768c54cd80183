"""The shipped library against a fake driver and libcupti. None of this says how a GPU behaves."""

import json
import shutil
import signal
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
        self.assertEqual(
            self.rows(
                "select t.thread, args ->> 'green context SMs' from events e "
                "join tracks t on t.id = e.track_id where kind = 'kernel' order by 1"
            ),
            [("stream 7 (context 1)", None), ("stream 7 (context 2)", 16)],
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
            dict.fromkeys(("library", "nvtx", "gpu", "cupti", "nvml"), "ok") | {"torch": "missing"},
        )
        self.environment["FAKE_CUPTI"] = "cuda11"
        results = self.results("--python", "false", "--cupti", FAKE_CUPTI, status=1)
        self.assertEqual(results["cupti"], "failed")

    def test_the_self_test_passes_and_fails_when_it_should(self) -> None:
        results = self.results("--self-test", "--cupti", FAKE_CUPTI)
        self.assertEqual((len(results), set(results.values())), (10, {"ok"}))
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
