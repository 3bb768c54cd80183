"""Digests of many ranks, made wherever an executor's workers run."""

from __future__ import annotations

import concurrent.futures
import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from ._engine import Call, Error, warn
from ._profile import File, Inputs, Profile, flags, input_words, open

MOST_NAMED = 3


@dataclass
class Digests:
    """What warpsight.digest() made."""

    __module__ = "warpsight"

    files: list[str] = field(default_factory=list)
    # For each input that gave no digest, the cause.
    lost: dict[str, str] = field(default_factory=dict)

    def open(self) -> Profile:
        return open(self.files)


def digest_text(words: list[str]) -> str:
    """Runs on a worker. The digest goes back as text, so no folder need be shared."""
    return Call(["digest", *words]).output


def output_names(inputs: list[str], folder: File) -> list[str]:
    """node1/trace.json and node2/trace.json keep the folders that tell them apart."""
    paths = [os.path.abspath(name.replace(":", "/", 1)) for name in inputs]
    shared = os.path.commonpath([os.path.dirname(path) for path in paths])
    names = [os.path.relpath(path, shared).replace("/", "_") + ".digest" for path in paths]
    if len(set(names)) < len(names):
        twice = next(each for each, name in zip(inputs, names) if names.count(name) > 1)
        raise Error(f"{twice}: it and another input would have the same digest")
    return [os.path.join(folder, name) for name in names]


def save(text: str, output: str) -> None:
    """A hidden file is no part of the folder's job, so one that is half written does no harm."""
    draft = hidden(output, "draft")
    Path(draft).write_text(text, encoding="utf-8")
    os.replace(draft, output)


def hidden(output: str, ending: str) -> str:
    folder, name = os.path.split(output)
    return os.path.join(folder, f".{name}.{ending}")


def run_all(
    executor: concurrent.futures.Executor, outputs: dict[str, str], options: list[str]
) -> dict[str, str]:
    """Saves each digest as it arrives. Gives the cause for each input that has none."""
    pending: dict[concurrent.futures.Future[str], str] = {}
    lost = {}
    try:
        for name in outputs:
            try:
                # A worker may be in another folder.
                place = os.path.abspath(name) if os.path.exists(name) else name
                pending[executor.submit(digest_text, [*options, "--", place])] = name
            except concurrent.futures.BrokenExecutor as error:
                lost[name] = f"{name}: {error}"
        for future in concurrent.futures.as_completed(pending):
            name = pending.pop(future)
            try:
                text = future.result()
            except Error as error:
                lost[name] = str(error)
            except Exception as error:  # Each executor has its own for a worker that died.
                lost[name] = f"{name}: its worker failed ({type(error).__name__}: {error})"
            else:
                save(text, outputs[name])
    finally:
        for future in pending:
            future.cancel()
    return {name: lost[name] for name in outputs if name in lost}


def digest(
    inputs: Inputs,
    folder: File,
    executor: concurrent.futures.Executor | None = None,
    *,
    step_range: str | None = None,
) -> Digests:
    """Makes a digest of each input on the executor's workers, and saves it in `folder` here.

    An input that fails, or whose worker is lost, is left out with a warning. If all do, it raises.
    """
    names = input_words(inputs)
    if not names:
        raise Error("there is no input to digest")
    outputs = dict(zip(names, output_names(names, folder)))
    os.makedirs(folder, exist_ok=True)
    options = flags({"step_range": step_range})
    with concurrent.futures.ThreadPoolExecutor(1) as own:
        lost = run_all(executor or own, outputs, options)
    made = Digests([out for name, out in outputs.items() if name not in lost], lost)
    for name in lost:
        # The digest of an earlier job must not stand in for it.
        with contextlib.suppress(FileNotFoundError):
            os.replace(outputs[name], hidden(outputs[name], "old"))
    if lost:
        causes = "; ".join(list(lost.values())[:MOST_NAMED])
        if not made.files:
            raise Error(f"no input gave a digest: {causes}")
        warn(f"the job is partial: {len(lost)} of {len(names)} inputs gave no digest: {causes}")
    return made
