from collections.abc import Sequence

from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.vocab import token_table
from tok.analysis.vocab.listing import Listing, Vocabulary
from tok.api.load import TokenizerLike, load
from tok.api.names import CorpusLike, whole_corpus
from tok.base.arguments import checked
from tok.base.errors import OptionError, listed
from tok.base.messages import opt
from tok.options.vocab import LISTS_BESIDE, TOKEN_LISTS, ListingOptions


@checked
def vocab(
    tokenizer: TokenizerLike,
    corpus: CorpusLike | None = None,
    *,
    search: str | None = None,
    search_by: str = ListingOptions.search_by,
    show: str = ListingOptions.show,
    beside: TokenizerLike | None = None,
    kind: Sequence[str] = (),
    script: Sequence[str] = (),
    shortest: int | None = None,
    longest: int | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Vocabulary:
    """List or search a tokenizer's tokens, with their uses in a corpus if one is given."""
    keywords = locals()
    options, opened, counts = ListingOptions.among(keywords), load(tokenizer), None
    if beside is not None and options.show not in LISTS_BESIDE:
        raise OptionError("beside", f"needs {opt('show')} with one of {listed(LISTS_BESIDE)}.")
    if corpus is not None:
        evaluator = Evaluator(whole_corpus(corpus, keywords))
        [measurement] = evaluator.measure([(opened, "all")])
        evaluator.require_text(measurement)
        measurement.skipped.announce()
        counts = measurement.histogram()
    listing = Listing(opened, counts, None if beside is None else load(beside))
    if (view := TOKEN_LISTS[options.show]) not in listing.views:
        needed = "beside" if options.show in LISTS_BESIDE else "corpus"
        raise OptionError("show", f"{options.show} needs {opt(needed)}.")
    owner, tokens = listing.view(view)
    known = {"kind": token_table.KINDS, "script": sorted(set(listing.tokens["script"]) | set(tokens["script"]))}
    for name, choices in known.items():
        if strangers := sorted(set(getattr(options, name)).difference(choices)):
            raise OptionError(name, f"is one of {listed(choices, 60)}, not {strangers[0]!r}.")
    lengths = options.shortest or 0, options.longest or tokens["bytes"].max()
    found = token_table.search(
        tokens, options.search or "", options.search_by, scripts=options.script, kinds=options.kind, lengths=lengths
    )
    return Vocabulary(owner.name, owner.vocab_size, found.to_dict("records"))
