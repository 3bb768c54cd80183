#!/usr/bin/env python3
"""Runs clang-tidy on every unit of a finished Ninja build, and remembers which were clean.

A result is reused while the unit, all that it includes, its flags, the checks and clang-tidy are
the same. Paths count from the root of the repository, so that clones share the cache.
"""

import argparse
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Version 22 skips system headers, which makes it several times quicker than those before it.
PROGRAM = shutil.which("clang-tidy-22") or "clang-tidy"
# Clang does not know all of GCC's warnings, and the build already fails on those that matter.
TIDY = [PROGRAM, "--quiet", "--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-w"]


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).digest()


def includes_by_source(build: Path) -> dict[Path, list[Path]]:
    """Ninja lists each object, and indented below it the source and then its headers."""
    found = {}
    for block in output_of(["ninja", "-C", str(build), "-t", "deps"]).split("\n\n"):
        lines = [line.strip() for line in block.splitlines() if line.startswith(" ")]
        paths = [Path(os.path.normpath(build / line)) for line in lines]
        if paths:
            found[paths[0]] = paths
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("cache", type=Path)
    options = parser.parse_args()
    build: Path = options.build.resolve()
    cache: Path = options.cache
    cache.mkdir(parents=True, exist_ok=True)
    version = next(
        line for line in output_of([TIDY[0], "--version"]).splitlines() if "version" in line
    )
    settings = version + " ".join(TIDY) + (ROOT / ".clang-tidy").read_text()
    includes = includes_by_source(build)

    def is_clean(entry: dict[str, str]) -> bool:
        source = Path(entry["file"])
        if source not in includes:
            print(f"{source} has not been built", flush=True)
            return False
        key = hashlib.sha256((settings + entry["command"].replace(str(ROOT), "")).encode())
        for path in includes[source]:
            key.update(digest_of(path))
        stamp = cache / key.hexdigest()
        if stamp.exists():
            return True
        done = subprocess.run(
            [*TIDY, "-p", str(build), str(source)], check=False, capture_output=True, text=True
        )
        if done.returncode == 0:
            stamp.touch()
        else:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    entries = json.loads((build / "compile_commands.json").read_text())
    # Of the files in the build folder, only CMake's units of our sources are ours.
    written_by_us = [
        entry
        for entry in entries
        if "/Unity/" in entry["file"] or not Path(entry["file"]).is_relative_to(build)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(is_clean, written_by_us))
    print(f"clang-tidy: {sum(results)} of {len(results)} units are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
