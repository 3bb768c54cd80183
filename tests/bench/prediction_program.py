"""A training loop whose loader, Python, layers and ranks each have a cost that can be set."""

import argparse
import gc
import os
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

parser = argparse.ArgumentParser()
parser.add_argument("--workers", type=int, default=0)
parser.add_argument("--read", type=float, default=0, help="ms of waiting for a batch")
parser.add_argument("--decode", type=int, default=0, help="thousands of rounds for a batch")
parser.add_argument("--log", type=int, default=0, help="thousands of rounds in a step")
parser.add_argument("--poll", type=float, default=0, help="ms of waiting in a step")
parser.add_argument("--wide", type=int, default=2048, help="the width of one block")
parser.add_argument("--blocks", type=int, default=4)
parser.add_argument("--late", type=float, default=0, help="ms that rank 1 waits in a step")
parser.add_argument("--collect", action="store_true")
options = parser.parse_args()
torch.set_num_threads(1)
STEPS = 45


def spin(thousands):
    total = 0
    for i in range(thousands * 1000):
        total += i % 7


def read_file():
    time.sleep(options.read / 1000)


def decode():
    spin(options.decode)


def log_metrics():
    spin(options.log)


def poll_server():
    time.sleep(options.poll / 1000)


def augment():
    time.sleep(options.late / 1000)


class Batches(Dataset):
    def __len__(self):
        return STEPS

    def __getitem__(self, index):
        read_file()
        decode()
        return torch.ones(256, 128)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        widths = [512, 512, options.wide, 512][: options.blocks]
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Linear(128, width), nn.GELU(), nn.Linear(width, 128))
            for width in widths
        )

    def forward(self, x):
        for block in self.blocks:
            x = x + block(x)
        return x


model = Net()
if "RANK" in os.environ:
    torch.distributed.init_process_group("gloo")
    model = nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-6)
for batch in DataLoader(Batches(), batch_size=None, num_workers=options.workers):
    if os.environ.get("RANK") == "1":
        augment()
    optimizer.zero_grad()
    model(batch).square().mean().backward()
    optimizer.step()
    log_metrics()
    poll_server()
    if options.collect:
        gc.collect()
if "RANK" in os.environ:
    torch.distributed.destroy_process_group()
