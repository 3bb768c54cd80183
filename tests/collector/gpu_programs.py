"""The programs that gpu_test.py records. Usage: gpu_programs.py NAME [ARGUMENT...]"""

import os
import signal
import sys
import time

LAUNCHES = 100


def add_often(times: int | str = LAUNCHES) -> None:
    import torch

    values = torch.empty(1 << 16, device="cuda")
    with torch.profiler.record_function("adding"):
        for _ in range(int(times)):
            values.add_(1)
        torch.cuda.synchronize()


def one_at_a_time(seconds: str) -> None:
    """Each kernel is waited for, so its launch and the wait bound its time on the host's clock."""
    import torch

    values = torch.empty(1 << 16, device="cuda")
    values.add_(1)
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end:
        with torch.profiler.record_function("one"):
            values.add_(1)
            torch.cuda.synchronize()
        time.sleep(0.002)


def timed_by_events() -> None:
    import torch

    matrix = torch.randn(8192, 8192, device="cuda")
    matrix @ matrix
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    with torch.profiler.record_function("timed"):
        start.record()
        for _ in range(10):
            matrix @ matrix
        end.record()
    end.synchronize()
    print(start.elapsed_time(end))


def graph() -> None:
    import torch

    values = torch.zeros(1 << 16, device="cuda")
    values.add_(1).mul_(1)
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        for _ in range(5):
            values.add_(1).mul_(1)
    for _ in range(10):
        with torch.profiler.record_function("replay"):
            captured.replay()
    torch.cuda.synchronize()


def graphed_model() -> None:
    import torch
    from torch import nn

    model = nn.Sequential(nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 32)).cuda()
    batch = torch.ones(8, 64, device="cuda")
    model(batch)
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        model(batch)
    torch.cuda.profiler.start()
    for _ in range(10):
        captured.replay()
    torch.cuda.synchronize()
    torch.cuda.profiler.stop()


def compiled() -> None:
    import torch

    function = torch.compile(lambda values: (values.sin() * values).relu() + 1)
    values = torch.randn(1 << 20, device="cuda")
    function(values)
    for _ in range(10):
        with torch.profiler.record_function("call"):
            function(values)
    torch.cuda.synchronize()


def streams() -> None:
    import torch

    pinned = torch.empty(1 << 20).pin_memory()
    copying, computing = torch.cuda.Stream(), torch.cuda.Stream()
    with torch.profiler.record_function("overlapped"):
        for _ in range(10):
            with torch.cuda.stream(copying):
                values = pinned.cuda(non_blocking=True)
            computing.wait_stream(copying)
            with torch.cuda.stream(computing):
                values.clone().add_(1).cpu()
    torch.cuda.synchronize()


def distributed(backend: str) -> None:
    import torch
    from torch import distributed, nn

    distributed.init_process_group(backend)
    model = nn.parallel.DistributedDataParallel(nn.Linear(512, 512).cuda())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(10):
        model(torch.randn(64, 512, device="cuda")).sum().backward()
        optimizer.step()
    torch.cuda.synchronize()
    distributed.destroy_process_group()


def fork() -> None:
    add_often()
    child = os.fork()
    if child == 0:
        sys.exit(0)
    assert os.waitpid(child, 0)[1] == 0
    add_often()


def own_profiler(when: str) -> None:
    import torch

    if when == "late":
        add_often()
    with torch.profiler.profile() as profile:
        add_often()
    print(sum("vectorized_elementwise_kernel" in event.name for event in profile.events()))
    add_often()


def killed() -> None:
    add_often()
    time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGKILL)


def failed_kernel() -> None:
    import torch

    add_often()
    torch.empty(4, device="cuda")[torch.tensor([9], device="cuda")].cpu()


def exits_while_busy() -> None:
    import torch

    add_often()
    torch.cuda._sleep(2_000_000_000)


def profiler_calls() -> None:
    import torch

    for _ in range(3):
        add_often(7)
        torch.cuda.profiler.start()
        add_often()
        torch.cuda.profiler.stop()


def blocks() -> None:
    import warpsight

    for block in range(3):
        add_often(7)
        with warpsight.record(f"{block}.warpsight"):
            add_often(LAUNCHES + block)


def too_large() -> None:
    import torch

    add_often()
    torch.empty(1 << 42, dtype=torch.uint8, device="cuda")


def cupy_before_torch() -> None:
    import cupy

    cupy.arange(1000).sum().get()
    add_often()


def jax_steps() -> None:
    import jax

    step = jax.jit(lambda matrix: jax.numpy.tanh(matrix @ matrix))
    matrix = jax.numpy.ones((512, 512))
    for _ in range(10):
        matrix = step(matrix)
    matrix.block_until_ready()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
