"""What `tok vocab` and the Vocabulary page list."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas
from numpy.typing import NDArray

from tok.analysis.vocab import token_table
from tok.tokenizer.tokenizer import Tokenizer

RARE_BELOW = 10

_table = lru_cache(4)(token_table.table)
_ordinary = lru_cache(4)(token_table.ordinary_tokens)


@dataclass
class Vocabulary:
    tokenizer: str
    vocab_size: int
    tokens: list[dict[str, Any]]  # id, token, bytes, kind, script, text, spelling, hex, and with a corpus, uses

    def to_frame(self) -> pandas.DataFrame:
        return pandas.DataFrame(self.tokens)


def rows_of(tokenizer: Tokenizer, ids: list[int]) -> pandas.DataFrame:
    return _table(tokenizer).set_index("id").loc[ids].reset_index()


class Listing:
    """A vocabulary, with its uses in a corpus if they have been measured, and beside another if one is given."""

    def __init__(self, tokenizer: Tokenizer, counts: NDArray[np.int64] | None, other: Tokenizer | None) -> None:
        self.counts, tokens = counts, _table(tokenizer)
        self.tokens = tokens = tokens if self.counts is None else tokens.assign(uses=self.counts[tokens["id"]])
        self._tokenizer, self._other = tokenizer, other
        self._orders = {"Longest": "bytes"}
        self._subsets: dict[str, pandas.DataFrame] = {}
        if self.counts is not None:
            self._orders["Most used"] = "uses"
            self._subsets |= {
                "Rare": tokens[tokens["uses"].between(1, RARE_BELOW - 1)],
                "Unused": tokens[(tokens["uses"] == 0) & (tokens["kind"] != "special")],
            }
        if other:
            own, theirs = _ordinary(tokenizer), _ordinary(other)
            for name, table, ids in (
                ("Shared", tokens, [own[token] for token in own.keys() & theirs.keys()]),
                ("Only here", tokens, [own[token] for token in own.keys() - theirs.keys()]),
                ("Only in the other", _table(other), [theirs[token] for token in theirs.keys() - own.keys()]),
            ):
                self._subsets[name] = table[table["id"].isin(ids)]

    @property
    def views(self) -> list[str]:
        return ["All", *self._orders, *self._subsets]

    @property
    def figures(self) -> dict[str, int]:
        """How many tokens a view has, for the views that are not just another order."""
        return {"All": len(self.tokens), **{name: len(subset) for name, subset in self._subsets.items()}}

    def view(self, name: str) -> tuple[Tokenizer, pandas.DataFrame]:
        """Some tokens, and whose they are."""
        if name in self._orders:
            return self._tokenizer, self.tokens.sort_values(self._orders[name], ascending=False, kind="stable")
        owner = self._other if self._other and name == "Only in the other" else self._tokenizer
        return owner, self._subsets.get(name, self.tokens)
