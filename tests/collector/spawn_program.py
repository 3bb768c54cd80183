"""Two ranks that learn their numbers from an argument. torch_test.py records it."""

import os

import torch
from torch.distributed import init_process_group, irecv, send


def work(rank: int) -> None:
    init_process_group("gloo", f"file://{os.getcwd()}/store", rank=rank, world_size=2)
    torch.ones(5 + rank).cumprod(0)
    if rank == 1:
        send(torch.ones(1), 0)
    else:
        pending = irecv(torch.empty(1), 1)
        torch.ones(1).tanh()
        pending.wait()
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    torch.multiprocessing.start_processes(work, nprocs=2, start_method="fork")
    for layout in (torch.strided, torch.jagged):
        torch.nested.nested_tensor([torch.ones(2, 3), torch.ones(4, 3)], layout=layout).neg()
    torch.empty(0).neg()
    if hasattr(torch, "float4_e2m1fn_x2"):
        torch.empty(2, dtype=torch.float4_e2m1fn_x2).ravel()
