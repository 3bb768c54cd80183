"""A command's JSON as tables, and its page for Jupyter."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ._engine import Error

if TYPE_CHECKING:
    import pandas
    import pyarrow

Row = dict[str, Any]
INT64 = range(-(2**63), 2**63)


def rows_under(node: Row, path: Sequence[str]) -> Iterator[Row]:
    """A row of a list inside a list gets the name of what it is in."""
    value = node[path[0]]
    for item in [] if value is None else value if isinstance(value, list) else [value]:
        if len(path) == 1:
            yield item if isinstance(item, dict) else {path[0]: item}
        else:
            owner = {f"{path[0]}.name": item["name"]} if "name" in item else {}
            yield from ({**owner, **row} for row in rows_under(item, path[1:]))


def pandas_column(values: list[Any]) -> Any:
    """Integers with a gap would become floats, which cannot hold a time since 1970."""
    import pandas

    known = [value for value in values if value is not None]
    if 0 < len(known) < len(values) and all(type(it) is int and it in INT64 for it in known):
        return pandas.array(values, dtype="Int64")
    return pandas.Series(values, dtype=None if values else object)


def arrow_column(values: list[Any]) -> Any:
    """A column that has no one type, such as shapes of unequal depth, becomes JSON text."""
    import pyarrow

    try:
        column = pyarrow.array(values)
        if "struct<>" not in str(column.type):  # Parquet has no empty objects.
            return column
    except (pyarrow.ArrowInvalid, pyarrow.ArrowTypeError, OverflowError):
        pass
    return pyarrow.array([None if value is None else json.dumps(value) for value in values])


def embedded(page: str) -> str:
    """Keeps a page's style from the notebook around it, and its text from MathJax."""

    def inside(selectors: re.Match[str]) -> str:
        names = ("" if name in (":root", "body") else name for name in selectors[1].split(","))
        return ",".join(f".warpsight {name}".strip() for name in names) + "{"

    # Text from a profile is escaped, so these tags are the page's own.
    style, _, body = page.partition("<style>")[2].partition("</style>")
    style = re.sub(r"(?<![^{}])([^{}@]+)\{", inside, style.replace("\n", ""))
    return (
        f"<style>{style}.warpsight{{margin:0;padding:1px 16px 16px}}</style>"
        '<div class="warpsight tex2jax_ignore mathjax_ignore">'
        f"{body.removesuffix('</html>' + chr(10))}</div>"
    )


class Report:
    """The answer of one command. It prints as in a terminal, and is a page in Jupyter.

    The keys of its JSON are attributes and items. So are those of its run, if it has just one.
    """

    __module__ = "warpsight"

    def __init__(self, printed: Callable[[str], str], main_list: str) -> None:
        self._printed = printed
        self._main_list = main_list
        self.json: Row = json.loads(printed("json"))

    def __getitem__(self, key: str) -> Any:
        runs = self.json.get("runs", [])
        if key in self.json or not runs or key not in runs[0]:
            return self.json[key]
        if len(runs) > 1:
            raise Error(f"each of {len(runs)} runs has its own '{key}'; choose one with run=")
        return runs[0][key]

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key == "json":
            raise AttributeError(key)
        try:
            return self[key]
        except KeyError:
            raise AttributeError(f"the report has no '{key}', but: {self._keys()}") from None

    def _keys(self) -> str:
        return ", ".join([*self.json, *next(iter(self.json.get("runs", [])), [])])

    def _rows(self, key: str) -> list[Row]:
        path = key.split(".")
        runs = self.json.get("runs", [])
        try:
            if path[0] in self.json or not runs:
                return list(rows_under(self.json, path))
            return [
                {"run": run["index"], "label": run["label"], **row} if len(runs) > 1 else row
                for run in runs
                for row in rows_under(run, path)
            ]
        except (KeyError, TypeError):
            raise Error(f"the report has no list '{key}'. Its keys are: {self._keys()}") from None

    def _columns(self, key: str | None) -> dict[str, list[Any]]:
        rows = self._rows(key or self._main_list)
        names = self.json.get("columns") or dict.fromkeys(name for row in rows for name in row)
        return {name: [row.get(name) for row in rows] for name in names}

    def to_pandas(self, key: str | None = None) -> pandas.DataFrame:
        """The main list, or that of a key such as "steps" or "job.ranks"."""
        import pandas

        columns = self._columns(key)
        return pandas.DataFrame({name: pandas_column(each) for name, each in columns.items()})

    def to_arrow(self, key: str | None = None) -> pyarrow.Table:
        try:
            import pyarrow
        except ImportError as error:
            raise ImportError("Arrow and Parquet need: pip install pyarrow") from error
        columns = self._columns(key)
        return pyarrow.table({name: arrow_column(each) for name, each in columns.items()})

    def to_parquet(self, path: str | os.PathLike[str], key: str | None = None) -> None:
        """Replaces only a Parquet file, so a slip cannot cost a profile."""
        table = self.to_arrow(key)
        import pyarrow.parquet

        if os.path.isfile(path):
            with open(path, "rb") as old:
                if old.read(4) not in (b"", b"PAR1"):
                    raise Error(f"{os.fspath(path)}: it is no Parquet file, so it is not replaced")
        with open(path, "wb") as file:
            pyarrow.parquet.write_table(table, file)

    def to_markdown(self) -> str:
        return self._printed("md")

    def to_html(self) -> str:
        """A whole page, as --report writes it."""
        return self._printed("html")

    def __repr__(self) -> str:
        return self._printed("text").rstrip("\n")

    def _repr_html_(self) -> str:
        return embedded(self.to_html())


class Comparison(Report):
    __module__ = "warpsight"

    @property
    def verdict(self) -> str:
        return str(self.json["verdict"])

    @property
    def summary(self) -> str:
        return str(self.json["summary"])
