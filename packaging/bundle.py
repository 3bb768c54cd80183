"""Puts conda-forge's libraries and their licences beside the programs that need them."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

OLDEST_GLIBC = (2, 28)
GLIBC = re.compile(r"(ld-linux.*|lib(c|dl|m|pthread|rt|util))\.so\.\d+")
# These are compiled into the program, so no file of theirs is in a package.
HEADER_ONLY = {"cli11", "libboost-headers", "nlohmann_json", "xxhash"}
# These hold no file of a package either, but the licence of one that does.
LICENCE_OF = {"freetype": "libfreetype6"}
READ_SYSTEM_FILES = (
    "libfontconfig.",
    "libX11.",
    "libxkbcommon.",
    "libxcb-cursor.",
    "libdbus-1.",
    "libEGL.",
)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def binaries_in(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF")]


def needs_of(binary: Path) -> list[str]:
    names = re.findall(r"NEEDED\s+(\S+)", output_of("objdump", "-p", binary))
    return [name for name in names if not GLIBC.fullmatch(name)]


def use_system_files(library: Path, tools: Path) -> None:
    """Takes the build's prefix out, so that it reads the system's fonts, keymaps and cursors."""
    prefix = bytes(tools)

    def moved(found: re.Match[bytes]) -> bytes:
        text = found[0].replace(prefix + b"/share", b"/usr/share").replace(prefix, b"")
        return text.ljust(len(found[0]), b"\0")

    library.write_bytes(re.sub(re.escape(prefix) + rb"/[^\0]*", moved, library.read_bytes()))


def free_collector(root: Path, tools: Path) -> None:
    for library in binaries_in(root / "lib"):
        if needs := needs_of(library):
            sys.exit(f"{library.name} is loaded into other programs, so it must not need {needs}")
        output_of(tools / "bin" / "patchelf", "--remove-rpath", library)


def copy_libraries(programs: Sequence[Path], folder: Path, tools: Path) -> None:
    """Leaves each program with an RPATH, which unlike a RUNPATH wins over a cluster's modules."""
    folder.mkdir(parents=True)
    waiting = list(programs)
    for binary in waiting:
        places = {"$ORIGIN/" + os.path.relpath(folder, binary.parent)}
        for name in needs_of(binary):
            if binary.with_name(name) in programs:
                places.add("$ORIGIN")
            elif not (folder / name).exists():
                shutil.copy(tools / "lib" / name, folder / name)
                output_of("strip", "--strip-unneeded", folder / name)
                if name.startswith(READ_SYSTEM_FILES):
                    use_system_files(folder / name, tools)
                waiting.append(folder / name)
        rpath = ":".join(sorted(places))
        output_of(tools / "bin" / "patchelf", "--force-rpath", "--set-rpath", rpath, binary)


def copy_licences(libraries: Path, folder: Path, tools: Path, linked: Sequence[str] = ()) -> None:
    """`linked` are the system's packages that are compiled in, besides protozero."""
    bundled = {f"lib/{path.name}" for path in libraries.iterdir()}
    folder.mkdir(parents=True)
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
    linked = ["libprotozero-dev", *linked]
    lines += ["", f"These are compiled in from the system's packages: {', '.join(linked)}"]
    for name in linked:
        shutil.copy(f"/usr/share/doc/{name}/copyright", folder / name)
    (folder / "README").write_text("\n".join(lines) + "\n")


def check_glibc(root: Path) -> None:
    for binary in binaries_in(root):
        for version in re.findall(r" GLIBC_(\S+)", output_of("objdump", "-p", binary)):
            if not version[0].isdigit() or tuple(map(int, version.split("."))) > OLDEST_GLIBC:
                sys.exit(f"{binary.name} needs glibc {version}")
