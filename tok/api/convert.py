"""`tok.convert`: a tokenizer in the files of another library."""

from collections.abc import Collection, Mapping
from pathlib import Path

from tok.api.load import TokenizerLike, load
from tok.base.arguments import conformed
from tok.corpus.corpus import Location
from tok.requests.vocabulary import ConvertRequest
from tok.tokenizer import saving
from tok.tokenizer.io import conversion
from tok.tokenizer.io.formats import tiktoken_ranks
from tok.tokenizer.io.loading import load_path
from tok.tokenizer.tokenizer import Tokenizer


def convert(
    tokenizer: TokenizerLike,
    output_dir: Location,
    *,
    to: str | None = None,
    preset: str | None = None,
    pattern: str | None = None,
    special: Mapping[str, int] | None = None,
    rename: Mapping[str, str] | None = None,
    eos_token: str | None = None,
    allow_changes: bool = False,
    force: bool = False,
) -> Tokenizer:
    """Write a tokenizer for transformers (`hf`), `tiktoken`, llama.cpp (`gguf`) or `sentencepiece`, or as `gpt2`.

    Returns the tokenizer. A conversion that would give some text other ids is refused. With `allow_changes` it is
    written, and a warning shows that text.
    """
    request = ConvertRequest.from_keywords(locals())
    output_dir = conformed(output_dir, Location, "output_dir")
    force = conformed(force, bool, "force")
    saving.check_free(output_dir, force=force)
    source, files = run(request)
    folder = saving.write(output_dir, files, force=force)
    return load_path(folder, source.name) if request.options.allow_changes else source


def run(request: ConvertRequest) -> tuple[Tokenizer, dict[str, bytes]]:
    """Return the tokenizer and its converted files, which the caller saves."""
    tokenizer = load(request.tokenizer, **vars(request.rank_file))
    return conversion.with_options(tokenizer, request.options)


def usage(tokenizer: Tokenizer, file_names: Collection[str], folder: Path) -> str:
    """Return the Python that opens the converted files. It is empty where their library opens them in one call."""
    return tiktoken_ranks.usage_lines(tokenizer.backend, folder) if "tokenizer.tiktoken" in file_names else ""
