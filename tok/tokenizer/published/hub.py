"""Tokenizers from the Hugging Face Hub. Only tokenizer files are fetched, and no code of theirs is run."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from tok.base import limits, progress
from tok.base.errors import TokError
from tok.base.units import short
from tok.options.groups import RankFileOptions
from tok.tokenizer.formats.gguf.file import with_vocabulary
from tok.tokenizer.formats.loading import MAIN_FILES, SIDE_FILES, load_path
from tok.tokenizer.tokenizer import Tokenizer

Result = TypeVar("Result")

HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*/[A-Za-z0-9_][\w.-]*", re.ASCII)
_ANSWER_SECONDS = 10


def load_hub(repository: str, hints: RankFileOptions | None = None) -> Tokenizer:
    progress.report("Fetching the tokenizer")
    return load_path(_snapshot(repository), repository, hints, trusted=True)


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


def _snapshot(repository: str) -> Path:
    import huggingface_hub as hub
    from huggingface_hub import errors

    try:
        ask = partial(hub.model_info, repository, timeout=_ANSWER_SECONDS, files_metadata=True)
        entries = with_timeout(2 * _ANSWER_SECONDS, ask)
        sizes = {entry.rfilename: entry.size or 0 for entry in entries.siblings or ()}
        main = next((name for name in MAIN_FILES if name in sizes), None)
        if main is None and (models := with_vocabulary(sizes)):
            way_out = f"Give the path of one that you have, or fetch one with `hf download {repository} {models[0]}`"
            raise TokError(f"{repository} has its tokenizer only inside GGUF files, with the weights. {way_out}.")
        if main is None:
            raise TokError(f"{repository} has no tokenizer files on the Hub.")
        wanted = [main, *(name for name in SIDE_FILES if name in sizes)]
        if max(sizes[name] for name in wanted) > (limit := limits.TOKENIZER_FILE_BYTES):
            raise TokError(f"{repository} has a tokenizer file over {short(limit, 'B')}, the limit.")
        paths = [hub.hf_hub_download(repository, name, etag_timeout=_ANSWER_SECONDS) for name in wanted]
        return Path(paths[0]).parent
    except TokError:
        raise
    except errors.GatedRepoError:
        cause = "is gated. Accept its terms on huggingface.co, then run `hf auth login`"
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        cause = "is no file or folder here, and is unknown or private on the Hub. Check the spelling"
    except errors.HfHubHTTPError as error:
        cause = (
            f"is no file or folder here, and the Hub answered {error.response.status_code}: it is unknown, "
            "gated or blocked. Check the name, or download its tokenizer.json and give the path"
        )
    except Exception as error:  # each version of the client has its own for a network that is down
        cause = f"is no file or folder here, and the Hub cannot be reached ({type(error).__name__}). Check the network"
    with suppress(ValueError):  # a name that no repository can have
        for name in MAIN_FILES:
            if isinstance(cached := hub.try_to_load_from_cache(repository, name), str):
                return Path(cached).parent
    raise TokError(f"The tokenizer {repository} {cause}.")
