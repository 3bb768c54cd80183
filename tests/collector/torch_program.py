"""Things that PyTorch programs do, each under a range of its name. torch_test.py records it."""

import ctypes
import os
import signal
import sys
import threading

# Before PyTorch brings the real libcupti, which needs the real driver.
ctypes.CDLL(sys.argv[1])
driver = ctypes.CDLL("libcuda.so.1")
driver.cuInit(0)
kernel = ctypes.c_void_p()
driver.cuModuleGetFunction(ctypes.byref(kernel), None, b"fake_kernel")

import torch  # noqa: E402
from torch.profiler import record_function  # noqa: E402


class Launching(torch.autograd.Function):
    @staticmethod
    def forward(_: object, tensor: torch.Tensor) -> torch.Tensor:
        driver.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, None, None)
        return tensor * 2

    @staticmethod
    def backward(_: object, gradient: torch.Tensor) -> torch.Tensor:
        return Launching.forward(None, gradient)


class Items(torch.utils.data.Dataset):
    def __len__(self) -> int:
        return 6

    def __getitem__(self, index: int) -> torch.Tensor:
        return torch.full((2,), index).cumsum(0)


def with_stack() -> None:
    torch.ones(
        2, 1, 2, 1, 2, 3, dtype=torch.bfloat16
    ).sigmoid()  # The line that the test looks for.


def on_thread() -> None:
    torch.ones(1).cosh()
    handed_over.__exit__(None, None, None)


class Dying(torch.autograd.Function):
    @staticmethod
    def forward(_: object, __: torch.Tensor) -> None:
        os.kill(os.getpid(), signal.SIGSEGV)


Launching.apply(torch.ones(1, requires_grad=True)).backward()
with_stack()
list(torch.utils.data.DataLoader(Items(), num_workers=2, multiprocessing_context="fork"))

handed_over = record_function("handed over").__enter__()
thread = threading.Thread(target=on_thread)
thread.start()
thread.join()

torch.cuda.nvtx.range_push("from torch.cuda.nvtx")
torch.cuda.nvtx.range_pop()

with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
    torch.ones(1).sinh()
print(sum(event.name == "aten::sinh" for event in profile.events()), flush=True)

with record_function("last"):
    Dying.apply(torch.ones(1))
