"""What the Vocabulary page needs beside a listing."""

import numpy as np
import pandas
from numpy.typing import NDArray

from tok.analysis.measure.evaluator import Evaluator, stored
from tok.charts.tables import to_csv
from tok.corpus.plan import Plan
from tok.corpus.split_corpus import SplitCorpus
from tok.tokenizer.tokenizer import Tokenizer


def as_csv(found: pandas.DataFrame) -> bytes:
    """Rows of a listing. `token` may gain an apostrophe there, so `hex` is the exact column."""
    return to_csv(found.drop(columns=["text", "spelling"]))


def stored_uses(tokenizer: Tokenizer, plan: Plan) -> NDArray[np.int64] | None:
    key = Evaluator(SplitCorpus(plan)).key(tokenizer, "all")
    return measurement.histogram() if key and (measurement := stored(key)) else None
