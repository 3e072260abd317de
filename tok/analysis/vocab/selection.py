"""The tokens of a listing that the options of `tok vocab` ask for."""

from collections.abc import Sequence

from tok.analysis.vocab import token_table
from tok.analysis.vocab.listing import Listing, Vocabulary
from tok.base.errors import OptionError, listed
from tok.base.messages import opt
from tok.options.vocab import LISTS_BESIDE, TOKEN_LISTS, ListingOptions


def select_tokens(listing: Listing, options: ListingOptions) -> Vocabulary:
    view = TOKEN_LISTS[options.show]
    if view not in listing.views:
        needed = "beside" if options.show in LISTS_BESIDE else "corpus"
        raise OptionError("show", f"{options.show} needs {opt(needed)}.")
    owner, tokens = listing.view(view)
    _refuse_unknown("kind", options.kind, token_table.KINDS)
    _refuse_unknown("script", options.script, sorted({*listing.tokens["script"], *tokens["script"]}))
    lengths = options.shortest or 0, options.longest or tokens["bytes"].max()
    found = token_table.search(
        tokens, options.search or "", options.search_by, scripts=options.script, kinds=options.kind, lengths=lengths
    )
    return Vocabulary(owner.name, owner.vocab_size, found.to_dict("records"))


def _refuse_unknown(option: str, given: Sequence[str], choices: Sequence[str]) -> None:
    if unknown := set(given).difference(choices):
        raise OptionError(option, f"is one of {listed(choices, 60)}, not {min(unknown)!r}.")
