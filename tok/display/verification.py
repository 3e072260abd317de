"""Shows a `Verification`."""

from tok.display.blocks import Blocks
from tok.shards.verification import Verification

_PROBLEMS_SHOWN = 20


def describe(result: Verification) -> Blocks:
    if result.ok:
        yield f"OK: all {result.files:,} files match the manifest."
    else:
        yield " ".join(["Verification failed.", *result.problems[:_PROBLEMS_SHOWN]])
