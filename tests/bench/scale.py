#!/usr/bin/env python3
"""Runs the benchmarks of docs/performance.md and prints its table. Exits with 1 if a target is
missed. The inputs take about 45 GB.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import large_inputs as make
import protobuf_traces
from timing import Job, Table, measure

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "warpsight"

PEERS = {
    "HolisticTraceAnalysis": "from hta.trace_analysis import TraceAnalysis as T\n"
    "T(trace_files={0: path}, trace_dir='/').get_gpu_kernel_breakdown(visualize=False)",
    "torch-tb-profiler": "from torch_tb_profiler.profiler.data import RunProfileData as R\n"
    "R.parse('worker', 0, path, '.')",
    "Python's json.load": "import json; json.load(open(path))",
}


class Benchmarks:
    """Each public method is a group of rows."""

    def __init__(self, options, scratch):
        self._inputs = make.Inputs(options.inputs)
        self._build = options.build
        self._warpsight = options.build / "bin/warpsight"
        self._rounds = options.rounds
        self._most_gigabytes = options.most_gigabytes
        self._scratch = scratch
        self.table = Table()

    def _job(self, title, *arguments, **targets):
        return Job(title, [self._warpsight, *arguments], **targets)

    def _window(self, path):
        options = ["--view", "timeline", "--renderer", "raster", "--screenshot"]
        return [self._build / "bin/warpsight-gui", path, *options, self._scratch / "window.png"]

    def _first_picture(self, title, path, **targets):
        command = [self._build / "bin/warpsight-gui", path, "--view", "timeline"]
        return Job(title, [*command, "--renderer", "raster"], is_window=True, **targets)

    def _report(self, jobs, rounds=None, unlisted=()):
        measure([*unlisted, *jobs], self._rounds if rounds is None else rounds)
        self.table.add_jobs(jobs)

    def _rows_of(self, bench, *arguments):
        """The cells of each row that it prints. It exits with 1 if it misses a target."""
        command = [self._build / "bin" / bench, *arguments]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"failed: {' '.join(map(str, command))}")
        return [row.strip("| ").split(" | ") for row in done.stdout.splitlines()[2:]]

    def _frames(self, title, path, against=None):
        """Adds the time that 95 % of frames keep within, and returns it."""
        milliseconds = float(self._rows_of("frame_bench", path)[0][5].split()[0])
        targets, ratio = [("16 ms", milliseconds <= 16)], ""
        if against:
            ratio = f"{milliseconds / against:.2f}× 1 million"
            targets.append(("1.5×", milliseconds <= 1.5 * against))
        self.table.add(f"95 % of frames, {title}", f"{milliseconds} ms", ratio, targets=targets)
        return milliseconds

    def _pages(self, title, *arguments, most_megabytes=None):
        for page, _, time, _, memory in self._rows_of("page_bench", *arguments):
            targets = [("16 ms", float(time.split()[0]) <= 16)]
            if most_megabytes:
                targets.append((f"{most_megabytes} MB", float(memory.split()[0]) <= most_megabytes))
            self.table.add(f"95 % of frames, {page}, {title}", time, "", memory, targets)

    def gigabyte(self):
        trace = self._inputs.tiled(1000)
        zipped = self._inputs.get("1000MB.json.gz", make.gzipped, trace)
        damaged = self._inputs.get("damaged.json", make.damaged, trace)
        saved = self._scratch / "saved.warpsight"
        md5 = Job("md5sum", ["md5sum", trace])
        table = self._job("table", "table", trace, against=md5, most_ratio=0.45, most_megabytes=300)
        self._report(
            [
                md5,
                Job("floor: reading the file", ["wc", "-l", trace], md5),
                Job("floor: simdjson, one core", [self._build / "bin/simdjson_floor", trace], md5),
                table,
                self._job("table, gzipped", "table", zipped, against=table, most_ratio=1.5),
                self._job(
                    "table, every name damaged", "table", damaged, against=table, most_ratio=3
                ),
                self._job("table of one step", "table", trace, "--step", "100", against=table),
                self._job("analyze", "analyze", trace, against=table, most_ratio=1.5),
                self._job("layers", "layers", trace, against=table, most_ratio=2),
                self._job("roofline", "roofline", trace, against=table, most_ratio=2),
                self._job("path", "path", trace, against=table, most_ratio=2),
                self._job("diff of two", "diff", trace, trace, against=table, most_ratio=3),
                self._job("import", "import", trace, "-o", saved, against=table, most_ratio=3),
                self._job("table from .warpsight", "table", saved, against=md5, most_ratio=0.3),
            ]
        )
        shrinkage = trace.stat().st_size / saved.stat().st_size
        ratio = f"1/{shrinkage:.1f} of the JSON"
        self.table.add("size of the .warpsight", ratio=ratio, targets=[("1/6", shrinkage >= 6)])

    def _saved(self, events):
        """An export of that many events, and its saved run."""
        export = self._inputs.get(f"{events // 10**6}M.sqlite", make.nsight_export, events)
        # Stored results count only for the build that saved them.
        saved = self._inputs.folder / f"{export.stem}.warpsight"
        if saved.exists() and saved.stat().st_mtime < self._warpsight.stat().st_mtime:
            saved.unlink()
        return export, self._inputs.get(saved.name, make.imported, export, self._warpsight)

    def _has_room_for(self, title, gigabytes):
        if gigabytes > self._most_gigabytes:
            self.table.add(title, "not run")
        return gigabytes <= self._most_gigabytes

    def instant(self):
        """What must be quick at any size, each beside its floor."""
        trace = self._inputs.tiled(1000)
        md5 = Job("md5sum", ["md5sum", trace])
        table = self._job("table, 1 GB of JSON", "table", trace, against=md5, most_ratio=0.45)
        analyze = self._job("analyze of that", "analyze", trace, against=table, most_ratio=1.5)
        diff = self._job("diff of two such", "diff", trace, trace, against=table, most_ratio=3)
        self._report([md5, table, analyze, diff])
        self._pages("two such", trace, trace)

        sides = [
            self._inputs.get(f"kernels-{side}.json", make.distinct_kernels, 50_000, side == "after")
            for side in ("before", "after")
        ]
        table = self._job("table, 50,000 distinct kernels", "table", sides[0])
        diff = self._job("diff of two such", "diff", *sides, against=table, most_memory_ratio=3)
        self._report([table, diff], 0)

        export, saved = self._saved(10_000_000)
        md5 = Job("md5sum", ["md5sum", export])
        title = "table, Nsight export of 10 million events"
        self._report([md5, self._job(title, "table", export, against=md5, most_ratio=2)])
        self._saved_run("10 million", saved, 2)
        if self._has_room_for("a saved run of 100 million events", 8):
            _, saved = self._saved(100_000_000)
            self._saved_run("100 million", saved, 4)
            self._pages("all of that run", "--browse", saved, most_megabytes=1000)
        title = "first picture, 10 GB of JSON"
        if self._has_room_for(title, 10):
            self._report([self._first_picture(title, self._inputs.tiled(10000), most_seconds=1)])

    def _saved_run(self, events, saved, most_ratio):
        fixture = make.ROOT / "tests/fixtures/version-2.warpsight"
        tiny = self._first_picture("a tiny file's window", fixture)
        title = f"saved run of {events} events"
        jobs = [
            self._job(f"{command}, {title}", command, saved, against=tiny, most_ratio=4)
            for command in ("info", "table", "analyze")
        ]
        query = "SELECT * FROM events LIMIT 1"
        jobs.append(self._job(f"sql, {title}", "sql", saved, query, against=tiny, most_ratio=2))
        window = self._first_picture(f"window, {title}", saved, against=tiny, most_ratio=most_ratio)
        self._report([tiny, *jobs, window])

    def protobuf(self):
        """An event may take twice as long as one of JSON, and ten times the events 12 times."""
        trace = self._inputs.tiled(1000)
        info = subprocess.check_output([self._warpsight, "info", trace, "--format", "json"])
        most = round(2 * 5_000_000 / json.loads(info)["runs"][0]["events"], 2)
        table = self._job("1 GB of JSON", "table", trace)
        jobs = [table]
        for write in (protobuf_traces.perfetto, protobuf_traces.xplane):
            name = write.__name__
            small, large = (self._inputs.get(f"{n}.{name}", write, n) for n in (500_000, 5_000_000))
            tenth = self._job(f"{name}, 500,000 events", "table", small)
            title = f"{name}, 5 million events"
            jobs.append(tenth)
            jobs.append(self._job(title, "table", large, against=table, most_ratio=most))
            jobs.append(self._job(title, "table", large, against=tenth, most_ratio=12))
        self._report(jobs)

    def model(self):
        """The trace of `gigabyte` has neither modules nor shapes. These have both."""
        step = self._inputs.get("qwen.json", make.in_kineto_layout, "qwen-h100")
        for title, trace in [
            (
                "1 GB of a GPU's trace",
                self._inputs.get("1000MB-model.json", make.tiled, 1000, step),
            ),
            ("the real trace", self._inputs.get("stacks.json", make.with_stacks)),
        ]:
            table = self._job(f"table, {title}", "table", trace)
            others = [
                self._job(f"{command} of that", command, trace, against=table, most_ratio=2)
                for command in ("layers", "roofline")
            ]
            self._report([table, *others])

    def window(self):
        trace = self._inputs.tiled(1000)
        row = self._rows_of("frame_bench", "--first-picture", trace)[0]
        _, _, progress, picture, ratio, _ = row
        is_prompt = float(progress.split()[0]) <= 100
        self.table.add("window: progress shows", progress, targets=[("100 ms", is_prompt)])
        targets = [("1.2×", float(ratio[:-1]) <= 1.2)]
        self.table.add("window: first picture", picture, f"{ratio} table", targets=targets)
        self._frames("1 GB", trace)

    def stacks(self):
        real = self._inputs.get("stacks.json", make.with_stacks)
        jobs, hashes = [], []
        for title, path in [
            ("with stacks, shapes and memory", real),
            ("on one line", self._inputs.get("one-line.json", make.on_one_line, real)),
            ("shuffled", self._inputs.get("shuffled.json", make.shuffled, real)),
        ]:
            hashes.append(Job("its md5sum", ["md5sum", path]))
            title = f"table, real trace {title} ({path.stat().st_size / 1e6:.0f} MB)"
            jobs.append(self._job(title, "table", path, against=hashes[-1], most_ratio=1))
        self._report(jobs, unlisted=hashes)

    def ten_gigabytes(self):
        one = self._job("1 GB", "table", self._inputs.tiled(1000))
        ten = self._job(
            "table, 10 GB", "table", self._inputs.tiled(10000), against=one, most_ratio=11
        )
        ten.most_memory_ratio = 10
        self._report([ten], 3, unlisted=[one])

    def ranks(self):
        folder = self._inputs.get("ranks", make.ranks, self._inputs.tiled(100), 64)
        megabytes = round(sum(path.stat().st_size for path in folder.iterdir()) / 1e6)
        one = self._job("one file of that size", "table", self._inputs.tiled(megabytes))
        job = self._job("table, 64 ranks of 100 MB", "table", folder, against=one, most_ratio=1.2)
        self._report([job], 3, unlisted=[one])
        self._frames("64 ranks", folder)

    def hundred_million(self):
        export, saved = self._saved(100_000_000)
        jobs = [
            self._job("table, 100 million events, Nsight", "table", export, most_megabytes=6000),
            self._job("table of one second of them", "table", saved, "--to", "1s"),
        ]
        self._report(jobs, 0)
        small = self._frames(
            "1 million events", self._inputs.get("1M.sqlite", make.nsight_export, 1_000_000)
        )
        self._frames("100 million events", saved, against=small)

    def shapes(self):
        """Four times the events take 4 times as long if the work is linear, and 16 if quadratic."""
        for name, (count, _) in make.SHAPES.items():
            quarter, whole = (
                self._inputs.get(f"{size} {name}.json", make.shape, name, size)
                for size in (count // 4, count)
            )
            for work in ["table", "analyze", "window"]:
                small, large = (
                    self._window(path) if work == "window" else [self._warpsight, work, path]
                    for path in (quarter, whole)
                )
                base = Job("a quarter", small)
                job = Job(f"{work}, {count:,} {name}", large, base, most_ratio=8)
                self._report([job], 1, unlisted=[base])

    def peers(self):
        """On 100 MB, since they need about six times a file's size in memory."""
        python = self._inputs.get("peers", make.environment, list(PEERS)[:2]) / "bin/python"
        trace = self._inputs.tiled(100)
        table = self._job("table, 100 MB", "table", trace)
        jobs = [
            Job(name, [python, "-c", f"import sys; path = sys.argv[1]\n{code}", trace], table)
            for name, code in PEERS.items()
        ]
        self._report([table, *jobs], 1)


def main():
    groups = [name for name in vars(Benchmarks) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(groups)} (default: all)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--most-gigabytes", type=int, default=10, help="instant leaves out larger inputs"
    )
    parser.add_argument("--build", type=Path, default=make.ROOT / "build")
    parser.add_argument("--inputs", type=Path, default=CACHE / "benchmarks")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(groups):
        parser.error(f"there is no group {unknown.pop()}")
    if not make.SHARED.exists():
        parser.error("the corpus that the inputs are made from is not beside the repository")
    targets = ["warpsight", "warpsight-gui", "frame_bench", "page_bench", "simdjson_floor"]
    subprocess.run(
        ["cmake", "--build", options.build, "--target", *targets], stdout=sys.stderr, check=True
    )
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        if "DISPLAY" not in os.environ:
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        benchmarks = Benchmarks(options, Path(scratch))
        for group in options.groups or groups:
            getattr(benchmarks, group)()
    return 0 if benchmarks.table.all_met else 1


if __name__ == "__main__":
    sys.exit(main())
