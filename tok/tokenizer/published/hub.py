"""Tokenizers and model files from the Hugging Face Hub. Tok fetches only the files that it needs, and runs no code."""

import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from tok.base import limits, progress
from tok.base.errors import TokError, listed
from tok.base.units import short
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer import config as configs
from tok.tokenizer.io.formats.gguf.file import gguf_files_with_vocabulary
from tok.tokenizer.io.loading import MAIN_FILES, SIDE_FILES, load_path, main_files_among
from tok.tokenizer.published import hub_cache, hub_client
from tok.tokenizer.published.hub_client import Listing
from tok.tokenizer.tokenizer import Tokenizer

# OWNER/NAME, then perhaps /SUBFOLDER or /FILE, then perhaps :REVISION. The usual @ is taken: it cuts a tokenizer.
HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*(/\w[\w.-]*)+(:\w[\w./-]*)?", re.ASCII)


def load_hub(name: str, hints: RankFileOptions | None = None) -> Tokenizer:
    progress.report("Fetching the tokenizer")
    return load_path(_fetch_tokenizer(name), name, hints, trusted=True)


def model_files(name: str) -> tuple[list[str], Callable[[str], Path], Callable[[str], bool]]:
    """Return the names of the files in a model's folder, or the one that `name` gives, and two functions.

    The first fetches a file, and the second says whether there is one. Both also take a path below the folder.
    """
    subject = f"The model {name}"
    cache_key = f"model {name}"
    try:
        listing = hub_client.list_files(name)
    except Exception as error:
        cached = hub_cache.last_download(cache_key) or hub_cache.downloaded_by_others(name)
        if not cached:
            raise TokError(f"{subject} {hub_client.explain(error)}.") from None
        _report_use_of_copy(subject, error, cached)
        folder = cached.parent if cached.is_file() else cached
        names = [cached.name] if cached.is_file() else [path.name for path in cached.iterdir()]
        return names, folder.joinpath, lambda file_name: (folder / file_name).is_file()

    def fetch(file_name: str) -> Path:
        progress.report("Fetching the model")
        try:
            path = hub_client.download(listing, listing.folder / file_name)
        except Exception as error:
            raise TokError(f"{subject} {hub_client.explain(error)}.") from None
        hub_cache.record_download(cache_key, path if listing.names_a_file else path.parent, [path])
        return path

    return listing.file_names, fetch, lambda file_name: listing.folder / file_name in listing.sizes


def _fetch_tokenizer(name: str) -> Path:
    """Download the folder or file that is named. Without the Hub, return the last copy that arrived whole."""
    subject = f"The tokenizer {name}"
    try:
        listing = hub_client.list_files(name)
        files = [hub_client.download(listing, path) for path in _tokenizer_files(name, listing)]
    except TokError:
        raise
    except Exception as error:  # Each version of the client raises its own error when the network is down.
        cached = hub_cache.last_download(name)
        if not cached and not isinstance(error, hub_client.DownloadFailed):
            cached = hub_cache.tokenizer_downloaded_by_others(name)
        if not cached:
            raise TokError(f"{subject} {hub_client.explain(error)}.") from None
        _report_use_of_copy(subject, error, cached)
        return cached
    path = files[-1] if listing.names_a_file else files[-1].parent
    hub_cache.record_download(name, path, files)
    return path


def _tokenizer_files(name: str, listing: Listing) -> list[PurePosixPath]:
    """Choose the files to download. The main files come last, so that a broken download never lacks only settings."""
    main_files = _main_files(name, listing)
    folder = listing.folder
    side_files = [folder / file_name for file_name in SIDE_FILES if folder / file_name in listing.sizes]
    templates = [path for path in listing.sizes if configs.is_named_template(path, folder)]
    wanted = side_files + templates + main_files
    if max(listing.sizes[path] for path in wanted) > limits.TOKENIZER_FILE_BYTES:
        raise TokError(f"{name} has a tokenizer file over {short(limits.TOKENIZER_FILE_BYTES, 'B')}, the limit.")
    return wanted


def _main_files(name: str, listing: Listing) -> list[PurePosixPath]:
    repository, sizes = listing.repository, listing.sizes
    names = listing.file_names if listing.names_a_file else main_files_among(listing.file_names)
    main_files = [listing.folder / file_name for file_name in names]
    gguf_files = gguf_files_with_vocabulary(str(path) for path in sizes if path.is_relative_to(listing.path))
    if gguf_files and (not main_files or sizes[main_files[0]] > limits.TOKENIZER_FILE_BYTES):
        advice = f"Give the path of one that you have, or fetch one with `hf download {repository} {gguf_files[0]}`"
        raise TokError(f"{name} has its tokenizer only inside GGUF files, with the weights. {advice}.")
    if not main_files:
        others = sorted({f"{repository}/{path.parent}".removesuffix("/.") for path in sizes if path.name in MAIN_FILES})
        advice = f" Try {listed(others, 4)}." if others else ""
        raise TokError(f"{name} has no tokenizer files on the Hub.{advice}")
    if names[0] == "tokenizer.json":  # Without one, all are needed, since the settings say which of them counts.
        return main_files[:1]
    return main_files


def _report_use_of_copy(subject: str, error: Exception, cached: Path) -> None:
    if hub_client.is_offline_by_choice(error):
        return
    report = progress.warn if hub_client.is_refusal(error) else progress.note
    report(f"{subject} {hub_client.explain(error)}. Until then, Tok uses the earlier download in {cached}.")
