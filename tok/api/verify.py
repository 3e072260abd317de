from tok.base.arguments import checked
from tok.base.paths import permitted
from tok.base.threads import thread_count
from tok.corpus.corpus import Location
from tok.options.groups import WorkerOptions
from tok.shards import verification


@checked
def verify(directory: Location, *, threads: int | None = None) -> verification.Verification:
    """Check every file of an export against its manifest."""
    return verification.verify(permitted(directory), thread_count(WorkerOptions(threads).threads))
