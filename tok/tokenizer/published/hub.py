"""Files from the Hugging Face Hub. Only the files that are needed are fetched, and no code of theirs is run."""

import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeVar

import orjson

from tok.base import limits, progress
from tok.base.errors import TokError, listed
from tok.base.files import digest, to_json, write_file
from tok.base.paths import cache
from tok.base.units import short
from tok.options.groups import RankFileOptions
from tok.tokenizer.formats.gguf.file import with_vocabulary
from tok.tokenizer.formats.loading import MAIN_FILES, SIDE_FILES, load_path
from tok.tokenizer.tokenizer import Tokenizer

Result = TypeVar("Result")

# OWNER/NAME, then perhaps /SUBFOLDER or /FILE, then perhaps :REVISION. An @ would be a cut.
HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*(/\w[\w.-]*)+(:\w[\w./-]*)?", re.ASCII)
_ANSWER_SECONDS = 10


def load_hub(name: str, hints: RankFileOptions | None = None) -> Tokenizer:
    progress.report("Fetching the tokenizer")
    return load_path(_snapshot(name), name, hints, trusted=True)


def model_files(name: str) -> tuple[list[str], Callable[[str], Path]]:
    """The files of a model's folder on the Hub, or the one that is named, and a way to fetch each."""
    import huggingface_hub as hub

    def asking(ask: Callable[[], Result]) -> Result:
        try:
            return ask()
        except Exception as error:
            cause = _cause(error).replace("its tokenizer.json", "its safetensors")
            raise TokError(f"The model {name} {cause}.") from None

    repository, inner, commit, sizes = asking(partial(_listing, name))
    folder = inner.parent if inner in sizes else inner

    def fetch(file: str) -> Path:
        progress.report("Fetching the model")
        return Path(asking(partial(hub.hf_hub_download, repository, str(folder / file), revision=commit)))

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
    receipt = cache() / "hub" / f"{digest(name)}.json"
    try:
        path, files = _fetch(name)
    except TokError:
        raise
    except Exception as error:  # each version of the client has its own for a network that is down
        with suppress(OSError, ValueError):
            whole = orjson.loads(receipt.read_bytes())
            if all(map(os.path.isfile, whole["files"])):
                return Path(whole["path"])
        if not isinstance(error, _BrokeOff) and (cached := _cached_by_others(name)):
            progress.warn(f"The Hub did not give {name}. Tok uses the copy in {cached}, which may lack side files.")
            return cached
        raise TokError(f"The tokenizer {name} {_cause(error)}.") from None
    with suppress(OSError):  # it is needed only offline
        write_file(receipt, to_json({"path": str(path), "files": files}))
    return path


def _listing(name: str) -> tuple[str, PurePosixPath, str | None, dict[PurePosixPath, int]]:
    """The repository, the path that is named in it, its commit, and the sizes of its files."""
    import huggingface_hub as hub

    place, _, revision = name.partition(":")
    owner, model, *below = place.split("/")
    repository, inner = f"{owner}/{model}", PurePosixPath(*below)
    ask = partial(hub.model_info, repository, revision=revision or None, timeout=_ANSWER_SECONDS, files_metadata=True)
    entries = with_timeout(2 * _ANSWER_SECONDS, ask)
    sizes = {PurePosixPath(entry.rfilename): entry.size or 0 for entry in entries.siblings or ()}
    return repository, inner, entries.sha, sizes


def _fetch(name: str) -> tuple[Path, list[str]]:
    """The folder or the file that is named, and all that was downloaded for it, from one commit."""
    import huggingface_hub as hub

    repository, inner, commit, sizes = _listing(name)
    folder = inner.parent if inner in sizes else inner
    mains = [inner] if inner in sizes else [folder / main for main in MAIN_FILES if folder / main in sizes]
    models = with_vocabulary(str(path) for path in sizes if path.is_relative_to(inner))
    if models and (not mains or sizes[mains[0]] > limits.TOKENIZER_FILE_BYTES):
        way_out = f"Give the path of one that you have, or fetch one with `hf download {repository} {models[0]}`"
        raise TokError(f"{name} has its tokenizer only inside GGUF files, with the weights. {way_out}.")
    if not mains:
        others = sorted({f"{repository}/{path.parent}".removesuffix("/.") for path in sizes if path.name in MAIN_FILES})
        raise TokError(f"{name} has no tokenizer files on the Hub." + f" Try {listed(others, 4)}." * bool(others))
    # Without a tokenizer.json, the settings say which of the others counts.
    wanted = mains[:1] if mains[0].name == "tokenizer.json" else mains
    wanted += [folder / side for side in SIDE_FILES if folder / side in sizes]
    if max(sizes[path] for path in wanted) > (limit := limits.TOKENIZER_FILE_BYTES):
        raise TokError(f"{name} has a tokenizer file over {short(limit, 'B')}, the limit.")
    download = partial(hub.hf_hub_download, repository, revision=commit, etag_timeout=_ANSWER_SECONDS)
    try:
        files = [str(download(str(path))) for path in wanted]
    except hub.errors.GatedRepoError:
        raise
    except Exception as error:
        raise _BrokeOff from error
    return Path(files[0]) if inner in sizes else Path(files[0]).parent, files


def _cached_by_others(name: str) -> Path | None:
    """Tok downloads by commit, so this look-up by branch finds none of its own halves."""
    import huggingface_hub as hub

    with suppress(ValueError):  # a name that no repository can have, as with a subfolder or a revision
        if isinstance(cached := hub.try_to_load_from_cache(name, "tokenizer.json"), str):
            return Path(cached).parent
    return None


class _BrokeOff(Exception):
    """The repository is there, and one of its files did not arrive."""


def _cause(error: Exception) -> str:
    from huggingface_hub import errors

    if isinstance(error, _BrokeOff):
        return f"did not arrive whole from the Hub ({type(error.__cause__).__name__}). Try again"
    if isinstance(error, errors.GatedRepoError):
        return "is gated. Accept its terms on huggingface.co, then run `hf auth login`"
    if isinstance(error, errors.RevisionNotFoundError):
        return "names a revision that its repository lacks. Give a branch, a tag or a commit after the colon"
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return "is no file or folder here, and is unknown or private on the Hub. Check the spelling"
    if isinstance(error, errors.HfHubHTTPError):
        return (
            f"is no file or folder here, and the Hub answered {error.response.status_code}: it is unknown, "
            "gated or blocked. Check the name, or download its tokenizer.json and give the path"
        )
    return f"is no file or folder here, and the Hub cannot be reached ({type(error).__name__}). Check the network"
