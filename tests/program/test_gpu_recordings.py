"""Real recordings from a GPU. The right values follow from the programs."""

import json
import unittest
from pathlib import Path
from typing import Any

from program import FIXTURES, WARPSIGHT, ProgramTest, Word

SAXPY = FIXTURES / "gpu-saxpy.warpsight"
GRAPH = FIXTURES / "gpu-graph.warpsight"
# tests/collector/gpu_training.py on an H100, with `--item --log 100` and then with `--item`.
LOGGING = FIXTURES / "gpu-logging-before.json.gz"
NO_LOGGING = FIXTURES / "gpu-logging-after.json.gz"
MADE_UP_METRICS = FIXTURES / "made-up-saxpy-ncu.txt"


class GpuRecordings(ProgramTest):
    def report(self, *words: Word) -> Any:
        return json.loads(self.output_of(WARPSIGHT, *words, "--format", "json"))

    def rows(self, file: Path, query: str) -> list[tuple[Any, ...]]:
        return [tuple(row.values()) for row in self.report("sql", file, query)["rows"]]

    def test_each_step_of_saxpy_has_a_copy_and_a_kernel_on_each_stream(self) -> None:
        query = (
            "select w.kind, count(*), count(distinct stream), sum(w.args ->> 'bytes') "
            "from gpu_work w join ranges r on r.id = w.op_id group by 1 order by 1"
        )
        self.assertEqual(
            self.rows(SAXPY, query), [("kernel", 20, 2, None), ("memcpy", 10, 1, 160 << 20)]
        )

    def test_each_replay_of_a_graph_owns_its_ten_kernels(self) -> None:
        query = (
            "select count(*) from kernels k join api_calls c on c.id = k.launch_id "
            "join ranges r on r.id = c.parent_id where r.name = 'replay' group by r.id"
        )
        self.assertEqual(self.rows(GRAPH, query), [(10,)] * 10)

    def test_replayed_kernels_get_the_ops_of_the_capture_in_their_run(self) -> None:
        query = (
            "select o.name, k.name like '%OnSelf_add%', k.name like '%MulFunctor%', count(*) "
            "from kernels k join ops o on o.id = k.op_id where o.duration_ns = 0 group by 1, 2, 3"
        )
        expected = [("aten::add_", 1, 0, 50), ("aten::mul_", 0, 1, 50)]
        self.assertEqual(self.rows(GRAPH, query), expected)

    def test_no_work_begins_before_its_launch(self) -> None:
        query = (
            "select min(w.start_ns > c.start_ns), count(c.id) = count(*) "
            "from gpu_work w left join events c on c.id = w.launch_id"
        )
        for file in (SAXPY, GRAPH):
            self.assertEqual(self.rows(file, query), [(1, 1)])

    def test_removing_a_sampled_function_is_predicted_as_it_turned_out(self) -> None:
        predicted = self.report("what-if", LOGGING, "--remove", "log_metrics")["predicted_ns"]
        measured = self.report("path", NO_LOGGING)["step_time_ns"]
        self.assertAlmostEqual(predicted / measured, 1, delta=0.02)
        self.assertEqual(self.report("diff", LOGGING, NO_LOGGING)["verdict"], "faster")

    def test_occupancy_follows_from_the_launch_and_the_device(self) -> None:
        # An SM of the H200 holds 2048 threads, and 8192 blocks of 256 go over its 132 SMs.
        ours = self.output_of(WARPSIGHT, "kernel", SAXPY, "saxpy", "--metrics", MADE_UP_METRICS)
        self.assertRegex(ours, rf"Blocks an SM +{2048 // 256}\n")
        self.assertRegex(ours, rf"  Waves +{8192 / (132 * 8):.2f}\n")
        self.assertRegex(ours, r"Achieved Occupancy +75")


if __name__ == "__main__":
    unittest.main()
