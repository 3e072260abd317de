"""The options that say how many threads, or which cluster, a job runs on."""

from dataclasses import dataclass

from tok.base import limits
from tok.options.declaration import OptionGroup, option


@dataclass(frozen=True)
class ThreadOptions(OptionGroup):
    heading = "Workers"

    threads: int | None = option(
        None,
        "How many threads to use, up to four per core. The result does not depend on it.",
        minimum=1,
        limit=limits.THREADS,
        unset="every core",
    )


@dataclass(frozen=True)
class WorkerOptions(ThreadOptions):
    cluster: str | None = option(None, "The address of a Dask scheduler.", metavar="ADDRESS")
