#!/usr/bin/env python3
"""Runs each target for a stretch of CPU time, as many at once as there are cores.
`scripts/test fuzz` builds the fuzzer and calls this.

What it learns stays in build-sanitize/corpus for the next run. An input that shows a fault is saved
in build-sanitize/found: fix the fault, and add a test with a small input of your own.
"""

import argparse
import ast
import contextlib
import gzip
import json
import os
import pickle
import re
import runpy
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-sanitize"
# The targets, each with its longest input.
LENGTHS = {
    "text": 2048,
    "json": 2048,
    "names": 1024,
    "document": 1 << 16,
    "nsight": 1 << 17,
    "spool": 1 << 14,
    "perfetto": 1 << 14,
    "xplane": 1 << 14,
    "rocpd": 1 << 16,
    "rocprof-csv": 2048,
    "other-json": 4096,
    "snapshot": 1 << 13,
    "digest": 1 << 17,
}
# Text with one of these keys is of rocprofv3, Proton, trtexec or speedscope.
OTHER_JSON = re.compile(rb'"(rocprofiler-sdk-tool|metrics|averageMs|computeMs|profiles)"')
# Run a saved input again without these, to see where its memory came from.
SANITIZERS = {
    "ASAN_OPTIONS": "malloc_context_size=0:quarantine_size_mb=32",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


def literals_in_tests(folder: str) -> Iterator[bytes]:
    """The tests' own examples cover every tool and every repair."""
    for source in sorted((ROOT / "tests" / folder).rglob("*.cpp")):
        text = source.read_text()
        for _, raw in re.findall(r'R"(\w*)\((.*?)\)\1"', text, re.DOTALL):
            yield raw.encode()
        for joined in re.findall(r'(?:"(?:[^"\\\n]|\\.){8,}"\s*)+', text):
            with contextlib.suppress(SyntaxError, ValueError):
                yield ast.literal_eval(f"({joined})").encode()


def shrunk_database(content: bytes) -> bytes:
    """A few rows of each table, on small pages, so that each try is quick."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(content)
        with contextlib.closing(sqlite3.connect(file.name, isolation_level=None)) as database:
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            for (name,) in [] if content[68:72] == b"WRPS" else tables.fetchall():
                if (
                    name.startswith("ENUM_")
                    or not database.execute(f"SELECT 1 FROM {name}").fetchone()
                ):
                    database.execute(f"DROP TABLE {name}")
                else:
                    database.execute(
                        f"DELETE FROM {name} WHERE rowid NOT IN (SELECT rowid FROM {name} LIMIT 8)"
                    )
            database.executescript("PRAGMA page_size = 512; VACUUM")
        return Path(file.name).read_bytes()


def seeds_of_file(content: bytes) -> Iterator[tuple[str, bytes]]:
    if content.startswith(b"\x1f\x8b"):
        with contextlib.suppress(EOFError, OSError):
            yield from seeds_of_file(gzip.decompress(content))
    elif content.startswith(b"SQLite format 3"):
        with contextlib.suppress(sqlite3.Error):
            target = "rocpd" if b"rocpd_" in content else "nsight"
            yield "document" if content[68:72] == b"WRPS" else target, shrunk_database(content)
    elif content.startswith(b'{"digest_version"'):
        yield "digest", content
    elif content.startswith(b"\n") and b"\x12" in content[:512]:
        yield "xplane" if re.search(rb"/(host|device):", content[:48]) else "perfetto", content
    elif OTHER_JSON.search(content) and b'"ph"' not in content:
        yield "other-json", content
    elif b"Start_Timestamp" in content[:1024]:
        yield "rocprof-csv", content
    elif b'"ph"' in content:
        yield "json", content
        with contextlib.suppress(ValueError):
            trace = json.loads(content)
            events = trace["traceEvents"] if isinstance(trace, dict) else trace
            one_of_each = {(event.get("ph"), event.get("cat")): event for event in events}
            yield "json", json.dumps(list(one_of_each.values())).encode()
            kernels = sorted({event["name"] for event in events if event.get("cat") == "kernel"})
            for at in range(0, len(kernels), 8):
                yield "names", "\n".join(kernels[at : at + 2]).encode()
    else:
        for at in range(0, min(len(content), 4 * LENGTHS["text"]), LENGTHS["text"]):
            yield "text", content[at:]


def recorded_spools() -> Iterator[bytes]:
    """The ordinary build records the collector's test program, which copies the spool."""
    rig = ROOT / "build" / "tests" / "collector" / "rig"
    fake_gpu = {"LD_LIBRARY_PATH": str(rig), "FAKE_CUPTI_DECODER": str(rig / "real-cupti")}
    record = [ROOT / "build" / "bin" / "warpsight", "record", "--cupti", rig / "libcupti-fake.so"]
    for work in ("nvtx", "cuda 1", "range short", "family"):
        with tempfile.TemporaryDirectory() as folder:
            script = f'"$0" {work}; sleep 2; cat ./*.spool-*/stream-* >seed'
            subprocess.run(
                [*map(str, record), "-o", "out", "--", "sh", "-c", script, rig / "target"],
                cwd=folder,
                env={**os.environ, **fake_gpu},
                capture_output=True,
                check=True,
            )
            yield (Path(folder) / "seed").read_bytes()


def protobuf_seeds() -> Iterator[tuple[str, bytes]]:
    writers = runpy.run_path(str(ROOT / "tests" / "bench" / "protobuf_traces.py"))
    for target in ("perfetto", "xplane"):
        with tempfile.NamedTemporaryFile() as file:
            writers[target](Path(file.name), 9)
            yield target, Path(file.name).read_bytes()


def simulated_snapshots() -> Iterator[bytes]:
    training = runpy.run_path(str(ROOT / "tests" / "program" / "snapshots.py"))["training"]
    for steps, protocol in ((1, 2), (1, 4), (5, 4)):
        snapshot = training(steps=steps, leak=1)
        snapshot.log("segment_unmap", 3, 4)
        snapshot.fail(99, 1, "train.py:1:main")
        yield pickle.dumps(snapshot.value(), protocol)
        yield pickle.dumps(snapshot.value()["segments"], protocol)


def write_seeds(folders: list[Path]) -> None:
    seeds = [
        ("names", text) for text in literals_in_tests("analysis") if b"(" in text or b"_Z" in text
    ]
    for text in literals_in_tests("storage/import"):
        if b'"ph"' in text:
            seeds.append(
                ("json", text if text.lstrip().startswith((b"[", b'{"t')) else b"[" + text)
            )
        elif b"CREATE TABLE" in text:
            with (
                contextlib.suppress(sqlite3.Error),
                contextlib.closing(sqlite3.connect(":memory:")) as database,
            ):
                database.executescript(text.decode())
                seeds.extend(seeds_of_file(database.serialize()))
        elif OTHER_JSON.search(text):
            seeds.append(("other-json", text))
        elif b"_Timestamp" in text or b"DurationNs" in text:
            seeds.append(("rocprof-csv", text))
        elif b"\n" in text:
            seeds.append(("text", text))
    seeds.extend(protobuf_seeds())
    seeds.extend(("spool", spool) for spool in recorded_spools())
    seeds.extend(("snapshot", snapshot) for snapshot in simulated_snapshots())
    for folder in folders:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            seeds.extend(seeds_of_file(path.read_bytes()))
    for target in LENGTHS:
        (BUILD / "corpus" / target).mkdir(parents=True, exist_ok=True)
    for number, (target, content) in enumerate(seeds):
        (BUILD / "corpus" / target / f"seed-{number}").write_bytes(content[: LENGTHS[target]])


def cpu_seconds_of(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fuzz(target: str, seconds: float) -> bool:
    """libFuzzer's own limit is on wall time, which means little on a busy machine."""
    (BUILD / "found").mkdir(exist_ok=True)
    log = BUILD / f"{target}.log"
    command: list[str | Path] = [
        BUILD / "bin" / "warpsight-fuzzer",
        f"--target={target}",
        f"-max_len={LENGTHS[target]}",
        f"-artifact_prefix={BUILD / 'found' / target}-",
        "-timeout=120",
        "-detect_leaks=0",  # Caches that still grow would set off a search after most inputs.
        "-print_final_stats=1",
        BUILD / "corpus" / target,
    ]
    used = 0.0
    with (
        log.open("w") as file,
        subprocess.Popen(command, stderr=file, env={**SANITIZERS, **os.environ}) as fuzzer,
    ):
        while fuzzer.poll() is None:
            used = cpu_seconds_of(fuzzer.pid)
            if used >= seconds:
                fuzzer.send_signal(signal.SIGUSR1)
            time.sleep(1)
    inputs = sum(map(int, re.findall(rb"executed_units: (\d+)", log.read_bytes())))
    outcome = "no fault" if fuzzer.returncode == 0 else f"A FAULT, see {log}"
    print(f"{target}: {inputs} inputs in {used:.0f} s of CPU time; {outcome}", flush=True)
    return fuzzer.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(LENGTHS))
    parser.add_argument("--seconds", type=float, default=600, help="for each target (default: 600)")
    parser.add_argument(
        "--seeds", type=Path, nargs="+", default=[], metavar="FOLDER", help="profiles to start from"
    )
    options = parser.parse_args()
    if unknown := set(options.targets) - set(LENGTHS):
        parser.error(f"there is no target {unknown.pop()}")
    write_seeds(options.seeds)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(
            pool.map(lambda target: fuzz(target, options.seconds), options.targets or LENGTHS)
        )
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
