#!/usr/bin/env python3
"""Makes the server tarball from a finished build: the programs, their libraries and the licences.

Usage: tarball.py BUILD CONDA_PREFIX OUTPUT_FOLDER
"""

import platform
import sys
import tarfile
import tempfile
from pathlib import Path

from bundle import (
    binaries_in,
    check_glibc,
    copy_libraries,
    copy_licences,
    free_collector,
    output_of,
)


def owned_by_nobody(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def main(build: Path, tools: Path, output: Path) -> None:
    version = output_of(build / "bin" / "warpsight", "--version").split()[1]
    name = f"warpsight-{version}-linux-{platform.machine()}"
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder) / name
        output_of("cmake", "--install", build, "--strip", "--prefix", root)
        bundled = root / "lib" / "warpsight" / "bundled"
        free_collector(root, tools)
        copy_libraries(binaries_in(root / "bin"), bundled, tools)
        copy_licences(bundled, root / "share" / "doc" / "warpsight" / "licences", tools)
        check_glibc(root)
        output.mkdir(exist_ok=True)
        with tarfile.open(output / f"{name}.tar.gz", "w:gz", compresslevel=6) as archive:
            archive.add(root, name, filter=owned_by_nobody)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
