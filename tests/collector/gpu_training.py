"""A training loop on a GPU, with costs that can be set for layers, loader, Python and waits.

It prints the mean time of its later steps, and the bytes of its weights and of its peak.
"""

import argparse
import itertools
import os
import time

import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

WIDTH, LENGTH, HEADS = 1024, 256, 8
parser = argparse.ArgumentParser()
parser.add_argument("--steps", type=int, default=40)
parser.add_argument("--batch", type=int, default=64, help="with 2, the host is the limit")
parser.add_argument("--blocks", type=int, default=4)
parser.add_argument("--wide", type=int, default=4096, help="the width of one block's MLP")
parser.add_argument("--workers", type=int, default=0)
parser.add_argument("--read", type=float, default=0, help="ms of waiting for a batch")
parser.add_argument("--log", type=int, default=0, help="thousands of rounds in a step")
parser.add_argument("--item", action="store_true", help="read the loss in each step")
parser.add_argument("--copy", type=int, default=0, help="MB that each step sends to the GPU")
parser.add_argument("--clip", action="store_true")
parser.add_argument("--no-gelu", action="store_true")
parser.add_argument("--graph", action="store_true")
parser.add_argument("--leak", action="store_true")
parser.add_argument("--until", default="", help="go on until this file exists")
options = parser.parse_args()
torch.set_num_threads(1)
torch.manual_seed(0)


def read_file():
    time.sleep(options.read / 1000)


def log_metrics():
    total = 0
    for i in range(options.log * 1000):
        total += i % 7


def remember(kept):
    kept.append(torch.ones(1 << 20, device="cuda"))


class Batches(Dataset):
    def __len__(self):
        return options.steps

    def __getitem__(self, index):
        if options.read:
            read_file()
        return index


class Block(nn.Module):
    def __init__(self, hidden):
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.mlp = nn.Sequential(
            nn.Linear(WIDTH, hidden),
            nn.Identity() if options.no_gelu else nn.GELU(),
            nn.Linear(hidden, WIDTH),
        )

    def forward(self, x):
        heads = self.project(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        x = x + functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        return x + self.mlp(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        widths = [options.wide if block == 2 else 4096 for block in range(options.blocks)]
        self.blocks = nn.ModuleList(Block(width) for width in widths)

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return x


def compute():
    loss = model(inputs).square().mean()
    loss.backward()
    return loss


with torch.device("cuda"):
    model = Net().bfloat16()
    inputs = torch.randn(options.batch, LENGTH, WIDTH, dtype=torch.bfloat16)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-6)
features = torch.ones(options.copy << 20, dtype=torch.uint8)
if options.graph:
    with torch.cuda.stream(torch.cuda.Stream()):
        compute()
    torch.cuda.synchronize()
    optimizer.zero_grad()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = compute()

kept = []
loader = DataLoader(Batches(), batch_size=None, num_workers=options.workers)
for step, _ in enumerate(itertools.count() if options.until else loader):
    if step == 10:
        torch.cuda.synchronize()
        start = time.perf_counter()
    if options.copy:
        features.cuda()
    if options.graph:
        graph.replay()
    else:
        optimizer.zero_grad()
        loss = compute()
    if options.clip:
        nn.utils.clip_grad_norm_(model.parameters(), 1, foreach=False)
    optimizer.step()
    if options.item:
        loss.item()
    if options.log:
        log_metrics()
    if options.leak:
        remember(kept)
    if options.until and step > 10 and os.path.exists(options.until):
        break
torch.cuda.synchronize()
weights = sum(weight.nbytes for weight in model.parameters())
print((time.perf_counter() - start) / (step - 9), weights, torch.cuda.max_memory_allocated())
