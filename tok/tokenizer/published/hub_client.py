"""Requests to the Hub through huggingface_hub, and what to tell the user when they fail.

That library takes a while to import, so each function imports it when it is needed.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

Result = TypeVar("Result")

_ANSWER_SECONDS = 10
_RETRY_SECONDS = 30
_BUSY_STATUSES = (408, 429, 500, 502, 503, 504)  # These say nothing about the repository, and may pass.


class DownloadFailed(Exception):
    """The repository is there, but one of its files did not arrive."""


@dataclass(frozen=True)
class Listing:
    """The files of a repository at one commit."""

    repository: str
    path: PurePosixPath  # the folder or file in it that the user named
    commit: str | None
    sizes: dict[PurePosixPath, int]  # of every file in the repository

    @property
    def names_a_file(self) -> bool:
        return self.path in self.sizes

    @property
    def folder(self) -> PurePosixPath:
        return self.path.parent if self.names_a_file else self.path

    @property
    def file_names(self) -> list[str]:
        """The file that is named, or else the files of the folder that is named."""
        if self.names_a_file:
            return [self.path.name]
        return [path.name for path in self.sizes if path.parent == self.path]


def parse_name(name: str) -> tuple[str, PurePosixPath, str | None]:
    """Split a name into the repository, the path within it, and the revision."""
    place, _, revision = name.partition(":")
    owner, model, *path = place.split("/")
    return f"{owner}/{model}", PurePosixPath(*path), revision or None


def list_files(name: str) -> Listing:
    import huggingface_hub

    repository, path, revision = parse_name(name)
    request = partial(
        huggingface_hub.model_info, repository, revision=revision, timeout=_ANSWER_SECONDS, files_metadata=True
    )
    info = _retry_if_busy(partial(with_timeout, 2 * _ANSWER_SECONDS, request))
    sizes = {PurePosixPath(file.rfilename): file.size or 0 for file in info.siblings or ()}
    return Listing(repository, path, info.sha, sizes)


def download(listing: Listing, path: PurePosixPath) -> Path:
    import huggingface_hub

    request = partial(
        huggingface_hub.hf_hub_download,
        listing.repository,
        str(path),
        revision=listing.commit,
        etag_timeout=_ANSWER_SECONDS,
    )
    try:
        return Path(str(_retry_if_busy(request)))
    except huggingface_hub.errors.GatedRepoError:
        raise
    except Exception as error:
        raise DownloadFailed from error


def with_timeout(seconds: float, fetch: Callable[[], Result]) -> Result:
    """Run a download that takes no time limit of its own, and raise `TimeoutError` if it takes too long."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(fetch())
        except Exception as error:
            future.set_exception(error)

    # An executor's thread would keep the program from ending while the download hangs.
    threading.Thread(target=run, daemon=True).start()
    return future.result(seconds)


def _retry_if_busy(request: Callable[[], Result]) -> Result:
    """Make a request, and make it again if the Hub was busy.

    The client retries only some of its requests, and `model_info` has no such option. So its own backoff does the
    waiting here, by repeating the request that failed until the Hub answers.
    """
    from huggingface_hub.utils import http_stream_backoff  # type: ignore[attr-defined,unused-ignore]

    def wait_for_answer(failed: Any) -> None:
        settings = {"headers": failed.headers, "timeout": _ANSWER_SECONDS, "retry_on_status_codes": _BUSY_STATUSES}
        with http_stream_backoff(failed.method, str(failed.url), max_retries=3, **settings):
            pass

    try:
        return request()
    except Exception as error:
        if _status_of(error) not in _BUSY_STATUSES:
            raise
        with suppress(TimeoutError):  # A rate limit can last for minutes, and the last try then reports it.
            with_timeout(_RETRY_SECONDS, partial(wait_for_answer, _response_of(error).request))
    return request()


def is_offline_by_choice(error: Exception) -> bool:
    from huggingface_hub.errors import OfflineModeIsEnabled

    return isinstance(error, OfflineModeIsEnabled)


def is_refusal(error: Exception) -> bool:
    """Say whether the Hub refused the request, as opposed to being busy or out of reach."""
    return _status_of(error) not in (None, *_BUSY_STATUSES)


def explain(error: Exception) -> str:
    """Return what went wrong and what to do, in words that follow the name of a tokenizer or a model."""
    from huggingface_hub import errors

    status = _status_of(error)
    if status == 429:
        return "was not sent, as the Hub answered 429: too many requests. Wait a few minutes, or run `hf auth login`"
    if isinstance(error, DownloadFailed):
        reason = f"it answered {status}" if status else type(error.__cause__).__name__
        return f"did not arrive whole from the Hub ({reason}). Try again"
    if status in _BUSY_STATUSES:
        return f"was not sent, as the Hub answered {status}: it is down or overloaded. Try again later"
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "is no file or folder here, and is not in the Hub's cache. Unset HF_HUB_OFFLINE to download it"
    if isinstance(error, errors.GatedRepoError):
        return "is gated. Accept its terms on huggingface.co, then run `hf auth login`"
    if isinstance(error, errors.RevisionNotFoundError):
        return "names a revision that its repository lacks. Give a branch, a tag or a commit after the colon"
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return "is no file or folder here, and is unknown or private on the Hub. Check the spelling"
    if status == 401:
        return "was not sent, as the Hub answered 401: it does not accept the token. Run `hf auth login`"
    if status:
        return (
            f"is no file or folder here, and the Hub answered {status}: it is unknown, "
            "gated or blocked. Check the name, or download its files and give the path"
        )
    return f"is no file or folder here, and the Hub cannot be reached ({type(error).__name__}). Check the network"


def _response_of(error: BaseException | None) -> Any:
    """Return the Hub's HTTP response, or None if there was none. The client may have wrapped it in other errors."""
    from huggingface_hub.errors import HfHubHTTPError

    while error is not None:
        if isinstance(error, HfHubHTTPError):
            return error.response
        error = error.__cause__
    return None


def _status_of(error: Exception) -> int | None:
    response = _response_of(error)
    return None if response is None else response.status_code
