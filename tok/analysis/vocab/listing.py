"""The result of `tok vocab`, and the views of a vocabulary that it shares with the Vocabulary page."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas
from numpy.typing import NDArray

from tok.analysis.vocab import token_table
from tok.base.displayed import Displayed
from tok.tokenizer.tokenizer import Tokenizer

RARE_BELOW = 10

_table = lru_cache(4)(token_table.table)
_ordinary = lru_cache(4)(token_table.ordinary_tokens)


@dataclass(repr=False)
class Vocabulary(Displayed):
    tokenizer: str
    vocab_size: int
    tokens: list[dict[str, Any]]  # id, token, bytes, kind, script, text, spelling, hex, and with a corpus, uses

    def to_frame(self) -> pandas.DataFrame:
        return pandas.DataFrame(self.tokens)


def rows_of(tokenizer: Tokenizer, ids: list[int]) -> pandas.DataFrame:
    return _table(tokenizer).set_index("id").loc[ids].reset_index()


def _rows_with(table: pandas.DataFrame, ids: dict[bytes, int], tokens: set[bytes]) -> pandas.DataFrame:
    return table[table["id"].isin([ids[token] for token in tokens])]


class Listing:
    """A vocabulary, with its uses in a corpus if they have been measured, and beside another if one is given."""

    def __init__(self, tokenizer: Tokenizer, counts: NDArray[np.int64] | None, other: Tokenizer | None) -> None:
        tokens = _table(tokenizer)
        if counts is not None:
            tokens = tokens.assign(uses=counts[tokens["id"]])
        self.tokens = tokens
        self.counts = counts
        self._tokenizer = tokenizer
        self._other = other
        # A view is either all tokens sorted by a column, or a subset of them.
        self._orders = {"Longest": "bytes"}
        self._subsets: dict[str, pandas.DataFrame] = {}
        if counts is not None:
            self._orders["Most used"] = "uses"
            self._subsets["Rare"] = tokens[tokens["uses"].between(1, RARE_BELOW - 1)]
            self._subsets["Unused"] = tokens[(tokens["uses"] == 0) & (tokens["kind"] != "special")]
        if other:
            own, theirs = _ordinary(tokenizer), _ordinary(other)
            self._subsets["Shared"] = _rows_with(tokens, own, own.keys() & theirs.keys())
            self._subsets["Only here"] = _rows_with(tokens, own, own.keys() - theirs.keys())
            self._subsets["Only in the other"] = _rows_with(_table(other), theirs, theirs.keys() - own.keys())

    @property
    def views(self) -> list[str]:
        return ["All", *self._orders, *self._subsets]

    @property
    def figures(self) -> dict[str, int]:
        """The number of tokens in each view, except those that only sort."""
        return {"All": len(self.tokens), **{name: len(subset) for name, subset in self._subsets.items()}}

    def view(self, name: str) -> tuple[Tokenizer, pandas.DataFrame]:
        """Return the tokenizer that a view's tokens belong to, and their rows."""
        if name in self._orders:
            return self._tokenizer, self.tokens.sort_values(self._orders[name], ascending=False, kind="stable")
        owner = self._other if self._other and name == "Only in the other" else self._tokenizer
        return owner, self._subsets.get(name, self.tokens)
