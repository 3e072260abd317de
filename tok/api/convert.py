"""`tok.convert` and `tok.check`."""

from collections.abc import Mapping

from tok.analysis import health
from tok.analysis.health import Health
from tok.api.names import TokenizerLike, load
from tok.base.arguments import checked
from tok.corpus.corpus import Location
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
    """Write a tokenizer for transformers (`hf`), for `tiktoken`, or as GPT-2's pair of files (`gpt2`), and return it.

    A conversion that would change any id is refused.
    """
    folders.check_free(output_dir, force=force)
    written, files = converted(load(tokenizer, preset=preset, pattern=pattern, special=special), to, rename)
    folders.write(output_dir, files, force=force)
    return written


def converted(
    tokenizer: Tokenizer, to: str | None, rename: Mapping[str, str] | None
) -> tuple[Tokenizer, dict[str, bytes]]:
    renamed = conversion.renamed(tokenizer, rename) if rename else tokenizer
    return renamed, conversion.converted(renamed, to)


@checked
def check(tokenizer: TokenizerLike) -> Health:
    """Findings about lost text, unreachable tokens, ids and stored settings, the gravest first."""
    return health.check(load(tokenizer))
