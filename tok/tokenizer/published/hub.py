"""Files from the Hugging Face Hub. Only the files that are needed are fetched, and no code of theirs is run."""

import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, TypeVar

import orjson

from tok.base import limits, progress
from tok.base.errors import TokError, listed
from tok.base.files import digest, to_json, write_file
from tok.base.paths import cache
from tok.base.units import short
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer import config as configs
from tok.tokenizer.io.formats.gguf.file import with_vocabulary
from tok.tokenizer.io.loading import MAIN_FILES, SIDE_FILES, load_path, main_files_among
from tok.tokenizer.tokenizer import Tokenizer

if TYPE_CHECKING:
    from huggingface_hub.errors import HfHubHTTPError

Result = TypeVar("Result")

# OWNER/NAME, then perhaps /SUBFOLDER or /FILE, then perhaps :REVISION. An @ would be a cut.
HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*(/\w[\w.-]*)+(:\w[\w./-]*)?", re.ASCII)
_ANSWER_SECONDS = 10
_RETRY_SECONDS = 30
_BUSY = (408, 429, 500, 502, 503, 504)  # the statuses that say nothing of the repository, and may pass


def load_hub(name: str, hints: RankFileOptions | None = None) -> Tokenizer:
    progress.report("Fetching the tokenizer")
    return load_path(_snapshot(name), name, hints, trusted=True)


def model_files(name: str) -> tuple[list[str], Callable[[str], Path]]:
    """The files of a model's folder on the Hub, or the one that is named, and a way to fetch each."""
    receipt = _receipt(f"model {name}")
    try:
        repository, inner, commit, sizes = _listing(name)
    except Exception as error:
        if not (cached := _last_download(receipt) or _cached_by_others(name)):
            raise TokError(f"The model {name} {_cause(error)}.") from None
        _say_copy_is_used(f"The model {name}", error, cached)
        if cached.is_file():
            return [cached.name], cached.parent.joinpath
        return [path.name for path in cached.iterdir()], cached.joinpath
    folder = inner.parent if inner in sizes else inner

    def fetch(file: str) -> Path:
        progress.report("Fetching the model")
        try:
            path = _download(repository, folder / file, commit)
        except Exception as error:
            raise TokError(f"The model {name} {_cause(error)}.") from None
        _write_receipt(receipt, path if inner in sizes else path.parent, [path])
        return path

    return [inner.name] if inner in sizes else [path.name for path in sizes if path.parent == inner], fetch


def with_timeout(seconds: float, fetch: Callable[[], Result]) -> Result:
    """For downloads that take no time limit of their own."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(fetch())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future.result(seconds)


def _snapshot(name: str) -> Path:
    """Without the Hub, the last snapshot that arrived whole. The client's cache alone cannot tell which that is."""
    receipt = _receipt(name)
    try:
        path, files = _fetch(name)
    except TokError:
        raise
    except Exception as error:  # each version of the client has its own for a network that is down
        cached = _last_download(receipt)
        if not cached and not isinstance(error, _BrokeOff):
            cached = _tokenizer_cached_by_others(name)
        if not cached:
            raise TokError(f"The tokenizer {name} {_cause(error)}.") from None
        _say_copy_is_used(f"The tokenizer {name}", error, cached)
        return cached
    _write_receipt(receipt, path, files)
    return path


def _parts(name: str) -> tuple[str, PurePosixPath, str | None]:
    """The repository, the path that is named in it, and the revision."""
    place, _, revision = name.partition(":")
    owner, model, *below = place.split("/")
    return f"{owner}/{model}", PurePosixPath(*below), revision or None


def _listing(name: str) -> tuple[str, PurePosixPath, str | None, dict[PurePosixPath, int]]:
    """The repository, the path that is named in it, its commit, and the sizes of its files."""
    import huggingface_hub as hub

    repository, inner, revision = _parts(name)
    ask = partial(hub.model_info, repository, revision=revision, timeout=_ANSWER_SECONDS, files_metadata=True)
    entries = _retried(partial(with_timeout, 2 * _ANSWER_SECONDS, ask))
    sizes = {PurePosixPath(entry.rfilename): entry.size or 0 for entry in entries.siblings or ()}
    return repository, inner, entries.sha, sizes


def _fetch(name: str) -> tuple[Path, list[Path]]:
    """The folder or the file that is named, and all that was downloaded for it, from one commit."""
    repository, inner, commit, sizes = _listing(name)
    if inner in sizes:
        folder, mains = inner.parent, [inner]
    else:
        names = [path.name for path in sizes if path.parent == inner]
        folder, mains = inner, [inner / main for main in main_files_among(names)]
    models = with_vocabulary(str(path) for path in sizes if path.is_relative_to(inner))
    if models and (not mains or sizes[mains[0]] > limits.TOKENIZER_FILE_BYTES):
        way_out = f"Give the path of one that you have, or fetch one with `hf download {repository} {models[0]}`"
        raise TokError(f"{name} has its tokenizer only inside GGUF files, with the weights. {way_out}.")
    if not mains:
        others = sorted({f"{repository}/{path.parent}".removesuffix("/.") for path in sizes if path.name in MAIN_FILES})
        raise TokError(f"{name} has no tokenizer files on the Hub." + f" Try {listed(others, 4)}." * bool(others))
    if mains[0].name == "tokenizer.json":  # without one, the settings say which of the others counts
        mains = mains[:1]
    templates = [path for path in sizes if configs.is_named_template(path, folder)]
    # The main files come last, so that a download that broke off does not leave a tokenizer without its settings.
    wanted = [folder / side for side in SIDE_FILES if folder / side in sizes] + templates + mains
    if max(sizes[path] for path in wanted) > (limit := limits.TOKENIZER_FILE_BYTES):
        raise TokError(f"{name} has a tokenizer file over {short(limit, 'B')}, the limit.")
    files = [_download(repository, path, commit) for path in wanted]
    return files[-1] if inner in sizes else files[-1].parent, files


def _download(repository: str, path: PurePosixPath, commit: str | None) -> Path:
    import huggingface_hub as hub

    ask = partial(hub.hf_hub_download, repository, str(path), revision=commit, etag_timeout=_ANSWER_SECONDS)
    try:
        return Path(str(_retried(ask)))
    except hub.errors.GatedRepoError:
        raise
    except Exception as error:
        raise _BrokeOff from error


def _retried(ask: Callable[[], Result]) -> Result:
    """The client retries only some of its requests. For the others, its backoff waits until the Hub answers again."""
    from huggingface_hub.utils import http_stream_backoff  # type: ignore[attr-defined,unused-ignore]

    def wait(request: Any) -> None:
        settings = {"headers": request.headers, "timeout": _ANSWER_SECONDS, "retry_on_status_codes": _BUSY}
        with http_stream_backoff(request.method, str(request.url), max_retries=3, **settings):
            pass

    try:
        return ask()
    except Exception as error:
        answer = _answer(error)
        if answer is None or answer.response.status_code not in _BUSY:
            raise
        with suppress(TimeoutError):  # a rate limit can last for minutes, and the last try then reports it
            with_timeout(_RETRY_SECONDS, partial(wait, answer.response.request))
    return ask()


def _receipt(name: str) -> Path:
    return cache() / "hub" / f"{digest(name)}.json"


def _write_receipt(receipt: Path, path: Path, files: list[Path]) -> None:
    with suppress(OSError):  # it is needed only offline
        write_file(receipt, to_json({"path": str(path), "files": [str(file) for file in files]}))


def _last_download(receipt: Path) -> Path | None:
    with suppress(OSError, ValueError):
        whole = orjson.loads(receipt.read_bytes())
        if all(map(os.path.isfile, whole["files"])):
            return Path(whole["path"])
    return None


def _cached_by_others(name: str) -> Path | None:
    """The folder or the file in the client's cache, where a program such as transformers has left it."""
    import huggingface_hub as hub

    repository, inner, revision = _parts(name)
    with suppress(OSError, ValueError):
        # With every file ignored, the client does not mind which of them the snapshot lacks.
        snapshot = hub.snapshot_download(repository, revision=revision, local_files_only=True, ignore_patterns="*")
        if (path := Path(str(snapshot), inner)).exists():
            return path
    return None


def _tokenizer_cached_by_others(name: str) -> Path | None:
    import huggingface_hub as hub

    if not (cached := _cached_by_others(name)) or cached.is_file():
        return cached
    if not main_files_among([path.name for path in cached.iterdir()]):
        return None
    # transformers asks for this file first, and the client notes it where a repository has none.
    repository, inner, revision = _parts(name)
    if hub.try_to_load_from_cache(repository, str(inner / configs.FILE_NAME), revision=revision) is None:
        progress.warn(f"The Hub did not give {name}. Tok uses the copy in {cached}, which may lack side files.")
    return cached


def _say_copy_is_used(subject: str, error: Exception, cached: Path) -> None:
    from huggingface_hub.errors import OfflineModeIsEnabled

    if isinstance(error, OfflineModeIsEnabled):
        return
    answer = _answer(error)
    is_refused = answer is not None and answer.response.status_code not in _BUSY
    say = progress.warn if is_refused else progress.note
    say(f"{subject} {_cause(error)}. Until then, Tok uses the earlier download in {cached}.")


class _BrokeOff(Exception):
    """The repository is there, and one of its files did not arrive."""


def _answer(error: BaseException | None) -> "HfHubHTTPError | None":
    """The Hub's own answer, which the client may have wrapped in another error."""
    from huggingface_hub.errors import HfHubHTTPError

    while error is not None and not isinstance(error, HfHubHTTPError):
        error = error.__cause__
    return error


def _cause(error: Exception) -> str:
    """What went wrong and what to do, as words that follow the name of a tokenizer or a model."""
    from huggingface_hub import errors

    answer = _answer(error)
    status = answer.response.status_code if answer else None
    if status == 429:
        return "was not sent, as the Hub answered 429: too many requests. Wait a few minutes, or run `hf auth login`"
    if isinstance(error, _BrokeOff):
        reason = f"it answered {status}" if status else type(error.__cause__).__name__
        return f"did not arrive whole from the Hub ({reason}). Try again"
    if status in _BUSY:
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
