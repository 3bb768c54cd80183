#!/usr/bin/env python3
"""Fails on an #include that goes against the direction of dependencies in docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# What each folder may include besides itself and the standard library, as prefixes.
BELOW_WORKFLOW = ["storage/", "analysis/", "fmt/"]
IN_TARGET = ["collector/spool/", "collector/system/", "nvtx3/"]
ALLOWED = {
    "storage/model": ["xxhash.h"],
    "storage/sqlite": ["storage/model/", "sqlite3.h"],
    "storage/import": [
        "storage/model/",
        "storage/sqlite/",
        "archive",
        "fmt/",
        "isa-l/",
        "nlohmann/",
        "re2/",
        "simdjson.h",
        "zstd.h",
    ],
    "storage/export": ["storage/model/"],
    "storage/db": ["storage/model/", "storage/sqlite/"],
    "analysis": ["storage/model/", "boost/math/", "fmt/", "re2/"],
    "collector/system": ["dlfcn.h"],
    "collector/spool": [],
    "collector/inject": [*IN_TARGET, "cupti_", "link.h", "pthread.h", "semaphore.h"],
    "collector/preload": ["dlfcn.h"],
    "collector/probe": [*IN_TARGET, "cuda.h", "cupti_version.h"],
    "collector/read": [*BELOW_WORKFLOW, "collector/spool/"],
    "collector/record": [
        "storage/",
        "collector/probe/workload.h",
        "collector/read/",
        "collector/spool/",
        "collector/system/",
        "fmt/",
    ],
    "views": ["storage/model/", "analysis/", "fmt/", "Q", "imgui.h"],
    "app/workflow": [*BELOW_WORKFLOW, "collector/record/", "isa-l/", "nlohmann/", "stb_"],
    "app/cli": ["storage/model/", "analysis/", "app/workflow/", "CLI/", "fmt/"],
    "app/gui": ["storage/model/", "analysis/", "app/workflow/", "views/", "Q"],
}
SYSTEM = re.compile(r"[a-z_]+|sys/\w+\.h|(cxxabi|fcntl|io|process|sched|signal|spawn|unistd)\.h")
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)


def violations(path, text):
    layer = next((name for name in ALLOWED if path.startswith(name + "/")), None)
    if layer is None:
        return [f"{path}: its folder is in no layer"]
    allowed = (layer + "/", *ALLOWED[layer])
    return [
        f"{path}: {layer} must not include {header}"
        for header in INCLUDE.findall(text)
        if ".." in header or not (header.startswith(allowed) or SYSTEM.fullmatch(header))
    ]


def main():
    assert violations("analysis/a.cpp", "#include <QString>")
    assert violations("storage/model/a.h", '#include "analysis/units.h"')
    assert not violations("views/a.cpp", '#include <vector>\n#include "analysis/units.h"')
    sources = [
        path
        for folder in ("analysis", "app", "collector", "storage", "views")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".cpp", ".h")
    ]
    found = [
        line
        for path in sources
        for line in violations(path.relative_to(ROOT).as_posix(), path.read_text("utf-8"))
    ]
    print(*found, f"{len(sources)} files checked", sep="\n")
    return 1 if found or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
