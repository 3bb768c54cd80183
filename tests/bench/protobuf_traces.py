"""Writes simulated Perfetto and XPlane traces of any size: ops that each launch a kernel, with the
arguments that PyTorch and JAX give them."""

from pathlib import Path

NAMES = 50
EPOCH = 1_767_000_000_000_000_000


def varint(value: int) -> bytes:
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)
    return bytes(out)


def number(field: int, value: int) -> bytes:
    return varint(field << 3) + varint(value)


def nested(field: int, *parts: bytes) -> bytes:
    content = b"".join(parts)
    return varint(field << 3 | 2) + varint(len(content)) + content


def named(field: int, key: int, name: str) -> bytes:
    return nested(field, number(1, key), nested(2, name.encode()))


def perfetto(target: Path, events: int) -> None:
    """In PyTorch's layout: all begins of a kind, then their ends, and kernels as render stages."""
    names = [*(f"aten::op{i}" for i in range(NAMES)), *(f"kernel{i}" for i in range(NAMES))]
    interned = [named(2, i + 1, name) for i, name in enumerate([*names, "cudaLaunchKernel"])]
    interned += [named(1, 1, "cpu_op"), named(1, 2, "cuda_runtime"), named(24, 1, "Kernel")]
    sequence = number(10, 1) + number(13, 2)
    begin = number(9, 1) + number(11, 1)
    end = nested(11, number(9, 2), number(11, 1))
    shape = nested(12, nested(12, number(4, 64)), nested(12, number(4, 1024)))
    shapes = nested(4, nested(10, b"Input Dims"), shape, shape)
    external, index, correlation = (
        nested(10, key) for key in (b"External id", b"Ev Idx", b"correlation")
    )
    call = begin + number(10, 2 * NAMES + 1) + number(3, 2)
    call += nested(4, nested(10, b"cbid"), number(4, 211))
    sizes = number(1, 128) + number(2, 1) + number(3, 1)
    stage = number(2, 4000) + number(13, 100) + number(14, 1)
    stage += nested(21, nested(1, sizes), nested(2, sizes))
    for key, value in ((b"device id", b"0"), (b"context id", b"1"), (b"stream id", b"7")):
        stage += nested(6, nested(1, key), nested(2, value))

    def op(i: int) -> bytes:
        ids = nested(4, external, number(4, i)) + nested(4, index, number(4, i))
        return nested(11, begin, number(10, i % NAMES + 1), number(3, 1), ids, shapes)

    def launch(i: int) -> bytes:
        return nested(11, call, nested(4, correlation, number(4, i)))

    def kernel(i: int) -> bytes:
        extra = nested(6, nested(1, b"correlation"), nested(2, b"%d" % i))
        return nested(53, number(1, i), number(20, NAMES + i % NAMES + 1), stage, extra)

    with target.open("wb") as file:
        file.write(nested(1, nested(60, number(1, 1), nested(4, number(1, 9), number(2, 9)))))
        file.write(nested(1, nested(5, nested(2, nested(1, b"traceName"), nested(5, b'"a"')))))
        file.write(nested(1, number(10, 1), number(13, 1), nested(12, *interned)))
        for offset, make in ((0, op), (8000, None), (1000, launch), (5000, None), (6000, kernel)):
            for i in range(1, events // 3 + 1):
                time = number(8, EPOCH + i * 10_000 + offset)
                file.write(nested(1, time, sequence, make(i) if make else end))


def xplane(target: Path, events: int) -> None:
    stats = ["correlation_id", "hlo_op", "kernel_details", "_p", "regs:32 grid:8,1,1 block:128,1,1"]
    stats += [f"fusion.{i}" for i in range(NAMES)]
    names = [*(f"fusion_{i}" for i in range(NAMES)), "cuLaunchKernel", "Execute"]
    tables = b"".join(
        nested(field, number(1, i + 1), named(2, i + 1, name))
        for field, entries in ((4, names), (5, stats))
        for i, name in enumerate(entries)
    )
    details = nested(4, number(1, 3), number(7, 5))
    ops = [nested(4, number(1, 2), number(7, 6 + i)) for i in range(NAMES)]

    def event(name: int, start: int, duration: int, *rest: bytes) -> bytes:
        return nested(
            4, number(1, name), number(2, start * 1000), number(3, duration * 1000), *rest
        )

    host, stream = bytearray(), bytearray()
    for i in range(1, events // 3 + 1):
        correlation = nested(4, number(1, 1), number(3, i))
        host += event(NAMES + 2, i * 10_000, 8000, nested(4, number(1, 4), number(3, i)))
        host += event(NAMES + 1, i * 10_000 + 1000, 4000, correlation)
        stream += event(
            i % NAMES + 1, i * 10_000 + 6000, 4000, correlation, details, ops[i % NAMES]
        )
    with target.open("wb") as file:
        for plane, line, content in (
            (b"/device:GPU:0", b"Stream #7(Compute)", stream),
            (b"/host:CPU", b"python", host),
        ):
            lines = nested(3, number(1, 7), nested(2, line), bytes(content))
            file.write(nested(1, nested(2, plane), lines, tables))
