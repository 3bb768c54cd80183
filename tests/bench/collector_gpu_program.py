"""The PyTorch side of collector_gpu.py. It answers a model's name with its step time."""

import sys
import time
from collections.abc import Callable
from contextlib import nullcontext

import torch
from torch import Tensor, nn

Model = tuple[nn.Module, Callable[[], Tensor]]


def resnet50() -> Model:
    from torchvision import models

    model = models.resnet50().cuda().to(memory_format=torch.channels_last)
    images = torch.randn(128, 3, 224, 224, device="cuda").to(memory_format=torch.channels_last)
    return model, lambda: model(images).logsumexp(1).mean()


def transformer(layers: int, width: int, batch: int, length: int) -> Model:
    layer = nn.TransformerEncoderLayer(width, width // 64, 4 * width, batch_first=True)
    model = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False).cuda()
    tokens = torch.randn(batch, length, width, device="cuda")
    return model, lambda: model(tokens).square().mean()


def training(model: nn.Module, loss: Callable[[], Tensor]) -> Callable[[int], float]:
    optimizer = torch.optim.AdamW(model.parameters())

    def seconds_a_step(steps: int) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            optimizer.zero_grad()
            with torch.autocast("cuda", torch.bfloat16):
                value = loss()
            value.backward()
            optimizer.step()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / steps

    return seconds_a_step


def main() -> None:
    trainings = {
        "small transformer": training(*transformer(4, 128, 4, 64)),
        "ResNet-50": training(*resnet50()),
        "large transformer": training(*transformer(12, 768, 16, 1024)),
    }
    is_profiled, shapes = "profiler" in sys.argv, "--shapes" in sys.argv
    for line in sys.stdin:
        train = trainings[line.strip()]
        train(1)
        with torch.profiler.profile(record_shapes=shapes) if is_profiled else nullcontext():
            train(1)
            seconds = train(5)
        # The other processes need the memory for their turns.
        torch.cuda.empty_cache()
        print(seconds, flush=True)


if __name__ == "__main__":
    main()
