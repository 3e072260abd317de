"""The training methods, by the name that --method gives them. A new one is a `Method` in a module of its own."""

from tok.base.errors import OptionError, listed
from tok.base.messages import opt
from tok.corpus.plan import Plan
from tok.options.training import MergingOptions
from tok.training.methods.bpe import PlainBpe
from tok.training.methods.method import Method
from tok.training.methods.min_tokens import MinTokens
from tok.training.methods.parity import ParityBpe
from tok.training.methods.sentencepiece_bpe import SentencePieceBpe
from tok.training.methods.super_bpe import SuperBpe
from tok.training.methods.unigram import Unigram
from tok.training.methods.wordpiece import WordPiece

METHODS: dict[str, type[Method]] = {
    "bpe": PlainBpe,
    "superbpe": SuperBpe,
    "parity": ParityBpe,
    "unigram": Unigram,
    "sentencepiece": SentencePieceBpe,
    "wordpiece": WordPiece,
    "min-tokens": MinTokens,
}


def chosen_method(options: MergingOptions, dev: Plan | None = None) -> Method:
    """Return the method that the options name, and refuse any option that belongs to another method."""
    chosen = METHODS.get(options.method)
    if chosen is None:
        raise OptionError("method", f"is one of {listed(METHODS)}, not {options.method!r}.")
    for name, method in METHODS.items():
        for option in method.own_options:
            if option in options.changed() and option not in chosen.own_options:
                raise OptionError(option, f"is only for {opt('method', name)}.")
    return chosen(options, dev)
