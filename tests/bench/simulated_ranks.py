"""Traces of a simulated data-parallel job, one rank at a time, with one planted straggler."""

import json
import random
from pathlib import Path

STEPS = 10
# Microseconds.
KERNEL, JITTER, LATE, TRANSFER = 100, 20, 1500, 200


def write_rank(folder, rank, world, straggler, layers=100, buckets=20, numbered=True):
    """Each bucket's all-reduce follows its layers, and ends when the last rank has entered it."""
    own = random.Random(rank)
    clock = 1_700_000_000_000_000 + own.randrange(30_000)
    events = []

    def add(category, name, start, duration, on_gpu=False, **args):
        place = {"pid": 0, "tid": 7} if on_gpu else {"pid": 100, "tid": 100}
        if on_gpu:
            args.update(device=0, stream=7)
        times = {"ts": clock + start, "dur": duration}
        events.append({"ph": "X", "cat": category, "name": name, **place, **times, "args": args})

    def launch(op, kernel, start, duration, **args):
        link = len(events)
        add("cpu_op", op, start - 15, 12)
        add("cuda_runtime", "cudaLaunchKernel", start - 12, 6, correlation=link)
        add("kernel", kernel, start, duration, on_gpu=True, correlation=link, **args)

    now = 0
    shared = random.Random(0)
    for step in range(STEPS):
        began = now
        for bucket in range(buckets):
            time = now + 20 + own.randrange(JITTER)
            if bucket == 0 and rank == straggler:
                add(
                    "user_annotation",
                    "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__",
                    now,
                    LATE,
                )
                time += LATE
            for layer in range(bucket * layers // buckets, (bucket + 1) * layers // buckets):
                kernel = f"void simulated::gemm_{layer}<float, 128, 64>(float const*, float*, int)"
                launch(f"aten::op_{layer}", kernel, time, KERNEL)
                time += KERNEL
            now += 20 + JITTER + layers // buckets * KERNEL + (LATE if bucket == 0 else 0)
            now += TRANSFER + shared.randrange(50)
            group = {"Process Group Name": "0", "Collective name": "allreduce"}
            if numbered:
                group["Seq"] = step * buckets + bucket
            launch("nccl:all_reduce", "ncclDevKernel_AllReduce_Sum_f32", time, now - time, **group)
        add("user_annotation", f"ProfilerStep#{step}", began, now - began)
    path = Path(folder, f"rank{rank}.json")
    info = {"rank": rank, "world_size": world}
    path.write_text(json.dumps({"distributedInfo": info, "traceEvents": events}))
    return path
