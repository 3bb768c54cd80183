"""A training loop to record, whose loader can be made slow."""

import torch
from torch import nn
from torch.utils.data import DataLoader, default_collate

torch.set_num_threads(1)
model = nn.Sequential(nn.Linear(256, 256), nn.GELU(), nn.Linear(256, 256))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)


def train(steps: int, padding: int = 0) -> None:
    def pad_rows(rows: list[torch.Tensor]) -> torch.Tensor:
        total = 0
        for i in range(padding):
            total += i % 7
        return default_collate(rows)

    for batch in DataLoader(torch.ones(steps * 4, 64, 256), batch_size=4, collate_fn=pad_rows):
        optimizer.zero_grad()
        model(batch).mean().backward()
        optimizer.step()
