"""The file through which a running command tells the app of its progress."""

from dataclasses import dataclass, field

PROGRESS_VARIABLE = "TOK_PROGRESS_FILE"


@dataclass
class Progress:
    """How far a command has come, and what it has said. The running command writes it."""

    phase: str = "Starting"
    done: float = 0
    total: float | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    in_result: list[str] = field(default_factory=list)  # the result's messages that name options, with those as data
    version: int = 1
