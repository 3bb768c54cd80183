#!/usr/bin/env python3
"""Trains one layer on several ranks of the CPU. Rank 2 is made late on purpose: its data is slow.

warpsight record -o job.warpsight -- torchrun --nproc-per-node 3 examples/late_rank.py
warpsight analyze job.warpsight
"""

import time

import torch
from torch import distributed, nn
from torch.utils.data import DataLoader

LATE_RANK = 2
STEPS = 8
BATCH = 32
WIDTH = 256


def load(samples: list[torch.Tensor]) -> torch.Tensor:
    if distributed.get_rank() == LATE_RANK:
        time.sleep(0.05)  # Stands in for a slow disk.
    return torch.stack(samples)


def main() -> None:
    distributed.init_process_group("gloo")
    model = nn.parallel.DistributedDataParallel(nn.Linear(WIDTH, WIDTH))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for batch in DataLoader(torch.randn(STEPS * BATCH, WIDTH), BATCH, collate_fn=load):
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
