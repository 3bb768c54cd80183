"""Open profiles, and the commands that ask about them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Union

from ._engine import Call, Error, warn, warn_of
from ._report import Comparison, Report

if TYPE_CHECKING:
    import pandas
    from typing_extensions import Unpack

File = Union[str, "os.PathLike[str]"]
Inputs = Union[File, Iterable[File]]
# Nanoseconds, or text with a unit such as "1.5s".
Time = Union[int, str]

FLAGS = {"start": "from", "end": "to"}
TIMES = ("start", "end", "at")
# For each report, the list that it is a table of.
MAIN_LISTS = {
    "info": "runs",
    "table": "rows",
    "tree": "nodes",
    "kernel": "kernels",
    "layers": "modules",
    "roofline": "rows",
    "memory": "devices.at_peak",
    "analyze": "findings",
    "path": "rows",
    "what-if": "predicted_parts",
    "sql": "rows",
}
# So that code which asks for a main column works on a table with no rows.
EMPTY_COLUMNS = {
    "table": "name short_name kind calls cpu_self_ns cpu_total_ns gpu_self_ns gpu_total_ns",
    "layers": "path class calls cpu_total_ns gpu_total_ns backward_cpu_ns backward_gpu_ns",
    "roofline": "name input_shapes calls gpu_time_ns flops bytes bound floor_ns headroom_ns",
}


class Part(TypedDict, total=False):
    step: int | None
    step_range: str | None
    start: Time | None
    end: Time | None


class Scope(Part, total=False):
    run: int | str | None
    limit: int | None


def flags(options: Mapping[str, object]) -> list[str]:
    """With "=", no value can be taken for another option."""
    words = []
    for name, given in options.items():
        flag = "--" + FLAGS.get(name, name).replace("_", "-")
        for value in given if isinstance(given, (list, tuple)) else [given]:
            if value is True:
                words.append(flag)
            elif name in TIMES and value is not None and not isinstance(value, str):
                if isinstance(value, float) and not value.is_integer():
                    raise Error(f"{name}={value}: give whole nanoseconds, or text such as '1.5s'")
                words.append(f"{flag}={value}ns")
            elif value is not None and value is not False and value != "":
                words.append(f"{flag}={value}")
    return words


def input_words(inputs: Inputs) -> list[str]:
    """The command line would take "-" for standard input, and "[a,b]" for a list."""
    files = [inputs] if isinstance(inputs, (str, os.PathLike)) else inputs
    names = []
    for file in files:
        if isinstance(file, Profile):
            raise Error("a list holds the names of inputs, and no profiles; open them together")
        names.append(os.fsdecode(file))
    return [f"./{name}" if name.startswith(("-", "[")) else name for name in names]


def printer(
    command: str,
    options: Mapping[str, object],
    operands: Sequence[str],
    profiles: Mapping[str, Profile],
) -> Callable[[str], str]:
    """Runs the command in any format, on profiles that are open."""
    words = [command, *flags(options)]
    tail = ["--", *operands] if operands else []
    lent = {name: profile._opener for name, profile in profiles.items()}
    said = {note for opener in lent.values() for note in opener.notes}

    def printed(form: str) -> str:
        as_html = form == "html"
        chosen = [] if as_html else [f"--format={form}"]
        call = Call([*words, *chosen, *tail], lent=lent, as_html=as_html)
        new = [note for note in call.notes if note not in said]
        said.update(new)
        warn_of(new)
        return call.output

    return printed


class Profile:
    """The runs that warpsight.open() has read. They stay in memory for as long as this lives."""

    __module__ = "warpsight"

    def __init__(self, inputs: Inputs, captured: Inputs, part: Part) -> None:
        self._inputs = input_words(inputs)
        if not self._inputs:
            raise Error("there is no input to open")
        more = f" and {len(self._inputs) - 1} more" if len(self._inputs) > 1 else ""
        self._name = self._inputs[0] + more
        self._part = {name: value for name, value in part.items() if value is not None}
        options = flags({**self._part, "captured": input_words(captured)})
        # With CSV, the diagnostics go with the warnings.
        words = ["info", "--format=csv", *options, "--", *self._inputs]
        self._opener = Call(words, keeps_inputs=True)
        warn_of(self._opener.notes)

    def _with_part(self, options: Mapping[str, object]) -> dict[str, object]:
        given = {name: value for name, value in options.items() if value is not None}
        is_cut = any(name in self._part for name in ("step", "start", "end"))
        for name in Part.__annotations__ if is_cut else ():
            if name in given and given[name] != self._part.get(name):
                raise Error(f"{self._name}: only a part of it is open, so give {name}= to open()")
        return {**self._part, **given}

    def report(self, command: str, *operands: str, **options: Any) -> Report:
        """Any report of the command line, such as report("kernel", "gemm", limit=3)."""
        if command not in MAIN_LISTS:
            raise Error(f"'{command}' is none of the reports: {', '.join(MAIN_LISTS)}")
        if options.get("captured"):
            raise Error("give captured= to open()")
        options = self._with_part(options)
        printed = printer(command, options, [self._name, *operands], {self._name: self})
        return Report(printed, MAIN_LISTS[command])

    def _frame(self, command: str, options: Mapping[str, Any], *keys: str) -> pandas.DataFrame:
        """Of the first list among `keys` that has rows."""
        report = self.report(command, **options)
        runs = report.json["runs"]
        found = next((key for key in keys if any(run[key] for run in runs)), None)
        for run in runs if found != keys[0] else ():
            # A table has no room for the reason.
            if reasons := [*filter(None, [run.get("headline"), *run.get("notes", [])])]:
                warn(f"{run['label']}: {' '.join(reasons)}")
        frame = report.to_pandas(found or keys[0])
        return frame if found else frame.reindex(columns=EMPTY_COLUMNS[command].split())

    def table(
        self,
        *,
        by: Literal["shape", "stack", "op", "stream", "class"] | None = None,
        kind: str | Sequence[str] | None = None,
        filter: str | None = None,
        sort: str | None = None,
        **scope: Unpack[Scope],
    ) -> pandas.DataFrame:
        """A row for each op, kernel and call."""
        return self._frame(
            "table", dict(by=by, kind=kind, filter=filter, sort=sort, **scope), "rows"
        )

    def layers(
        self,
        *,
        by: Literal["instance", "module", "class", "line"] = "instance",
        steady: bool = False,
        gpu: str | None = None,
        **scope: Unpack[Scope],
    ) -> pandas.DataFrame:
        """A row for each nn.Module. With by="module", repeated blocks are one."""
        lists = {"instance": "modules", "module": "folded", "class": "classes", "line": "lines"}
        keys = [lists.get(by, ""), *(["blocks"] if by == "instance" else [])]
        return self._frame("layers", dict(by=by, steady=steady, gpu=gpu, **scope), *keys)

    def roofline(self, *, gpu: str | None = None, **scope: Unpack[Scope]) -> pandas.DataFrame:
        """A row for each op and shape, with the most headroom first."""
        return self._frame("roofline", dict(gpu=gpu, **scope), "rows")

    def sql(self, query: str, **scope: Unpack[Scope]) -> pandas.DataFrame:
        """All rows of a query that reads the documented views."""
        return self.report("sql", query, **scope).to_pandas()

    def info(self, **scope: Unpack[Scope]) -> Report:
        return self.report("info", **scope)

    def analyze(self, **scope: Unpack[Scope]) -> Report:
        """Where the time goes, and what to try."""
        return self.report("analyze", **scope)

    def path(self, **scope: Unpack[Scope]) -> Report:
        """The chain of work that sets the step time."""
        return self.report("path", **scope)

    def what_if(
        self,
        *,
        remove: str | Sequence[str] | None = None,
        speed_up: Mapping[str, float] | None = None,
        gpu_speed: float | None = None,
        graphs: bool = False,
        overlap: bool = False,
        no_stragglers: bool = False,
        roofline: bool = False,
        gpu: str | None = None,
        **scope: Unpack[Scope],
    ) -> Report:
        """Predicts the step time after changes, such as speed_up={"gemm": 2}."""
        if speed_up is not None and not isinstance(speed_up, Mapping):
            raise Error('speed_up takes a dict, such as {"gemm": 2}')
        return self.report(
            "what-if",
            remove=remove,
            speed_up=[f"{target}={times}" for target, times in (speed_up or {}).items()],
            gpu_speed=gpu_speed,
            graphs=graphs,
            overlap=overlap,
            no_stragglers=no_stragglers,
            roofline=roofline,
            gpu=gpu,
            **scope,
        )

    def memory(
        self,
        *,
        by: Literal["line", "kind", "layer", "op"] | None = None,
        at: Time | None = None,
        **scope: Unpack[Scope],
    ) -> Report:
        """What is alive at the peak of memory, and what grows."""
        return self.report("memory", by=by, at=at, **scope)

    def __repr__(self) -> str:
        return f"<warpsight.Profile of {self._name!r}>"

    def _repr_html_(self) -> str:
        return self.info()._repr_html_()


def open(inputs: Inputs, *, captured: Inputs = (), **part: Unpack[Part]) -> Profile:
    """Reads one input of the command line, or a list of them. With a part, it loads only that."""
    if unknown := part.keys() - Part.__annotations__.keys():
        raise TypeError(f"open() got an unexpected keyword argument '{min(unknown)}'")
    return Profile(inputs, captured, part)


def diff(
    before: Profile | Inputs,
    after: Profile | Inputs | None = None,
    *,
    before_run: int | str | None = None,
    after_run: int | str | None = None,
    min_change: float | None = None,
    assume_related: bool = False,
    **scope: Unpack[Scope],
) -> Comparison:
    """Compares two profiles, or the two sides of one. A list of files is the repeats of a side.

    `min_change` is in percent, as on the command line.
    """
    given = [before] if after is None else [before, after]
    sides = [side if isinstance(side, Profile) else open(side) for side in given]
    if sides[0]._part != sides[-1]._part:
        raise Error(
            "other parts of the two sides are open, and a comparison takes the same of both"
        )
    options = sides[0]._with_part(scope) | {
        "before_run": before_run,
        "after_run": after_run,
        "min_change": min_change,
        "assume_related": assume_related,
    }
    names = [side._name for side in sides]
    # One file may have been opened before and after it was recorded again.
    if len(set(names)) < len(names):
        names[1] += " (after)"
    profiles = dict(zip(names, sides))
    if after is not None and any(len(side._inputs) > 1 for side in sides):
        options |= {"before": names[0], "after": names[1]}
        names = []
    return Comparison(printer("diff", options, names, profiles), "rows")
