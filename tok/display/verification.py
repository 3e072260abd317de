"""Shows a `Verification`."""

from tok.base.units import counted
from tok.display.blocks import Blocks
from tok.shards.verification import Verification

_PROBLEMS_SHOWN = 20


def headline(result: Verification) -> str:
    if result.ok:
        return f"all {result.files:,} files match the manifest"
    return f"failed, with {counted(len(result.problems), 'problem')}"


def describe(result: Verification) -> Blocks:
    if result.ok:
        yield f"OK: all {result.files:,} files match the manifest."
    else:
        yield " ".join(["Verification failed.", *result.problems[:_PROBLEMS_SHOWN]])
