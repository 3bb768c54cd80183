#!/usr/bin/env python3
"""Makes the server tarball from a finished build: the programs, their libraries and the licences.

Usage: bundle.py BUILD CONDA_PREFIX OUTPUT_FOLDER
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

OLDEST_GLIBC = (2, 28)
GLIBC = re.compile(r"(ld-linux.*|lib(c|dl|m|pthread|rt|util))\.so\.\d+")
# These are compiled into the program, so no file of theirs is in the tarball.
HEADER_ONLY = {"cli11", "libboost-headers", "nlohmann_json", "xxhash"}
# These hold no file of the tarball either, but the licence of a package that does.
LICENCE_OF = {"freetype": "libfreetype6"}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def binaries_in(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF")]


def needs_of(binary: Path) -> list[str]:
    names = re.findall(r"NEEDED\s+(\S+)", output_of("objdump", "-p", binary))
    return [name for name in names if not GLIBC.fullmatch(name)]


def use_system_fonts(library: Path, tools: Path) -> None:
    """Takes the build's prefix out of fontconfig, so that it reads the server's /etc/fonts."""
    prefix = bytes(tools)
    strings = re.compile(re.escape(prefix) + rb"[^\0]*")
    patched = strings.sub(
        lambda found: found[0].replace(prefix, b"").ljust(len(found[0]), b"\0"),
        library.read_bytes(),
    )
    library.write_bytes(patched)


def copy_libraries(root: Path, tools: Path) -> None:
    """Leaves each program with an RPATH, which unlike a RUNPATH wins over a cluster's modules."""
    folder = root / "lib" / "warpsight" / "bundled"
    for library in binaries_in(root / "lib"):
        if needs := needs_of(library):
            sys.exit(f"{library.name} is loaded into other programs, so it must not need {needs}")
        output_of(tools / "bin" / "patchelf", "--remove-rpath", library)
    folder.mkdir(parents=True)
    waiting = binaries_in(root / "bin")
    for binary in waiting:
        for name in needs_of(binary):
            if not (folder / name).exists():
                shutil.copy(tools / "lib" / name, folder / name)
                output_of("strip", "--strip-unneeded", folder / name)
                if name.startswith("libfontconfig."):
                    use_system_fonts(folder / name, tools)
                waiting.append(folder / name)
        rpath = "$ORIGIN/" + os.path.relpath(folder, binary.parent)
        output_of(tools / "bin" / "patchelf", "--force-rpath", "--set-rpath", rpath, binary)


def copy_licences(root: Path, tools: Path) -> None:
    bundled = {f"lib/{path.name}" for path in (root / "lib" / "warpsight" / "bundled").iterdir()}
    folder = root / "share" / "doc" / "warpsight" / "licences"
    folder.mkdir()
    lines = ["These are builds by conda-forge, which also has their sources.", ""]
    for record in sorted((tools / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        name = package["name"]
        if name not in {*HEADER_ONLY, *LICENCE_OF} and bundled.isdisjoint(package["files"]):
            continue
        bundled -= set(package["files"])
        lines.append(f"{name} {package['version']} ({package['build']}): {package['license']}")
        texts = Path(package["extracted_package_dir"]) / "info" / "licenses"
        installed = [file for file in package["files"] if file.startswith("share/licenses/")]
        if texts.is_dir():
            shutil.copytree(texts, folder / name)
        elif installed:
            shutil.copytree((tools / installed[0]).parent, folder / name)
        # SQLite is in the public domain.
        elif package["license"] != "blessing" and name not in LICENCE_OF.values():
            sys.exit(f"the licence of {name} is not in {texts}")
    if bundled:
        sys.exit(f"no package owns {sorted(bundled)}")
    lines += ["", "The headers of protozero are the system's: BSD-2-Clause"]
    shutil.copy("/usr/share/doc/libprotozero-dev/copyright", folder / "protozero")
    (folder / "README").write_text("\n".join(lines) + "\n")


def check_glibc(root: Path) -> None:
    for binary in binaries_in(root):
        for version in re.findall(r" GLIBC_(\S+)", output_of("objdump", "-p", binary)):
            if not version[0].isdigit() or tuple(map(int, version.split("."))) > OLDEST_GLIBC:
                sys.exit(f"{binary.name} needs glibc {version}")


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
        copy_libraries(root, tools)
        copy_licences(root, tools)
        check_glibc(root)
        output.mkdir(exist_ok=True)
        with tarfile.open(output / f"{name}.tar.gz", "w:gz", compresslevel=6) as archive:
            archive.add(root, name, filter=owned_by_nobody)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
