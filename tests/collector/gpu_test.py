"""Real programs on a real GPU; without one, all is skipped. WARPSIGHT_PYTHON chooses the Python."""

import functools
import json
import os
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any

from gpu_programs import LAUNCHES
from rig import ROOT, WARPSIGHT, Case, Finished, Word

PROGRAMS = Path(__file__).with_name("gpu_programs.py")
TRAINING = Path(__file__).with_name("gpu_training.py")
WITH_OP = "gpu_work w join host_events o on o.id = w.op_id"


@functools.cache
def python() -> str:
    given = os.environ.get("WARPSIGHT_PYTHON")
    return given or subprocess.check_output([ROOT / "scripts/pytorch"], text=True).strip()


@unittest.skipUnless(Path("/dev/nvidiactl").exists(), "there is no NVIDIA GPU")
class GpuCase(Case):
    def program(self, *words: Word, status: int = 0) -> Finished:
        return self.record("-q", "--", python(), "-B", PROGRAMS, *words, status=status)

    def work_by_op(self) -> dict[str, int]:
        return dict(self.rows(f"select o.name, count(*) from {WITH_OP} group by 1"))

    def needs(self, module: str) -> None:
        probe = f"import importlib.util as u; exit(u.find_spec('{module}') is None)"
        if subprocess.call([python(), "-c", probe]) != 0:
            self.skipTest(f"{module} is not installed")


class Activity(GpuCase):
    def test_the_self_test_passes(self) -> None:
        checks = self.report("doctor", "--self-test")["checks"]
        self.assertEqual({check["result"] for check in checks}, {"ok"})

    def test_ops_launch_the_kernels_that_torch_profiler_sees(self) -> None:
        said = self.finish(self.start(python(), ROOT / "examples/against_profiler.py", WARPSIGHT))
        self.assertIn("They agree.", said.stdout)
        self.assertNotIn("GPU work: 0 ", said.stdout)

    def test_no_launch_of_many_is_lost_and_each_is_one_call(self) -> None:
        self.program("add_often", 200_000)
        self.assertEqual(self.work_by_op(), {"aten::add_": 200_000})
        frequent = [name for name, count in self.counts("api_calls").items() if count >= 200_000]
        self.assertEqual(frequent, ["cudaLaunchKernel"])
        self.assertEqual(self.warnings(), [])

    def test_kernels_lie_between_their_launch_and_the_wait_for_them(self) -> None:
        self.program("one_at_a_time", 10)
        launches, early, late = self.rows(
            "select count(*), sum(k.start_ns < c.start_ns), sum(k.end_ns > r.end_ns) "
            "from kernels k join events c on c.id = k.launch_id join events o on o.id = k.op_id "
            "join events r on r.id = o.parent_id"
        )[0]
        self.assertEqual((launches, early, late), (self.counts("ranges")["one"], 0, 0))

    def test_gpu_time_is_what_cuda_events_measure(self) -> None:
        by_events = float(self.program("timed_by_events").stdout) * 1e6
        span = self.value(
            f"select max(w.end_ns) - min(w.start_ns) from {WITH_OP} "
            "join events r on r.id = o.parent_id join events t on t.id = r.parent_id "
            "where t.name = 'timed'"
        )
        self.assertAlmostEqual(span / by_events, 1, delta=0.02)

    def test_each_kernel_of_a_graph_is_under_its_replay(self) -> None:
        self.program("graph")
        query = "select count(*) from kernels k join api_calls c on c.id = k.launch_id where c.name"
        self.assertEqual(self.value(f"{query} = 'cudaGraphLaunch'"), 100)
        work = self.work_by_op()
        self.assertEqual((work["aten::add_"], work["aten::mul_"]), (51, 51))

    def test_a_graph_from_before_the_capture_has_its_ops_shapes_and_modules(self) -> None:
        options = ("--between-profiler-calls", "--shapes")
        self.record(*options, "--", python(), "-B", PROGRAMS, "graphed_model")
        self.assertNotIn("(graph replay)", self.work_by_op())
        shapes = self.rows(
            f"select distinct o.args ->> '$.\"Input Dims\"[1]' from {WITH_OP} "
            "where o.name = 'aten::addmm' order by 1"
        )
        self.assertEqual(shapes, [("[8,128]",), ("[8,64]",)])
        modules = self.report("layers", self.output)["runs"][0]["modules"]
        self.assertLessEqual({"0", "1", "2"}, {m["path"] for m in modules if m["gpu_total_ns"]})

    def test_a_stream_waits_for_the_copy_on_another(self) -> None:
        self.program("streams")
        waits = self.rows(
            "select a.name, b.name, count(*), min(b.start_ns >= a.end_ns) from dependencies d "
            "join events a on a.id = d.from_id join events b on b.id = d.to_id "
            "where d.kind = 'stream_wait' group by 1, 2"
        )
        copies = ("Memcpy HtoD (Pinned -> Device)", "Memcpy DtoD (Device -> Device)")
        self.assertEqual(waits, [(*copies, 10, 1)])

    def test_triton_kernels_have_their_launch(self) -> None:
        self.program("compiled")
        launched, all_of_them = self.rows(
            "select count(op_id), count(*) from kernels where name like 'triton%'"
        )[0]
        self.assertEqual(launched, all_of_them)
        self.assertGreater(launched, 10)

    def test_copies_have_their_direction_size_and_stream(self) -> None:
        self.program("streams")
        copies = self.rows("select name, sum(bytes), max(stream) from copies group by 1 order by 1")
        self.assertEqual(
            [copy[:2] for copy in copies],
            [
                ("Memcpy DtoD (Device -> Device)", 40 << 20),
                ("Memcpy DtoH (Device -> Pageable)", 40 << 20),
                ("Memcpy HtoD (Pinned -> Device)", 40 << 20),
            ],
        )
        self.assertEqual(len({copy[2] for copy in copies}), 2)

    def test_the_ranges_of_nccl_end_and_describe_their_collective(self) -> None:
        torchrun = ("-m", "torch.distributed.run", "--standalone", "--nproc-per-node", 1)
        self.record("-q", "--", python(), "-B", *torchrun, PROGRAMS, "distributed", "nccl")
        self.assertEqual(self.counts("ranges")["ncclAllReduce"], 10)
        self.assertEqual(self.counts("events where is_unclosed"), {})
        described = self.rows(
            "select args ->> 'In msg nelems', args ->> 'Group size', "
            "count(distinct args ->> 'Seq'), count(distinct args ->> 'Process Group Name') "
            "from ranges where name = 'ncclAllReduce' group by 1, 2"
        )
        self.assertEqual(described, [(4 * 512 * 513, 1, 10, 1)])

    def test_two_ranks_on_one_gpu_are_two_runs(self) -> None:
        torchrun = ("-m", "torch.distributed.run", "--standalone", "--nproc-per-node", 2)
        self.record("-q", "--", python(), "-B", *torchrun, PROGRAMS, "distributed", "gloo")
        query = f"select count(*) from {WITH_OP} where o.name = 'aten::addmm' group by w.run"
        first, second = self.rows(query)
        self.assertEqual(first, second)

    def test_a_fork_loses_and_repeats_nothing(self) -> None:
        self.program("fork")
        self.assertEqual(self.work_by_op(), {"aten::add_": 2 * LAUNCHES})

    def test_torch_profiler_takes_over_and_sees_its_kernels(self) -> None:
        for when, ours in (("late", {"aten::add_": LAUNCHES}), ("early", {})):
            finished = self.program("own_profiler", when)
            self.assertEqual((int(finished.stdout), self.work_by_op()), (LAUNCHES, ours))
            self.assertIn("ran torch.profiler", finished.stderr)

    def test_finished_work_outlives_a_bad_end(self) -> None:
        for name, status in (("killed", 137), ("failed_kernel", 1), ("exits_while_busy", 0)):
            with self.subTest(name):
                self.program(name, status=status)
                self.assertEqual(self.work_by_op()["aten::add_"], LAUNCHES)
                self.assertNotEqual(self.warnings(), [])

    def test_only_what_is_between_profiler_calls_is_captured(self) -> None:
        self.record("--between-profiler-calls", "--", python(), "-B", PROGRAMS, "profiler_calls")
        self.assertEqual(self.work_by_op(), {"aten::add_": 3 * LAUNCHES})

    def test_cupy_may_start_cuda_before_torch_is_imported(self) -> None:
        self.needs("cupy")
        self.program("cupy_before_torch")
        self.assertEqual(self.work_by_op()["aten::add_"], LAUNCHES)
        self.assertEqual(self.value("select count(*) from kernels where name like 'cupy_%'"), 1)

    def test_jax_kernels_are_in_its_ranges(self) -> None:
        self.needs("jax")
        self.environment["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        self.program("jax_steps")
        in_ranges = self.value("select count(op_id) from kernels")
        self.assertGreaterEqual(in_ranges, 10)

    @unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc")
    def test_a_program_with_the_static_runtime(self) -> None:
        self.finish(self.start("nvcc", ROOT / "examples/saxpy.cu", "-o", "saxpy"))
        self.record("--between-profiler-calls", "--", "./saxpy")
        self.assertEqual(self.work_by_op(), {"step": 8 * 3})
        grid = self.value("select distinct grid from kernels")
        self.assertEqual(json.loads(grid), [8192, 1, 1])


class Captures(GpuCase):
    def assert_whole_steps(self, count: int) -> None:
        steps = self.report("analyze", self.output)["runs"][0]["steps"]
        self.assertEqual([step["state"] for step in steps], ["steady"] * count)
        launched = self.rows(
            "select count(k.id) from steps s join api_calls c on c.start_ns between s.start_ns "
            "and s.end_ns left join kernels k on k.launch_id = c.id group by s.number"
        )
        self.assertEqual(launched, launched[:1] * count)
        self.assertGreater(launched[0][0], 50)
        self.assertEqual(self.warnings(), [])

    def test_steps_have_all_their_kernels_however_far_behind_the_gpu_is(self) -> None:
        for options in ("--batch 2", "--batch 128", "--graph"):
            with self.subTest(options):
                self.record("--steps", 5, "--", python(), "-B", TRAINING, *options.split())
                self.assert_whole_steps(5)

    def test_no_launch_loses_its_kernel_where_a_duration_ends(self) -> None:
        words = ("-o", self.output, "--delay", "20s", "--duration", "1s", "--", python(), "-B")
        recorder = self.start(
            WARPSIGHT, "record", *words, TRAINING, "--batch", 2, "--until", "stop"
        )
        self.addCleanup((self.folder / "stop").touch)
        assert recorder.stderr
        self.assertIn("capture has ended", recorder.stderr.readline())
        (self.folder / "stop").touch()
        self.finish(recorder)
        self.assertGreater(self.value("select count(*) from kernels"), 1000)
        self.assertEqual(self.warnings(), [])

    def test_a_running_program_is_captured_again_and_again(self) -> None:
        words = ("-o", "job.warpsight", "--on-demand", "--", python(), "-B", TRAINING)
        recorder = self.start(WARPSIGHT, "record", "-q", *words, "--until", "stop")
        self.addCleanup((self.folder / "stop").touch)
        assert recorder.stderr
        self.assertIn("warpsight capture", recorder.stderr.readline())
        for count in (3, 4, 6):
            asking = ("--recording", "job.warpsight", "-o", self.output, "--steps", count)
            self.warpsight("capture", *asking)
            self.assert_whole_steps(count)
        (self.folder / "stop").touch()
        self.finish(recorder)

    def test_blocks_have_their_kernels_when_cuda_was_started_first(self) -> None:
        self.needs("warpsight")
        self.finish(self.start(python(), "-B", PROGRAMS, "blocks"))
        for block in range(3):
            self.output = self.folder / f"{block}.warpsight"
            self.assertEqual(self.work_by_op(), {"aten::add_": LAUNCHES + block})
            self.assertEqual(self.warnings(), [])


class Memory(GpuCase):
    def memory(self) -> tuple[Any, Any]:
        run = self.report("memory", self.output)["runs"][0]
        (gpu,) = (device for device in run["devices"] if device["device"] is not None)
        return gpu, run["findings"]

    def test_the_peak_is_pytorchs_and_the_weights_are_known(self) -> None:
        for options in ((), ("--steps", 3)):
            printed = self.record("--memory", *options, "--", python(), "-B", TRAINING).stdout
            weights, peak = map(int, printed.split()[1:3])
            gpu, findings = self.memory()
            kinds = {row["name"]: row["bytes"] for row in gpu["kinds_at_peak"]}
            self.assertEqual((gpu["peak_bytes"], findings), (peak, []))
            self.assertAlmostEqual(kinds["parameters"] / weights, 1, delta=0.05)

    def test_a_leak_has_its_line(self) -> None:
        self.record("--memory", "--", python(), "-B", TRAINING, "--leak")
        (leak,) = self.memory()[1]
        self.assertEqual((leak["where"]["function"], leak["bytes_per_step"]), ("remember", 4 << 20))

    def test_a_request_that_is_too_large_is_reported(self) -> None:
        self.record("--memory", "--", python(), "-B", PROGRAMS, "too_large", status=1)
        (failure,) = self.memory()[1]
        self.assertEqual(
            (failure["bytes"], failure["would_have_fitted"], failure["where"]["function"]),
            (1 << 42, False, "too_large"),
        )

    @unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc")
    def test_a_program_with_no_pytorch_has_the_drivers_blocks(self) -> None:
        self.finish(self.start("nvcc", ROOT / "examples/saxpy.cu", "-o", "saxpy"))
        self.record("--memory", "--", "./saxpy")
        self.assertEqual(self.memory()[0]["peak_bytes"], 32 << 20)


class Turns(GpuCase):
    def test_turns_give_the_step_times_that_the_programs_have_alone(self) -> None:
        sides = [[python(), "-B", str(TRAINING), "--steps", "80", "--blocks", n] for n in "45"]
        alone = [float(self.finish(self.start(*side)).stdout.split()[0]) * 1e9 for side in sides]
        before, after = map(shlex.join, sides)
        report = self.report(
            "ab", "-o", self.output, "--before", before, "--after", after, "--runs", 3
        )
        self.assertEqual((report["verdict"], report["pairs"]["took_turns"]), ("slower", 3))
        step = report["metrics"]["step_time"]
        for timed, true in zip((step["before_ns"], step["after_ns"]), alone, strict=True):
            self.assertAlmostEqual(timed / true, 1, delta=0.05)
        self.assertEqual(self.warnings(), [])
        self.assertEqual(len(set(self.rows("select count(*) from kernels group by run"))), 2)
        self.assertNotIn("cuCtxSynchronize", self.counts("api_calls"))


if __name__ == "__main__":
    unittest.main()
