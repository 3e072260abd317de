"""How much memory this process may use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_OWN_GROUPS = Path("/proc/self/cgroup")
_ALL_GROUPS = Path("/sys/fs/cgroup")
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # by controller, which version 2 does not name


def usable_memory() -> int:
    """Return the machine's memory, or the limit of a container or a batch job where that is less."""
    import psutil

    return min([psutil.virtual_memory().total, *_group_limits()])


def _group_limits() -> Iterator[int]:
    """Yield the limits of this process's control groups and of those above them. Only Linux has these."""
    try:
        lines = _OWN_GROUPS.read_text(errors="surrogateescape").splitlines()
    except OSError:
        return
    for line in lines:
        _, controller, name = line.split(":", 2)
        if controller not in _LIMIT_FILES:
            continue
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # A container may not see the folder, and "max" is no limit.
                yield int((_ALL_GROUPS / controller / folder / _LIMIT_FILES[controller]).read_text())
