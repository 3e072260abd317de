"""Which files below a folder git would ignore."""

import re
from pathlib import Path
from typing import Any


class GitIgnore:
    """The rules of the `.gitignore` files in, below and above `top`. They never exclude `top` itself."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._rules: dict[Path, list[tuple[Path, Any]]] = {}
        self._root = next((folder for folder in (top, *top.parents) if (folder / ".git").exists()), top)

    def ignores(self, below: tuple[str, ...], is_folder: bool) -> bool:
        """Whether a path or any folder above it is ignored. A glob may have entered such a folder."""
        depths = range(1, len(below) + 1)
        return any(self._matches(self._top.joinpath(*below[:at]), is_folder or at < len(below)) for at in depths)

    def _matches(self, path: Path, is_folder: bool) -> bool:
        verdicts = (_verdict(*rules, path, is_folder) for rules in self._rules_in(path.parent))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def _rules_in(self, folder: Path) -> list[tuple[Path, Any]]:
        """Return the rules that apply in a folder, each with its own folder. The nearest decide, and come first."""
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
    """Whether a pattern is well formed. To git, one that is not matches nothing."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _verdict(folder: Path, rules: Any, path: Path, is_folder: bool) -> bool | None:
    """Return True if the rules ignore a path, False if they bring it back, and None if they do not mention it."""
    name = path.relative_to(folder).as_posix()
    found = rules.check_file(f"{name}/" if is_folder else name)
    if is_folder and found.include and rules.patterns[found.index].pattern.rstrip().endswith("/**"):
        return rules.check_file(name).include  # `logs/**` is what lies in the folder, and some of that may come back
    return found.include
