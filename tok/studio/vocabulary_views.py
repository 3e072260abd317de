"""What the Vocabulary page lists."""

from functools import lru_cache

import pandas

from tok.analysis import token_table
from tok.analysis.evaluator import Evaluator, stored
from tok.charts.tables import to_csv
from tok.corpus.plan import Plan
from tok.corpus.tasks import SplitCorpus
from tok.tokenizer.tokenizer import Tokenizer

RARE_BELOW = 10

_table = lru_cache(4)(token_table.table)
_ordinary = lru_cache(4)(token_table.ordinary_tokens)


def as_csv(found: pandas.DataFrame) -> bytes:
    """Rows of a listing. `token` may gain an apostrophe there, so `hex` is the exact column."""
    return to_csv(found.drop(columns=["text", "spelling"]))


class Listing:
    """A vocabulary, with its uses in a corpus if they have been measured, and beside another if one is given."""

    def __init__(self, tokenizer: Tokenizer, plan: Plan | None, other: Tokenizer | None) -> None:
        key = Evaluator(SplitCorpus(plan)).key(tokenizer, "all") if plan else None
        measurement, tokens = stored(key) if key else None, _table(tokenizer)
        self.counts = measurement.histogram() if measurement else None
        self.tokens = tokens = tokens if self.counts is None else tokens.assign(uses=self.counts[tokens["id"]])
        self._tokenizer, self._other = tokenizer, other
        self._orders = {"Longest": "bytes"}
        self._subsets: dict[str, pandas.DataFrame] = {}
        if self.counts is not None:
            self._orders["Most used"] = "uses"
            self._subsets |= {
                "Rare": tokens[tokens["uses"].between(1, RARE_BELOW - 1)],
                "Unused": tokens[tokens["uses"] == 0],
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
        return {"Entries": len(self.tokens), **{name: len(subset) for name, subset in self._subsets.items()}}

    def view(self, name: str) -> tuple[Tokenizer, pandas.DataFrame]:
        """Some tokens, and whose they are."""
        if name in self._orders:
            return self._tokenizer, self.tokens.sort_values(self._orders[name], ascending=False, kind="stable")
        owner = self._other if self._other and name == "Only in the other" else self._tokenizer
        return owner, self._subsets.get(name, self.tokens)
