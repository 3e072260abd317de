"""The ways to add merges, by the name that --method gives them."""

from tok.base.errors import OptionError, listed
from tok.options.groups import MergingOptions
from tok.training.methods.greedy_bpe import GreedyBpe
from tok.training.methods.method import Method

METHODS: dict[str, type[Method]] = {"bpe": GreedyBpe}


def chosen_method(options: MergingOptions) -> Method:
    if options.method not in METHODS:
        raise OptionError("method", f"is one of {listed(METHODS)}, not {options.method!r}.")
    return METHODS[options.method](options)
