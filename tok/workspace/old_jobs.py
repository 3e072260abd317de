"""Jobs of format versions 1 and 2 stored command lines and an untyped context. They are converted as they are read."""

from typing import Any

from tok.requests.by_verb import REQUESTS
from tok.requests.stored_commands import stored_values


def as_version_3(job: dict[str, Any]) -> dict[str, Any]:
    """Convert the JSON of an old job. Whatever else its context held is in its requests too."""
    old = job["context"]
    context = {
        "corpus": old.get("corpus"),
        "second_corpus": old.get("second"),
        "page": old.get("page"),
        "view": old.get("view"),
        "is_first_training": old.get("first", False),
        "files_stamp": old.get("stamp"),
        "needs_references": job["version"] == 1,
    }
    requests = [{"verb": verb, "values": stored_values(REQUESTS[verb], words)} for verb, *words in job["commands"]]
    return {**job, "requests": requests, "context": context, "version": 3}
