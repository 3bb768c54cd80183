"""warpsight.record() in real programs. CUDA is a fake, which says nothing of a GPU."""

import json
import signal
import unittest
from pathlib import Path

import warpsight
from installed import COMMANDS, ROOT, Case

RIG = ROOT / "build" / "tests" / "collector" / "rig"
CUDA = f"""
import ctypes, warpsight
cuda = ctypes.CDLL("libcuda.so.1")
ctypes.CDLL("{RIG}/libcupti-fake.so")
def launch(name, count):
    kernel = ctypes.c_void_p()
    cuda.cuModuleGetFunction(ctypes.byref(kernel), None, name)
    for _ in range(count):
        cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None)
def start():
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)
"""


def calls(path: str, name: str) -> int:
    rows = warpsight.open(path).report("table").rows
    return sum(row["calls"] for row in rows if row["name"] == name)


class Blocks(Case):
    def test_each_block_holds_just_its_own_work(self) -> None:
        said = self.python(
            """
import os, threading, torch, warpsight
from loop import train
train(2)
environment = dict(os.environ)
with warpsight.record("first.warpsight", shapes=True):
    train(12)
train(3)
try:
    with warpsight.record("raised.warpsight") as raised:
        train(5)
        raise KeyError("planted")
except KeyError:
    print(raised.notes)
for steps in (2, 7):
    with warpsight.record("again.warpsight"):
        thread = threading.Thread(target=train, args=(steps,))
        thread.start(), thread.join()
with warpsight.record("workers.warpsight"):
    loader = torch.utils.data.DataLoader(range(3), num_workers=1, collate_fn=lambda _: torch.eye(2))
    list(loader)
with warpsight.record("slow.warpsight"):
    train(12, padding=1_000_000)
print(sorted(name for name in os.environ if os.environ[name] != environment.get(name)))
print(warpsight.diff("first.warpsight", "slow.warpsight").verdict)
"""
        ).splitlines()
        for name, steps in {"first": 12, "raised": 5, "again": 7}.items():
            self.assertEqual(calls(f"{name}.warpsight", "aten::gelu"), steps)
        self.assertGreaterEqual(calls("workers.warpsight", "aten::eye"), 3)
        self.assertIn("The block was left by KeyError", said[0])
        self.assertNotRegex(said[1], "PYTHONPATH|LD_PRELOAD|WARPSIGHT_SESSION")
        self.assertEqual(said[2], "slower")
        first = warpsight.open("first.warpsight")
        self.assertIn(
            "[[4,64,256],[]]",
            str(list(first.table(by="shape", filter="^aten::gelu$")["group"])).replace(" ", ""),
        )
        self.assertLessEqual({"0", "1", "2"}, set(first.layers()["path"]))

    def test_a_block_that_raises_spares_a_good_file(self) -> None:
        self.python(
            """
import contextlib, torch, warpsight
with warpsight.record("run.warpsight"):
    torch.ones(1), torch.ones(1)
with contextlib.suppress(KeyError), warpsight.record("run.warpsight") as broken:
    torch.ones(1)
    raise KeyError
assert broken.path.name == "run.failed.warpsight", broken.path
"""
        )
        self.assertEqual(calls("run.warpsight", "aten::ones"), 2)
        self.assertEqual(calls("run.failed.warpsight", "aten::ones"), 1)

    def test_pytorch_may_be_imported_later(self) -> None:
        self.python(
            """
import warpsight
with warpsight.record("run.warpsight", memory=True, stacks=True):
    import torch
    kept = torch.ones(1_000_000)
"""
        )
        self.assertEqual(calls("run.warpsight", "aten::ones"), 1)
        self.assertEqual(
            warpsight.open("run.warpsight").memory().to_pandas()["bytes"][0], 4_000_000
        )

    def test_a_block_is_saved_when_its_program_is_killed(self) -> None:
        self.python(
            """
import os, torch, warpsight
with warpsight.record("run.warpsight"):
    torch.ones(3)
    os.kill(os.getpid(), 9)
""",
            status=-signal.SIGKILL,
        )
        self.wait_for(Path("run.warpsight").exists)
        self.assertEqual(calls("run.warpsight", "aten::ones"), 1)

    def test_what_cannot_be_recorded_is_refused_before_the_block(self) -> None:
        Path("notes.txt").write_text("mine")
        said = self.python(
            """
import os, signal, sys, time, types, warpsight
def refused(path, **options):
    try:
        with warpsight.record(path, **options): print("ran")
    except warpsight.Error as error:
        print(error, flush=True)
sys.modules["torch"] = types.ModuleType("torch")
refused("run.warpsight", memory=True)
del sys.modules["torch"]
refused("notes.txt")
refused("no/folder.warpsight")
refused("run.warpsight", shapes=True)
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.08)
try:
    refused("interrupted.warpsight")
except KeyboardInterrupt:
    print("interrupted")
with warpsight.record("run.warpsight"):
    refused("inner.warpsight")
if os.fork() == 0:
    os._exit(refused("child.warpsight") or 0)
os.wait()
"""
        ).splitlines()
        causes = [
            "prepare",
            "notes.txt: ",
            "no/folder",
            "restarts",
            "interrupted",
            "already",
            "forked",
        ]
        self.assertEqual(len(said), len(causes), said)
        for line, cause in zip(said, causes, strict=True):
            self.assertIn(cause, line)
        self.assertEqual(Path("notes.txt").read_text(), "mine")
        self.assertEqual([path.name for path in self.folder.glob("*.warpsight")], ["run.warpsight"])

    def test_a_program_under_the_launcher_is_told_so(self) -> None:
        program = "import warpsight\nwith warpsight.record('inner.warpsight'): pass"
        words = ("record", "--", COMMANDS / "python", "-c", program)
        self.assertIn(
            "recorded already", self.execute(COMMANDS / "warpsight", *words, status=1).stderr
        )

    @unittest.skipIf(not RIG.exists(), "build/ has no fake driver")
    def test_cuda_may_start_before_inside_or_between_blocks(self) -> None:
        self.environment |= {"LD_LIBRARY_PATH": str(RIG), "FAKE_CUPTI_DECODER": f"{RIG}/real-cupti"}
        for when, beginning in {
            "before": "start()",
            "inside": "with warpsight.record('other.warpsight'): start()",
            "between": "warpsight.prepare(); start()",
        }.items():
            with self.subTest(when):
                self.python(
                    f"""{CUDA}
{beginning}
for name, count in (("first", 3), ("second", 5)):
    launch(b"outside", 2)
    with warpsight.record(name + ".warpsight"): launch(name.encode(), count)
    launch(b"outside", 2)
"""
                )
                for name, count in (("first", 3), ("second", 5)):
                    run = warpsight.open(f"{name}.warpsight")
                    self.assertEqual(
                        list(run.sql("select name from kernels")["name"]), [name] * count
                    )
                    self.assertEqual(run.info().devices[0]["name"], "Fake GPU")
                    self.assertEqual("CUDA had started" in str(run.info()), when == "before")


class Notebook(Case):
    def test_the_example_runs(self) -> None:
        self.environment |= {
            "JUPYTER_RUNTIME_DIR": str(self.folder),
            "IPYTHONDIR": str(self.folder),
        }
        self.python(
            f"""
import nbclient, nbformat
notebook = nbformat.read({str(ROOT / "examples" / "notebook.ipynb")!r}, 4)
nbclient.NotebookClient(notebook, timeout=600).execute()
nbformat.write(notebook, "done.ipynb")
"""
        )
        cells = json.loads(Path("done.ipynb").read_text())["cells"]
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        pages = ["".join(each["data"]["text/html"]) for each in outputs if "data" in each]
        analysis, table, layers, comparison = pages
        self.assertIn("<svg", analysis)
        self.assertIn("aten::", table)
        self.assertIn("Linear", layers)
        self.assertIn("faster", comparison)


if __name__ == "__main__":
    unittest.main()
