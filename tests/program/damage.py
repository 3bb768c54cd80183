#!/usr/bin/env python3
"""Damages every file under the folders, and checks that each gives a result or a clear error.

A file is cut at twenty places and has bytes flipped. A gzipped one is damaged both as it is and
unpacked, since a checksum would otherwise stop most flips before they reach a parser.
"""

import argparse
import contextlib
import gzip
import random
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from program import WARPSIGHT

CUTS = 20
FLIPS = (1, 1, 2, 4, 8, 16, 64, 256)
COMMANDS = ("analyze", "table", "info")
# A hang is told by CPU time, which a busy machine does not stretch, and by wall time if it sleeps.
CPU_SECONDS, WALL_SECONDS = 60, 900


def damaged(content: bytes, chance: random.Random) -> Iterator[tuple[str, bytes]]:
    for part in range(CUTS):
        size = int(len(content) * (part + chance.random()) / CUTS)
        yield f"cut to {size} bytes", content[:size]
    for count in FLIPS if content else ():
        flipped = bytearray(content)
        for _ in range(count):
            flipped[chance.randrange(len(flipped))] ^= chance.randrange(1, 256)
        yield f"{count} bytes flipped", bytes(flipped)


def variants(path: Path, seed: int) -> Iterator[tuple[str, bytes]]:
    content = path.read_bytes()
    chance = random.Random(f"{seed} {path.name}")
    yield from damaged(content, chance)
    with contextlib.suppress(EOFError, OSError):
        yield from (
            (f"unpacked, {how}", it) for how, it in damaged(gzip.decompress(content), chance)
        )


def outcome_of(command: str, path: Path) -> str:
    try:
        done = subprocess.run(
            [WARPSIGHT, command, path],
            capture_output=True,
            timeout=WALL_SECONDS,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS)),
            check=False,
        )
    except subprocess.TimeoutExpired:
        return "it hangs"
    if done.returncode == 0 and done.stdout:
        return "result"
    if done.returncode == 2 and f"warpsight: {path}".encode() in done.stderr:
        return "clear error"
    return f"status {done.returncode}: {done.stderr[-300:]!r}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    files = sorted(path for top in options.folders for path in top.rglob("*") if path.is_file())
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "damaged"
        for file in files:
            for number, (how, content) in enumerate(variants(file, options.seed)):
                path.write_bytes(content)
                command = COMMANDS[number % len(COMMANDS)]
                outcome = outcome_of(command, path)
                if outcome not in ("result", "clear error"):
                    kept = Path(tempfile.mkdtemp(prefix="warpsight-fault-")) / file.name
                    kept.write_bytes(content)
                    print(f"{file}, {how}: {outcome}\n  warpsight {command} {kept}", flush=True)
                    outcome = "fault"
                counts[outcome] += 1
    print(
        f"{len(files)} files in {counts.total()} damaged forms: {counts['result']} results, "
        f"{counts['clear error']} clear errors, {counts['fault']} faults"
    )
    return 1 if counts["fault"] or not files else 0


if __name__ == "__main__":
    sys.exit(main())
