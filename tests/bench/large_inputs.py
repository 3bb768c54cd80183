"""Makes the inputs of scale.py. Each is made once, and kept in a folder."""

import gzip
import json
import random
import re
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def blocks_of(path):
    with open(path, "rb") as source:
        while block := source.read(1 << 20) + source.readline():
            yield block


def write_blocks(target, blocks):
    with open(target, "wb") as out:
        out.writelines(blocks)


def in_kineto_layout(target, trace):
    """As the tool that tiles wants it."""
    whole = json.loads(gzip.decompress((SHARED / f"corpus/kineto/{trace}.json.gz").read_bytes()))
    events = (f"\n  {{\n    {json.dumps(event)[1:-1]}\n  }}" for event in whole.pop("traceEvents"))
    target.write_text(f'{json.dumps(whole)[:-1]}, "traceEvents": [{",".join(events)}\n]}}')


def tiled(target, megabytes, source=SHARED / "corpus/kineto/resnet-ddp-nccl-a100.json.gz"):
    tool = [sys.executable, SHARED / "tools/tile_trace.py"]
    subprocess.run(
        [*tool, source, target, "--megabytes", str(megabytes)], stdout=sys.stderr, check=True
    )


def gzipped(target, source):
    with open(target, "wb") as out:
        subprocess.run(["gzip", "-c", source], stdout=out, check=True)


def damaged(target, source):
    """Puts a bad escape into the name of every event."""
    name = re.compile(rb'"name": ?"(?!ac2g)')
    write_blocks(target, (name.sub(rb"\g<0>a\\q", block) for block in blocks_of(source)))


def ranks(target, source, count):
    target.mkdir()
    text = source.read_bytes()
    for rank in range(count):
        job = b'"rank": %d, "world_size": %d' % (rank, count)
        own = re.sub(rb'"rank": \d+, "world_size": \d+', job, text, count=1)
        (target / f"rank{rank}.json").write_bytes(own)


def with_stacks(target):
    python = subprocess.check_output([ROOT / "scripts/pytorch"], text=True).strip()
    subprocess.run([python, Path(__file__).with_name("profile_with_stacks.py"), target], check=True)


def on_one_line(target, source):
    def squeezed(block):
        joined = b"".join(line.strip() for line in block.splitlines())
        return joined.replace(b'": ', b'":').replace(b", ", b",")

    write_blocks(target, map(squeezed, blocks_of(source)))


def shuffled(target, source):
    head, start, rest = source.read_bytes().partition(b'"traceEvents": [')
    found = list(re.finditer(rb"\n  \{\n.*?\n  \}", rest, re.S))
    events = [each[0] for each in found]
    random.Random(1).shuffle(events)
    write_blocks(target, [head, start, b",".join(events), rest[found[-1].end() :]])


def nsight_export(target, events):
    """Repeats a real export in time."""
    source = SHARED / "corpus/nsys/2026.2-2gpu-before.sqlite.gz"
    target.write_bytes(gzip.decompress(source.read_bytes()))
    database = sqlite3.connect(target)
    database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
    kinds = ["RUNTIME", "KERNEL", "MEMCPY", "MEMSET", "SYNCHRONIZATION"]
    tables = ["NVTX_EVENTS"] + [f"CUPTI_ACTIVITY_KIND_{kind}" for kind in kinds]

    def one(query):
        return database.execute(query).fetchone()[0]

    period = one("SELECT max(end) - min(start) + 1000000 FROM NVTX_EVENTS")
    ids = one("SELECT max(correlationId) - min(correlationId) + 1 FROM CUPTI_ACTIVITY_KIND_RUNTIME")
    strides = {"start": period, "end": period, "correlationId": ids}
    repeats = -(-events // sum(one(f"SELECT count(*) FROM {table}") for table in tables))
    for table in tables:
        columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
        values = ", ".join(
            f"{column} + :repeat * {strides[column]}" if column in strides else column
            for column in columns
        )
        database.execute(f"CREATE TEMP TABLE once AS SELECT * FROM {table}")
        database.executemany(
            f"INSERT INTO {table} SELECT {values} FROM once",
            ({"repeat": repeat} for repeat in range(1, repeats)),
        )
        database.commit()
        database.execute("DROP TABLE once")
    database.close()


def imported(target, source, warpsight):
    subprocess.run([warpsight, "import", source, "-o", target], check=True)


def environment(target, packages):
    subprocess.run([sys.executable, "-m", "venv", target], check=True)
    subprocess.run([target / "bin/pip", "install", "--quiet", *packages], check=True)


# For event i of n: its category, name, process, thread, start and duration.
SHAPES = {
    "distinct names": (1_000_000, lambda i, n: ("cpu_op", f"op{i}", 1, 1, 10 * i, 5)),
    "tracks": (100_000, lambda i, n: ("cpu_op", "op", 1, i, i, 5)),
    "GPUs": (100_000, lambda i, n: ("kernel", "kernel", i, 7, i, 5)),
    "levels of nesting": (10_000, lambda i, n: ("cpu_op", f"op{i % 7}", 1, 1, i, 2 * (n - i))),
    "overlapping ops": (1_000_000, lambda i, n: ("cpu_op", "op", 1, 1, i, n)),
    "overlapping kernels": (1_000_000, lambda i, n: ("kernel", "kernel", 0, 7, i, n)),
}


def shape(target, name, count):
    keys = ["cat", "name", "pid", "tid", "ts", "dur"]
    events = (dict(zip(keys, SHAPES[name][1](i, count), strict=True)) for i in range(count))
    target.write_text("[" + ",\n".join(json.dumps({"ph": "X", **each}) for each in events) + "]")


def distinct_kernels(target, count, is_changed):
    """One step in which each launch is of another kernel. A change retunes every tenth."""

    def launch(i):
        tile = i % 7 + (is_changed and i % 10 == 0)
        name = f"void my::kernel_{i}<float, {tile}>(float*, int)"
        ids = {"correlation": i + 1}
        yield ("cpu_op", f"aten::op{i % 50}", 1, 1, 10 * i, 8, {})
        yield ("cuda_runtime", "cudaLaunchKernel", 1, 1, 10 * i + 1, 3, ids)
        yield ("kernel", name, 0, 7, 10 * i + 5, 5 + (is_changed and i % 3 == 0), ids)

    keys = ["cat", "name", "pid", "tid", "ts", "dur", "args"]
    events = [("user_annotation", "ProfilerStep#0", 1, 1, 0, 10 * count, {})]
    events += [event for i in range(count) for event in launch(i)]
    target.write_text(json.dumps([{"ph": "X", **dict(zip(keys, e, strict=True))} for e in events]))


class Inputs:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def get(self, name, make, *arguments):
        path = self.folder / name
        if not path.exists():
            print(f"Making {path}", file=sys.stderr)
            unfinished = self.folder / "unfinished"
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            # In a process of its own: a command's peak memory starts from that of its parent.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(make, unfinished / name, *arguments).result()
            (unfinished / name).rename(path)
        return path

    def tiled(self, megabytes):
        return self.get(f"{megabytes}MB.json", tiled, megabytes)
