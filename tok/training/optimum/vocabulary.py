"""A real vocabulary close to the bound: the solver's selections, each driven to 0 or 1."""

import numpy as np

from tok.pretokens.counts import PretokenCounts
from tok.tokenizer.tokenizer_json.character_models import BYTE_TOKENS, Frame, unigram_spec
from tok.tokenizer.tokenizer_json.spec import Spec
from tok.training import memory
from tok.training.characters.settings import Settings
from tok.training.characters.words import character_counts
from tok.training.kernel.symbols import split_long
from tok.training.optimum.candidates import LONGEST_PRETOKEN, Text
from tok.training.optimum.solver import Solver, started_solver

_STEPS_ON_ALL = 50
_FINALISTS_PER_TOKEN = 4
_STEPS_TO_SETTLE = 30
_STEPS_TO_DECIDE = 70
_DECIDING_STEP_SIZE = 0.05
_LAST_DECISIVENESS = 0.4

_MAX_CONTINUATION_BYTES = 3
_MAX_TEXT_BYTES = 8_000_000
_MIN_TEXT_BYTES = 100_000
_MEMORY_PER_TEXT_BYTE = 130


def train_min_tokens(frame: Frame, pretokens: PretokenCounts, settings: Settings, max_memory: int | None) -> Spec:
    """Return a Unigram whose scores are all equal, so that it splits each pre-token into as few tokens as it can."""
    room = settings.size - len(frame.added) - len(BYTE_TOKENS)
    tokens = dict.fromkeys(_alphabet(frame, pretokens, room, settings.min_count), -1.0)
    if len(tokens) < room:
        whole = _in_short_pieces(pretokens, settings.max_piece_bytes)
        spare_memory = (max_memory or memory.default_limit()) - memory.BASE_BYTES
        text_bytes = min(_MAX_TEXT_BYTES, max(_MIN_TEXT_BYTES, spare_memory // _MEMORY_PER_TEXT_BYTE))
        text, least_count = _thinned(whole, text_bytes, settings.unit)
        # A sampled pre-token stands for several, and must not pass for frequent because of that.
        min_uses = settings.min_count * least_count // settings.unit
        ranked = _ranked_tokens(text, room - len(tokens), min_uses, settings.threads)
        allowed = [token for token in ranked if frame.allows(token) and token not in tokens]
        tokens |= dict.fromkeys(allowed[: room - len(tokens)], -1.0)
    return unigram_spec(frame, tokens)


def _alphabet(frame: Frame, pretokens: PretokenCounts, room: int, min_count: int) -> list[str]:
    """Choose the characters that do not compete for their place.

    A Unigram avoids falling back on a byte at almost any cost, so an ASCII character needs a token of its own.
    """
    required = frame.name_characters
    counts = character_counts(pretokens)
    others = [each for each, count in counts.items() if each.isascii() and count >= min_count and each not in required]
    return sorted([*required, *others[: (room - len(required)) // 2]])


def _in_short_pieces(pretokens: PretokenCounts, max_bytes: int) -> Text:
    """Split the long pre-tokens, always between two characters. Equal pieces become one, as the solver needs."""
    longest = LONGEST_PRETOKEN - _MAX_CONTINUATION_BYTES
    bounds, counts = split_long(pretokens.table.bounds, pretokens.counts, min(max_bytes or longest, longest))
    is_continuation = np.append(pretokens.table.data[: bounds[-1]] & 0xC0 == 0x80, False)
    for _ in range(_MAX_CONTINUATION_BYTES):
        bounds = bounds + is_continuation[bounds]
    distinct = PretokenCounts()
    distinct.add(*Text.of(pretokens.table.data, bounds, counts))
    return Text.of(distinct.table.data, distinct.table.bounds, distinct.counts)


def _thinned(text: Text, max_bytes: int, unit: int) -> tuple[Text, int]:
    """Sample the rare pre-tokens of a large text, and count each up to make good the rest. Return that count too."""
    lengths = np.diff(text.bounds)
    if lengths.sum() <= max_bytes:
        return text, unit
    priorities = text.counts / (1 - np.random.default_rng(0).random(len(lengths)))
    order = np.argsort(-priorities, kind="stable")
    cutoff = priorities[order[np.searchsorted(np.cumsum(lengths[order]), max_bytes, "right")]]
    least_count = round(cutoff)
    counts = np.where(priorities > cutoff, np.maximum(text.counts, least_count), 0)
    return Text.of(text.data, text.bounds, counts), max(unit, least_count)


def _ranked_tokens(text: Text, room: int, min_uses: int, threads: int) -> list[str]:
    """Return the `room` best tokens, the most frequent first, and then the next best."""
    solver = started_solver(text, room, threads, for_training=True, min_uses=min_uses)
    solver.run(_STEPS_ON_ALL)
    is_finalist = np.zeros(len(solver.candidates), bool)
    is_finalist[solver.ranking()[: _FINALISTS_PER_TOKEN * room]] = True
    finalists = solver.candidates.only(is_finalist)
    solver = Solver(finalists, room, max(1.0, solver.threshold), threads)
    solver.run(_STEPS_TO_SETTLE)
    for decisiveness in np.linspace(0, _LAST_DECISIVENESS, _STEPS_TO_DECIDE):
        solver.step(_DECIDING_STEP_SIZE, decisiveness)
    best, others = np.split(solver.ranking(), [room])
    by_frequency = best[np.argsort(-finalists.uses[best], kind="stable")]
    return [finalists.spelling(candidate).decode() for candidate in [*by_frequency, *others]]
