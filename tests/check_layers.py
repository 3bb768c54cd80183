#!/usr/bin/env python3
"""Fails on an #include that goes against the direction of dependencies in docs/architecture.md.

Two rules hold: a layer includes only what ALLOWED lists, and no two folders include each other,
directly or through others.
"""

import graphlib
import posixpath
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

MODEL = ["base/", "storage/model/", "fmt/"]
BUILD = [*MODEL, "storage/build/"]
REPORT = [*MODEL, "analysis/", "report/"]
SHELL = [*REPORT, "app/engine/"]
IN_TARGET = ["collector/spool/", "collector/system/", "nvtx3/"]
# What each layer may include besides itself and the standard library, as prefixes.
ALLOWED = {
    "base": ["fmt/", "malloc.h", "re2/", "unicode/"],
    "storage/model": [*MODEL, "xxhash.h"],
    "storage/build": MODEL,
    "storage/sqlite": ["base/", "fmt/", "sqlite3.h"],
    "storage/import": [
        *BUILD,
        "storage/sqlite/",
        "archive",
        "isa-l/",
        "nlohmann/",
        "protozero/",
        "re2/",
        "simdjson.h",
        "unicode/",
        "zstd.h",
    ],
    "storage/export": MODEL,
    "storage/document": [*BUILD, "storage/sqlite/"],
    "analysis/names": [*MODEL, "re2/"],
    "analysis/path": [*BUILD, "analysis/", "re2/"],
    "analysis/steps": [*BUILD, "analysis/", "re2/"],
    "analysis": [*MODEL, "boost/math/", "re2/"],
    "report": [*REPORT, "cairo.h", "nlohmann/"],
    "collector/system": ["dlfcn.h"],
    "collector/spool": ["linux/futex.h"],
    "collector/inject": [*IN_TARGET, "cupti_", "link.h", "pthread.h", "semaphore.h", "unicode/"],
    "collector/allocator": ["collector/spool/", "dlfcn.h"],
    "collector/preload": ["dlfcn.h"],
    "collector/probe": [*IN_TARGET, "cuda.h", "cupti_version.h"],
    "collector/read": [*MODEL, "storage/", "analysis/", "collector/spool/"],
    "collector/record": [
        *BUILD,
        "collector/probe/workload.h",
        "collector/read/",
        "collector/spool/",
        "collector/system/",
    ],
    "app/engine": [
        *REPORT,
        "storage/",
        "collector/record/",
        "isa-l/",
        "nlohmann/",
        "xxhash.h",
        "zstd.h",
    ],
    "views": [*REPORT, "Q", "imgui.h"],
    "app/cli": [*SHELL, "CLI/", "collector/record/doctor.h", "storage/document/query.h"],
    "app/python": [*SHELL, "app/cli/", "collector/record/", "collector/spool/"],
    "app/gui": [*SHELL, "views/", "Q"],
}
TOP_LEVEL = sorted({layer.split("/")[0] for layer in ALLOWED})
SYSTEM = re.compile(r"[a-z_]+|sys/\w+\.h|(cxxabi|fcntl|sched|signal|spawn|unistd)\.h")
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)


def violations(path: str, headers: list[str]) -> list[str]:
    layer = next((name for name in ALLOWED if path.startswith(name + "/")), None)
    if layer is None:
        return [f"{path}: its folder is in no layer"]
    allowed = (layer + "/", *ALLOWED[layer])
    return [
        f"{path}: {layer} must not include {header}"
        for header in headers
        if ".." in header or not (header.startswith(allowed) or SYSTEM.fullmatch(header))
    ]


def cycle(includes: dict[str, list[str]]) -> list[str]:
    """The includes that make up one cycle between folders, or nothing."""
    uses: dict[str, dict[str, str]] = {}
    for path, headers in includes.items():
        for header in headers:
            user, used = posixpath.dirname(path), posixpath.dirname(header)
            if header in includes and user != used:
                uses.setdefault(user, {})[used] = f"cycle: {path} includes {header}"
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        folders = error.args[1]
        return [uses[user][used] for used, user in zip(folders, folders[1:], strict=False)]
    return []


def main() -> int:
    assert violations("analysis/gpu/a.cpp", ["QString"])
    assert violations("storage/model/a.h", ["analysis/index/lanes.h"])
    assert not violations("views/common/a.cpp", ["vector", "base/units.h"])
    assert len(cycle({"a/x.h": ["b/x.h"], "b/x.h": ["c/x.h"], "c/x.h": ["a/x.h"]})) == 3
    assert not cycle({"a/x.h": ["b/x.h", "a/y.h"], "a/y.h": [], "b/x.h": []})

    includes = {
        path.relative_to(ROOT).as_posix(): INCLUDE.findall(path.read_text("utf-8"))
        for folder in TOP_LEVEL
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".cpp", ".h")
    }
    found = [line for path, headers in includes.items() for line in violations(path, headers)]
    found += cycle(includes)
    print(*found, f"{len(includes)} files checked", sep="\n")
    return 1 if found or not includes else 0


if __name__ == "__main__":
    sys.exit(main())
