"""A proven lower bound on the tokens that any vocabulary of a given size needs for a text."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tok.analysis.sweep.curve import Sweep
from tok.base.errors import OptionError
from tok.base.messages import opt
from tok.base.units import short
from tok.corpus.split_corpus import SplitCorpus
from tok.pipeline.batch import Batch
from tok.pipeline.stages import Reduce
from tok.pretokens.counts import PretokenCounts
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.tokenizer_json.character_models import WORDPIECE_CHARACTERS
from tok.training.optimum.candidates import MAX_TEXT_BYTES, Text
from tok.training.optimum.solver import Solver, started_solver
from tok.training.splitting import pretokens_of

_MAX_SEARCHES = 10
_MIN_STEPS, _MAX_STEPS = 90, 400
_EDGE_VISITS = 100_000_000  # about a second


def add_bound(result: Sweep, text: SplitCorpus, splitter: Backend) -> None:
    """Give each size of a sweep its `min_tokens`, for vocabularies with the splitter's bytes and added tokens."""
    fixed_tokens = len(splitter.added_tokens) + _one_byte_tokens(result, splitter)
    rooms = [max(0, row.vocab_size - fixed_tokens) for row in result.sizes]
    bounds = min_tokens(_pretokens_in(text, result.on, splitter), rooms, text.threads)
    for curve in result.all_curves:
        for row, bound in zip(curve.sizes, bounds, strict=True):
            row.min_tokens = bound
    result.bound_note = _note(result, text)


def _one_byte_tokens(result: Sweep, splitter: Backend) -> int:
    """Return how many tokens of one byte every curve has. A WordPiece has fewer, and so more room for longer ones."""
    byte_tokens = 256 - len(splitter.missing_bytes)
    if any(curve.method == "wordpiece" for curve in result.curves):
        return min(byte_tokens, 2 * len(WORDPIECE_CHARACTERS))
    return byte_tokens


def _note(result: Sweep, text: SplitCorpus) -> str:
    size = short(result.bytes, "B")
    note = f"The bound holds for these {size} of text and this split pattern."
    if sample := text.plan.sample:
        whole = short(sum(sample.corpus_bytes.values()), "B")
        note += f" They come from a sample of the corpus's {whole}, and every figure beside it is of that same sample."
    if result.on == "val":
        note += " It allows a vocabulary that is fitted to the held-out text itself, which no training could match."
    return note


def _pretokens_in(corpus: SplitCorpus, split: str, splitter: Backend) -> PretokenCounts:
    """Count the pre-tokens of a split (all, train or val) just as they are encoded, secrets and all."""
    sink = Reduce(partial(_count, splitter, split), _added)
    return corpus.reduce([], sink, PretokenCounts(), "Counting pre-tokens")[0]


def _count(splitter: Backend, split: str, batch: Batch) -> PretokenCounts:
    return pretokens_of(splitter, batch.split(split).documents)


def _added(total: PretokenCounts, more: PretokenCounts) -> PretokenCounts:
    total.update(more)
    if total.table.bytes > MAX_TEXT_BYTES:
        limit = short(MAX_TEXT_BYTES, "B")
        raise OptionError("bound", f"takes up to {limit} of distinct pre-tokens. Give a lower {opt('max_bytes')}.")
    return total


def min_tokens(
    pretokens: PretokenCounts, rooms: Sequence[int], threads: int = 1, steps: int | None = None
) -> list[int]:
    """Return the bound for each number of tokens of two bytes or more. Fewer `steps` only make it looser."""
    text = Text.of(pretokens.table.data, pretokens.table.bounds, pretokens.counts)
    # Every pre-token takes at least one token, which is all that is claimed of those that `text` leaves out.
    left_out = int(pretokens.counts.sum() - text.counts.sum())
    wanted = np.array(rooms, np.int64)
    bounds = np.where(wanted == 0, text.total_bytes, text.counts.sum())
    for room in _rooms_to_search([room for room in rooms if 0 < room < len(text.counts)]):
        solver = started_solver(text, room, threads)
        solver.run(_steps_for(solver) if steps is None else steps)
        bounds = np.maximum(bounds, solver.proof.min_tokens(wanted))
        del solver  # The next one needs its memory.
    return (bounds + left_out).tolist()


def _steps_for(solver: Solver) -> int:
    """Take more steps where they cost little."""
    affordable = _EDGE_VISITS // max(1, len(solver.candidates.edges.lengths))
    return min(_MAX_STEPS, max(_MIN_STEPS, affordable))


def _rooms_to_search(rooms: list[int]) -> list[int]:
    """Pick the few sizes to solve for. Each search proves a bound at every size, which is tightest near its own."""
    if len(rooms) <= _MAX_SEARCHES:
        return rooms
    return np.unique(np.geomspace(min(rooms), max(rooms), _MAX_SEARCHES).round().astype(int)).tolist()
