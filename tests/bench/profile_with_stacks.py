"""Trains a small transformer on the CPU under torch.profiler, with all of its options on."""

import sys

import torch

STEPS = 100

model = torch.nn.Transformer(d_model=16, nhead=2, dim_feedforward=16, batch_first=True)
optimizer = torch.optim.Adam(model.parameters(), foreach=False)
torch.set_num_threads(1)
with torch.profiler.profile(with_stack=True, record_shapes=True, profile_memory=True) as profiler:
    for step in range(STEPS):
        with torch.profiler.record_function(f"ProfilerStep#{step}"):
            source, target = torch.randn(2, 4 + step % 29, 16), torch.randn(2, 4 + step % 13, 16)
            optimizer.zero_grad()
            model(source, target).square().mean().backward()
            optimizer.step()
profiler.export_chrome_trace(sys.argv[1])
