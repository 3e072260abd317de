"""Which files below a folder git would ignore."""

import re
from pathlib import Path
from typing import Any


class GitIgnore:
    """By the `.gitignore` files in and below `top`, and above it in its repository. `top` itself is always wanted."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._rules: dict[Path, list[tuple[Path, Any]]] = {}
        self._root = next((folder for folder in (top, *top.parents) if (folder / ".git").exists()), top)

    def ignores(self, below: tuple[str, ...], is_folder: bool) -> bool:
        """Nothing comes back from an ignored folder, which a glob may have entered."""
        depths = range(1, len(below) + 1)
        return any(self._matches(self._top.joinpath(*below[:at]), is_folder or at < len(below)) for at in depths)

    def _matches(self, path: Path, is_folder: bool) -> bool:
        verdicts = (_verdict(*rules, path, is_folder) for rules in self._rules_in(path.parent))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def _rules_in(self, folder: Path) -> list[tuple[Path, Any]]:
        """The nearest first, since it decides."""
        if folder not in self._rules:
            is_root = folder == self._root or (folder / ".git").exists()
            outer = [] if is_root else self._rules_in(folder.parent)
            if folder == self._top:
                outer = [rules for rules in outer if not _verdict(*rules, folder, True)]
            files = folder / ".gitignore", folder / ".git" / "info" / "exclude"
            self._rules[folder] = [*((folder, _parsed(file)) for file in files if file.is_file()), *outer]
        return self._rules[folder]


def _parsed(file: Path) -> Any:
    from pathspec import GitIgnoreSpec

    lines = file.read_text("utf-8-sig", "surrogateescape").split("\n")
    return GitIgnoreSpec.from_lines(filter(_is_valid, lines))


def _is_valid(line: str) -> bool:
    """To git, a malformed pattern is one that matches nothing."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _verdict(folder: Path, rules: Any, path: Path, is_folder: bool) -> bool | None:
    name = path.relative_to(folder).as_posix()
    found = rules.check_file(name + "/" * is_folder)
    if is_folder and found.include and rules.patterns[found.index].pattern.rstrip().endswith("/**"):
        return rules.check_file(name).include  # `logs/**` is what lies in the folder, and some of that may come back
    return found.include
