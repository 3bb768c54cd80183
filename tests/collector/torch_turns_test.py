"""The ends of steps in real PyTorch programs, as `ab` sees them."""

import json
import shlex
import subprocess
import unittest

from rig import ROOT
from turns_test import AbCase

PYTHON = shlex.quote(subprocess.check_output([ROOT / "scripts/pytorch"], text=True).strip())

TRAINING = """
class Twice(torch.optim.SGD):
    def step(self):
        return super().step()
torch.optim.SGD(model.parameters())
optimizers = [Twice(model.parameters()), torch.optim.Adam(model.parameters())]
for batch in torch.utils.data.DataLoader(torch.ones(60, 4), num_workers=1):
    for _ in range(3):
        model(batch).sum().backward()
    for optimizer in optimizers:
        optimizer.step()
"""

# The transform, the encoder and the compiled function's module are not the root.
GENERATION = """
compiled = torch.compile(lambda x: model(x) + 1, backend="eager", fullgraph=True)
encoder, decoder = torch.nn.Linear(4, 4), torch.nn.Sequential(model, torch.nn.Sequential(model))
x = encoder(encoder(compiled(torch.ones(4))))
for _ in range(62):
    x = compiled(decoder(torch.nn.Tanh()(x))).detach()
assert torch._dynamo.utils.counters["stats"]["unique_graphs"] <= 2
assert not decoder._forward_hooks and pickle.dumps(decoder)
"""

INFERENCE = """
import sys, torch
model = torch.nn.Linear(64, 64).requires_grad_(False)
for _ in range(50):
    x = model(torch.ones(64, 64))
    for _ in range(int(sys.argv[1])):
        x = torch.tanh(x @ model.weight)
"""


class Steps(AbCase):
    def test_an_optimizer_and_a_root_module_each_give_one_step_for_a_round_of_the_loop(self):
        head = "import pickle, torch\nmodel = torch.nn.Linear(4, 4)\n"
        for name, text in (("train.py", TRAINING), ("generate.py", GENERATION)):
            (self.folder / name).write_text(head + text)
        self.ab(f"{PYTHON} train.py", f"{PYTHON} generate.py", "--runs", 1, "--warm-up", 0)
        query = "select json ->> 'steps' from metadata where key = 'warpsight_timing'"
        self.assertEqual(self.rows(query), [(60,), (60,)])

    def test_the_recorded_calls_of_a_root_module_are_steps_that_explain_the_change(self):
        (self.folder / "infer.py").write_text(INFERENCE)
        sides = (f"{PYTHON} infer.py {products}" for products in (16, 8))
        self.ab(*sides, "--runs", 1)
        rows = json.loads(self.warpsight("diff", self.output, "--format", "summary").stdout)
        self.assertEqual({row["is_per_step"] for row in rows["largest_changes"]}, {True})
        before, after = self.rows(
            "select count(*) * 1.0 / count(distinct s.number) from steps s join ops o on "
            "o.run = s.run and o.start_ns between s.start_ns and s.end_ns "
            "where o.name = 'aten::tanh' group by s.run order by 1 desc"
        )
        self.assertEqual((before, after), ((16,), (8,)))


if __name__ == "__main__":
    unittest.main(defaultTest="Steps")
