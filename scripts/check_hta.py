#!/usr/bin/env python3
"""Compares the GPU time split of `warpsight analyze` with HolisticTraceAnalysis.

Usage: check_hta.py WARPSIGHT TRACE...
Needs `pip install HolisticTraceAnalysis`. Each trace is a PyTorch trace of one GPU.
"""

import json
import logging
import os
import subprocess
import sys
import warnings

os.environ["HTA_DISABLE_NS_ROUNDING"] = "1"  # HTA otherwise rounds events to whole microseconds.

from hta.trace_analysis import TraceAnalysis  # type: ignore[import-not-found]  # noqa: E402

# HTA keeps times as doubles, which lose a little of each event.
TOLERANCE_US = 0.01


def figures_of_hta(trace: str) -> tuple[dict[str, float], float]:
    analysis = TraceAnalysis(
        trace_files={0: os.path.abspath(trace)},
        trace_dir=os.path.dirname(os.path.abspath(trace)),
        include_last_profiler_step=True,
    )
    row = analysis.get_temporal_breakdown(visualize=False).iloc[0]
    figures = {
        "span": row["kernel_time(us)"],
        "idle": row["idle_time(us)"],
        "compute": row["compute_time(us)"],
    }
    return figures, analysis.get_comm_comp_overlap(visualize=False).iloc[0][
        "comp_comm_overlap_pctg"
    ]


def agrees(warpsight: str, trace: str) -> bool:
    report = subprocess.check_output([warpsight, "analyze", trace, "--format", "json"])
    gpu = json.loads(report)["runs"][0]["gpus"][0]
    figures, overlap = figures_of_hta(trace)
    rows = [
        (f"{name} (µs)", gpu[f"{name}_ns"] / 1000, theirs, TOLERANCE_US)
        for name, theirs in figures.items()
    ]
    if gpu["comm_ns"]:
        rows.append(
            ("overlap (%)", 100 * gpu["comm_overlapped_ns"] / gpu["comm_ns"], overlap, 0.01)
        )
    print(os.path.basename(trace))
    for name, ours, theirs, allowed in rows:
        verdict = "ok" if abs(ours - theirs) <= allowed else "DIFFERS"
        print(f"  {name:13} warpsight {ours:14.3f}  HTA {theirs:14.3f}  {verdict}")
    return all(abs(ours - theirs) <= allowed for _, ours, theirs, allowed in rows)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    results = [agrees(sys.argv[1], trace) for trace in sys.argv[2:]]
    sys.exit(0 if all(results) else 1)
