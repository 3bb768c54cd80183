#!/usr/bin/env python3
"""Trains a small transformer on made-up text, on a GPU if there is one.

warpsight record --shapes -- python examples/train.py
warpsight ab --before 'python examples/train.py' --after 'python examples/train.py --fused'
"""

import argparse
import math
import time

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

VOCABULARY = 256
WIDTH = 64
HEADS = 4
BATCH = 4


def attention_by_hand(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    length = query.size(-2)
    scores = query @ key.transpose(-2, -1) / math.sqrt(query.size(-1))
    is_future = torch.ones(length, length, dtype=torch.bool, device=query.device).triu(1)
    return scores.masked_fill(is_future, -math.inf).softmax(-1) @ value


class Block(nn.Module):
    def __init__(self, is_fused: bool) -> None:
        super().__init__()
        self.is_fused = is_fused
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        with torch.profiler.record_function("attention"):
            heads = self.project(tokens).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
            if self.is_fused:
                attended = functional.scaled_dot_product_attention(*heads, is_causal=True)
            else:
                attended = attention_by_hand(*heads)
            tokens = tokens + self.mix(attended.transpose(1, 2).flatten(2))
        with torch.profiler.record_function("feed forward"):
            return tokens + self.feed_forward(tokens)


class Training:
    def __init__(self, steps: int, length: int, is_fused: bool = False, workers: int = 0) -> None:
        torch.manual_seed(0)
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        text = torch.randint(VOCABULARY, (steps * BATCH, length + 1))
        self.batches = DataLoader(TensorDataset(text), BATCH, num_workers=workers)
        self.model = nn.Sequential(
            nn.Embedding(VOCABULARY, WIDTH),
            Block(is_fused),
            Block(is_fused),
            nn.Linear(WIDTH, VOCABULARY),
        ).to(self.device)
        self.optimizer = torch.optim.AdamW(self.model.parameters())

    def run(self) -> float:
        """Returns the last loss."""
        for (batch,) in self.batches:
            text = batch.to(self.device)
            guesses = self.model(text[:, :-1])
            loss = functional.cross_entropy(guesses.flatten(0, 1), text[:, 1:].flatten())
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
        return float(loss.item())


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a small transformer.")
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--length", type=int, default=256, help="of a sequence")
    parser.add_argument("--fused", action="store_true", help="use PyTorch's fused attention")
    parser.add_argument("--workers", type=int, default=0, help="processes that load data")
    options = parser.parse_args()
    training = Training(options.steps, options.length, options.fused, options.workers)
    start = time.perf_counter()
    loss = training.run()
    print(f"loss {loss:.4f}, trained in {time.perf_counter() - start:.6f} s")


if __name__ == "__main__":
    main()
