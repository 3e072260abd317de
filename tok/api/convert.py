from collections.abc import Mapping
from typing import Any

from tok.api.load import TokenizerLike, load
from tok.base.arguments import checked
from tok.corpus.corpus import Location
from tok.options.groups import ConversionOptions, RankFileOptions
from tok.tokenizer import saving
from tok.tokenizer.io import conversion
from tok.tokenizer.io.loading import load_path
from tok.tokenizer.tokenizer import Tokenizer


@checked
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
    """Write a tokenizer for transformers (`hf`), for `tiktoken`, for llama.cpp (`gguf`) or as GPT-2's pair (`gpt2`).

    Returns the tokenizer. A conversion that would give some text other ids is refused. With `allow_changes` it is
    written, and a warning shows that text.
    """
    saving.check_free(output_dir, force=force)
    source, files = converted(tokenizer, locals())
    folder = saving.write(output_dir, files, force=force)
    return load_path(folder, source.name) if allow_changes else source


def converted(tokenizer: TokenizerLike, keywords: Mapping[str, Any]) -> tuple[Tokenizer, dict[str, bytes]]:
    loaded = load(tokenizer, **vars(RankFileOptions.among(keywords)))
    return conversion.with_options(loaded, ConversionOptions.among(keywords))
