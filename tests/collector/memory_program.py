"""A small transformer to record with --memory: memory_program.py MODE [ARGUMENT]"""

import contextlib
import ctypes
import os
import signal
import sys
import time

import torch
from torch import nn

mode = sys.argv[1]
torch.set_num_threads(1)
torch.manual_seed(0)


def train(steps):
    model = nn.TransformerEncoder(
        nn.TransformerEncoderLayer(16, 2, 32, batch_first=True), 2, enable_nested_tensor=False
    )
    optimizer = torch.optim.Adam(model.parameters())
    batch = torch.randn(2, 8, 16)
    times = []
    for _ in range(steps):
        began = time.perf_counter()
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
        times.append(time.perf_counter() - began)
    print(sum(each.nbytes for each in model.parameters()), sorted(times)[steps // 2])
    return model, optimizer


def profiler(**options):
    return torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], **options)


def ask_for_too_much():
    torch.empty(1 << 48, dtype=torch.uint8)


def simulate_gpu():
    """Reports as PyTorch's CUDA allocator does, through the same symbols."""
    size, gpu = ctypes.c_int64, ctypes.c_uint16(1)
    symbols = ctypes.CDLL(None)
    usage = symbols._ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE
    with torch.profiler.record_function("on the GPU"):
        usage(size(4096), size(600), size(600), size(2000), gpu)
        usage(size(8192), size(300), size(900), size(2000), gpu)
        usage(size(4096), size(-600), size(300), size(2000), gpu)
        symbols._ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE(
            size(1500), size(300), size(2000), gpu
        )


if mode == "profile":
    with profiler(profile_memory=True) as profile:
        kept = train(4)
    profile.export_chrome_trace(sys.argv[2])
elif mode == "time":
    options = dict.fromkeys(sys.argv[3:], True)
    with profiler(**options) if options else contextlib.nullcontext():
        train(int(sys.argv[2]))
        sys.stdout.flush()
        if options:
            os._exit(0)  # The profiler's own processing is not timed, and takes long.
else:
    kept = train(int(sys.argv[2]))
    if mode == "fail":
        simulate_gpu()
        with contextlib.suppress(RuntimeError):
            ask_for_too_much()
        os.kill(os.getpid(), signal.SIGKILL)
