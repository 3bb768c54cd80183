#!/usr/bin/env python3
"""Trains a small model on the CPU, and leaks on purpose: it keeps a metric with its graph.

warpsight record --memory -o leak.warpsight -- python examples/leak.py
warpsight record --memory -o fixed.warpsight -- python examples/leak.py --fixed
warpsight memory leak.warpsight
warpsight diff fixed.warpsight leak.warpsight --fail-if-larger 10
"""

import sys

import torch
from torch import nn

STEPS = 20
BATCH = 256
WIDTH = 512


def confidence(logits: torch.Tensor) -> torch.Tensor:
    return logits.softmax(dim=-1).amax(dim=-1).mean()


def main() -> None:
    model = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, 4 * WIDTH))
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(BATCH, WIDTH)
    labels = torch.randint(4 * WIDTH, (BATCH,))
    history = []
    for _ in range(STEPS):
        optimizer.zero_grad()
        logits = model(batch)
        nn.functional.cross_entropy(logits, labels).backward()
        optimizer.step()
        # One number, but with no detach() its graph holds the whole softmax.
        history.append(confidence(logits.detach() if "--fixed" in sys.argv else logits))


if __name__ == "__main__":
    main()
