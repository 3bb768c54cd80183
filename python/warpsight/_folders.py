"""Keeps the MCP server's inputs inside the folders that it was given."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ._engine import Error


def walk(folder: Path) -> Iterator[Path]:
    """As the engine does, it passes over hidden names and enters no linked folder."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in files if not name.startswith("."))


def files_read_for(path: Path) -> list[Path]:
    """A file brings those named after it: the other ranks of its job, or a database's log."""
    if path.is_dir():
        return list(walk(path))
    stem = path.name.partition(".")[0]
    return [each for each in path.parent.iterdir() if each.name.startswith(stem)]


class Folders:
    def __init__(self, names: Sequence[str]) -> None:
        self.roots = [Path(os.path.realpath(name)) for name in names]
        for name, root in zip(names, self.roots):
            if not root.is_dir():
                raise Error(f"{name}: there is no such folder")

    def holds(self, path: Path) -> bool:
        return any(Path(os.path.realpath(path)).is_relative_to(root) for root in self.roots)

    def find(self, name: str) -> Path:
        """An absolute path with no link, which the engine cannot take for an option or a host."""
        places = [] if "\0" in name else [root / name for root in self.roots]
        found = [place for place in places if self.holds(place) and os.path.exists(place)]
        if not found:
            # One answer, so that it does not tell what exists outside.
            roots = ", ".join(map(str, self.roots))
            raise Error(f"{name!r} is not a file or folder inside {roots}")
        return Path(os.path.realpath(found[0]))

    def resolve(self, name: str) -> Path:
        """The same for an input, of which all that the engine reads must be inside."""
        path = self.find(name)
        if not (path.is_file() or path.is_dir()):
            raise Error(f"{name!r} is not an ordinary file")
        for each in files_read_for(path):
            if each.is_symlink() and not self.holds(each):
                raise Error(f"{each} would be read with it, and is a link to outside the folders")
        return path

    def name_of(self, path: Path) -> str:
        first = self.roots[0]
        return str(path.relative_to(first) if path.is_relative_to(first) else path)
