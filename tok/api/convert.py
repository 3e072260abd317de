from collections.abc import Mapping
from typing import Any

from tok.api.load import TokenizerLike, load
from tok.base.arguments import checked
from tok.corpus.corpus import Location
from tok.options.groups import ConversionOptions, RankFileOptions
from tok.tokenizer import folders
from tok.tokenizer.formats import conversion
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
    force: bool = False,
) -> Tokenizer:
    """Write a tokenizer for transformers (`hf`), for `tiktoken`, for llama.cpp (`gguf`) or as GPT-2's pair (`gpt2`).

    Returns the tokenizer. A conversion that would change any id is refused.
    """
    folders.check_free(output_dir, force=force)
    written, files = converted(tokenizer, locals())
    folders.write(output_dir, files, force=force)
    return written


def converted(tokenizer: TokenizerLike, keywords: Mapping[str, Any]) -> tuple[Tokenizer, dict[str, bytes]]:
    options, loaded = ConversionOptions.among(keywords), load(tokenizer, **vars(RankFileOptions.among(keywords)))
    renamed = conversion.renamed(loaded, options.rename) if options.rename else loaded
    return renamed, conversion.converted(renamed, options.to)
