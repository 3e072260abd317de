"""`tok.verify`: whether an export is still as it was written."""

from tok.base.paths import permitted
from tok.base.threads import thread_count
from tok.corpus.corpus import Location
from tok.requests.shards import VerifyRequest
from tok.shards import verification


def verify(directory: Location, *, threads: int | None = None) -> verification.Verification:
    """Check every file of an export against its manifest."""
    return run(VerifyRequest.from_keywords(locals()))


def run(request: VerifyRequest) -> verification.Verification:
    return verification.verify(permitted(request.directory), thread_count(request.workers.threads))
