#!/usr/bin/env python3
"""Digests of a simulated job on a Dask cluster of local workers, and merging very many.

    digests.py build/bin/warpsight [RANKS_ON_DASK [RANKS_TO_MERGE]]

It needs a Python with the wheel and dask[distributed]. The larger job is made of the digests of the
smaller, with new rank numbers.
"""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import warpsight
from distributed import Client
from simulated_ranks import write_rank

MOST_SECONDS, MOST_BYTES = 60, 2 << 30


def measured(*command):
    """The JSON that it prints, its seconds, and the most memory that it held."""
    with tempfile.TemporaryFile() as output:
        began = time.monotonic()
        process = subprocess.Popen([*command, "--format", "json"], stdout=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - began
        output.seek(0)
        return json.load(output), seconds, usage.ru_maxrss * 1024


def multiply(files, straggler, world, late, folder):
    """Every rank but `late` is a copy of one that was on time."""
    texts = [Path(file).read_text() for file in files]
    on_time = [rank for rank in range(len(texts)) if rank != straggler]
    folder.mkdir()
    for rank in range(world):
        model = straggler if rank == late else on_time[rank % len(on_time)]
        text = texts[model].replace(f'"rank":{model},', f'"rank":{rank},')
        text = text.replace(f'"label":"rank{model}"', f'"label":"rank{rank}"')
        text = text.replace(f'world_size\\":{len(texts)}', f'world_size\\":{world}')
        (folder / f"rank{rank}.json").write_text(text)


def main():
    program = sys.argv[1]
    ranks, merged = [*map(int, sys.argv[2:]), *(1024, 16384)[len(sys.argv) - 2 :]]
    straggler, late = ranks * 2 // 3, merged * 3 // 4
    with tempfile.TemporaryDirectory() as folder:
        with Client(host="127.0.0.1", dashboard_address=None) as client:
            executor = client.get_executor()
            write = functools.partial(write_rank, folder, world=ranks, straggler=straggler)
            traces = list(executor.map(write, range(ranks)))
            began = time.monotonic()
            digests = warpsight.digest(traces, Path(folder, "digests"), executor)
            seconds = time.monotonic() - began
        found = digests.open().analyze().json["job"]["costliest_rank"]
        size = os.path.getsize(digests.files[0]) // 1000
        print(
            f"{ranks} ranks on Dask: {seconds:.1f} s, {size} KB each; "
            f"planted {straggler}, found {found}"
        )
        multiply(digests.files, straggler, merged, late, Path(folder, "many"))
        answer, seconds, memory = measured(program, "analyze", Path(folder, "many"))
    job = answer["job"]
    print(
        f"{merged} digests: {seconds:.1f} s (target {MOST_SECONDS}), {memory >> 20} MB (target "
        f"{MOST_BYTES >> 20}); planted {late}, found {job['costliest_rank']}"
    )
    is_right = found == straggler and job["costliest_rank"] == late
    return 0 if is_right and seconds < MOST_SECONDS and memory < MOST_BYTES else 1


if __name__ == "__main__":
    sys.exit(main())
