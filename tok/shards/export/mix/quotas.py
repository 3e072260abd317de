"""How many training tokens a mix wants of each group."""

from collections.abc import Mapping

from tok.base import limits
from tok.base.errors import OptionError, TokError
from tok.base.messages import Wording, opt, quoted
from tok.base.units import counted, percent
from tok.corpus.shares import shares_of, weights_of
from tok.options.exporting import MixOptions

_LEAST_TOKENS = 100  # of fewer, one token is more than 1%
_LEAST_SHARE_KEPT = 0.1  # by a temperature alone, so that one stray file cannot shrink the export to nothing


def quotas(options: MixOptions, available: Mapping[str, int], scales: Mapping[str, float]) -> dict[str, int]:
    """Return the training tokens to draw from each group that is kept, given those that all groups have.

    A sample has a temperature's shares already, so `scales` leads back to the sizes in the whole corpus.
    """
    if not options.draws:
        return dict(sorted(available.items()))
    if not any(available.values()):
        raise TokError(f"Every document was held out, so there is nothing to mix. Lower {opt('val_frac')}.")
    if options.sampled_by:
        in_corpus = {name: tokens * scales.get(name, 1) for name, tokens in available.items()}
        weights = weights_of(options.sampled_by, in_corpus)
    else:
        weights = weights_of(1, available)
    shares = shares_of(weights, available)
    total = options.tokens or min(available[name] / share for name, share in shares.items() if share)
    wanted = {name: round(shares.get(name, 0) * total) for name in sorted(options.mix or available)}
    if options.tokens:
        _check_large_enough(wanted if options.mix else {"the corpus": options.tokens})
    elif options.mix_temperature and total < _LEAST_SHARE_KEPT * sum(available.values()):
        raise OptionError("mix_temperature", _shrinkage(available, wanted))
    return wanted


def shrinkage_warnings(options: MixOptions, available: Mapping[str, int], wanted: Mapping[str, int]) -> list[str]:
    """Warn where a temperature alone leaves out most of the text."""
    if options.tokens or not options.mix_temperature or 2 * sum(wanted.values()) >= sum(available.values()):
        return []
    return [Wording(f"{opt('mix_temperature')} {quoted(_shrinkage(available, wanted))}")]


def _shrinkage(available: Mapping[str, int], wanted: Mapping[str, int]) -> str:
    scarcest = max(wanted, key=lambda name: wanted[name] / max(1, available[name]))
    kept, everything = sum(wanted.values()), sum(available.values())
    return Wording(
        f"alone repeats no text, and {scarcest!r} has just {counted(available[scarcest], 'token')}, so the mix has "
        f"only {percent(kept / everything)} of the corpus's tokens. Say which size you want: "
        f"{opt('tokens', everything)} keeps the corpus's and repeats small groups, and {opt('tokens', kept)} "
        "accepts the smaller one."
    )


def _check_large_enough(wanted: Mapping[str, int]) -> None:
    name = min(wanted, key=wanted.__getitem__)
    if wanted[name] < _LEAST_TOKENS:
        raise OptionError(
            "tokens",
            f"asks for {counted(wanted[name], 'token')} of {name}. A share of under {_LEAST_TOKENS} is smaller than "
            "one document of most corpora, and cannot be met to within 1%. Raise the total, or that share.",
        )


def too_many_groups() -> TokError:
    return TokError(
        f"The corpus has more than {limits.GROUPS:,} groups, which is too many to keep apart. "
        f"Put its files into a folder for each group, or choose another {opt('group_column')}."
    )
