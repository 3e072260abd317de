from tok.analysis import health
from tok.api.load import TokenizerLike, load
from tok.base.arguments import checked


@checked
def check(tokenizer: TokenizerLike) -> health.Health:
    """Findings about lost text, unreachable tokens, ids and stored settings, the gravest first."""
    return health.check(load(tokenizer))
