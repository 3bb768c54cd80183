#!/usr/bin/env python3
"""Replaces a wheel that was built with conda-forge's libraries by one that holds them.

`auditwheel repair` would leave libstdc++ to the system, whose own may be too old for them.

Usage: manylinux.py WHEEL CONDA_PREFIX
"""

import json
import platform
import re
import shutil
import sys
import tempfile
from pathlib import Path

from bundle import (
    OLDEST_GLIBC,
    binaries_in,
    check_glibc,
    copy_libraries,
    copy_licences,
    free_collector,
    needs_of,
    output_of,
)

TAG = "manylinux_{}_{}_{}".format(*OLDEST_GLIBC, platform.machine())
VERSION_OF_RUNTIME = re.compile(rb"\0(GLIBCXX|CXXABI|GCC)_\d[\d.]*(?=\0)")
# Under Wayland, the window runs through XWayland.
QT_PLUGINS = [
    "platforms/libqoffscreen.so",
    "platforms/libqxcb.so",
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
    "xcbglintegrations/libqxcb-glx-integration.so",
]


def symbols_of(binary: Path, which: str) -> list[str]:
    """With their versions, but not the versions themselves, whose type is A."""
    rows = (line.split() for line in output_of("nm", "-D", "-P", which, binary).splitlines())
    return [row[0] for row in rows if row[1] != "A"]


def isolate(libraries: list[Path], binaries: list[Path], tools: Path) -> None:
    """Gives the libraries and their symbols, in all of `binaries`, names of their own.

    The engine shares its process with PyTorch and NumPy, which load another libstdc++. The loader
    would mix the two, even under different file names, and their locales then corrupt each other.
    """
    own = {
        name.partition("@")[0] for each in libraries for name in symbols_of(each, "--defined-only")
    }
    used = {name for each in binaries for name in symbols_of(each, "--undefined-only")}
    own -= {name.partition("@")[0] for name in used if "@GLIBC_" in name}
    files = {each.name: each.name.replace(".so", "-warpsight.so", 1) for each in libraries}
    patchelf = tools / "bin" / "patchelf"
    with tempfile.NamedTemporaryFile("w") as renames:
        renames.writelines(f"{name} ws_{name}\n" for name in sorted(own))
        renames.flush()
        for binary in binaries:
            output_of(patchelf, "--rename-dynamic-symbols", renames.name, binary)
            for name in files.keys() & needs_of(binary):
                output_of(patchelf, "--replace-needed", name, files[name], binary)
            # Their versions too, or auditwheel takes them for needs of the system's libstdc++.
            binary.write_bytes(
                VERSION_OF_RUNTIME.sub(lambda found: found[0].lower(), binary.read_bytes())
            )
    for library in libraries:
        output_of(patchelf, "--set-soname", files[library.name], library)
        library.rename(library.with_name(files[library.name]))


def bundle_engine(root: Path, tools: Path) -> None:
    programs = binaries_in(root / "bin")
    bundled = root / "lib" / "warpsight" / "bundled"
    free_collector(root, tools)
    copy_libraries(programs, bundled, tools)
    copy_licences(bundled, root / "share" / "licences", tools)
    isolate(binaries_in(bundled), [*programs, *binaries_in(bundled)], tools)


def bundle_window(root: Path, tools: Path) -> None:
    folder = root / "lib" / "window"
    plugins = [folder / "plugins" / name for name in QT_PLUGINS]
    for name, plugin in zip(QT_PLUGINS, plugins, strict=True):
        plugin.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(tools / "lib" / "qt6" / "plugins" / name, plugin)
    (root / "bin" / "qt.conf").write_text("[Paths]\nPrefix = ../lib/window\nPlugins = plugins\n")
    copy_libraries([*binaries_in(root / "bin"), *plugins], folder / "bundled", tools)
    linked = ("libimgui-dev", "libstb-dev")
    copy_licences(folder / "bundled", root / "share" / "window-licences", tools, linked)
    # An OpenGL driver brings the system's C++ runtime, but must share X11 with Qt.
    runtime = [folder / "bundled" / name for name in ("libstdc++.so.6", "libgcc_s.so.1")]
    isolate(runtime, binaries_in(root), tools)


def main(wheel: Path, tools: Path) -> None:
    run = (sys.executable, "-m")
    with tempfile.TemporaryDirectory() as folder:
        output_of(*run, "wheel", "unpack", "--dest", folder, wheel)
        (unpacked,) = Path(folder).iterdir()
        root = unpacked / "warpsight"
        (bundle_window if (root / "bin" / "warpsight-gui").exists() else bundle_engine)(root, tools)
        check_glibc(root)
        (about,) = unpacked.glob("*.dist-info/WHEEL")
        about.write_text(about.read_text().replace(f"linux_{platform.machine()}", TAG))
        wheel.unlink()
        output_of(*run, "wheel", "pack", "--dest-dir", wheel.parent, unpacked)
    (made,) = wheel.parent.glob("*.whl")
    audited = json.loads(output_of(*run, "auditwheel", "show", "--json", made))["overall_tag"]
    numbers = audited.split("_")[1:3]
    if not audited.startswith("manylinux_") or tuple(map(int, numbers)) > OLDEST_GLIBC:
        sys.exit(f"auditwheel finds that {made.name} is only {audited}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
