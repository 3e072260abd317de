"""Supplies the Vocabulary page with the stored counts of each token, and with its tables as CSV."""

import numpy as np
import pandas
from numpy.typing import NDArray

from tok.analysis.measure.evaluator import Evaluator, stored
from tok.charts.tables import to_csv
from tok.corpus.plan import Plan
from tok.corpus.split_corpus import SplitCorpus
from tok.tokenizer.tokenizer import Tokenizer


def as_csv(found: pandas.DataFrame) -> bytes:
    """Write rows of a listing as CSV. `token` may gain an apostrophe there, so `hex` is the exact column."""
    return to_csv(found.drop(columns=["text", "spelling"]))


def stored_uses(tokenizer: Tokenizer, plan: Plan) -> NDArray[np.int64] | None:
    """Return how often each token occurs in a corpus, if that has been measured."""
    key = Evaluator(SplitCorpus(plan)).key(tokenizer, "all")
    measurement = stored(key) if key else None
    return measurement.histogram() if measurement else None
