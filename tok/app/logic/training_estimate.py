"""Estimates the time and memory that training on a corpus will take, and proposes sizes to train at."""

import math
import re
from dataclasses import dataclass

from tok.analysis.sweep.size_advice import BYTES_PER_LEARNED_TOKEN
from tok.app.logic.corpus_overview import Overview
from tok.base.threads import thread_count
from tok.training import memory

LARGEST_SIZES = [2**power for power in range(12, 19)]

# These are fitted to the benchmark corpus on two cores (docs/performance.md).
_START_SECONDS = 1.5
_COUNTED_BYTES_PER_THREAD_SECOND = 30e6
_MERGED_BYTES_PER_SECOND = 4e6
_FITTED_BYTES_PER_THREAD_SECOND = 0.3e6  # over all of a Unigram's rounds
_MAX_USEFUL_THREADS = 6  # One thread adds up the counts of all the others.
_SUPERBPE_MEMORY_PER_BYTE = 3  # Phrases seldom repeat, so their memory grows with the text.

_SAMPLE_ABOVE_BYTES = 20 * 10**9
_MAX_SAMPLE_BYTES = 10 * 10**9
_ROUGH_PRETOKEN = re.compile(r" ?[^\W\d]+|\d{1,3}| ?[^\w\s]+|\s+")


@dataclass(frozen=True)
class TrainingEstimate:
    seconds: float
    memory_bytes: int
    proposed_sample: int | None  # This many bytes are enough of a corpus so large that more would change little.


def largest_size(overview: Overview) -> int:
    """Propose the largest vocabulary size for a curve. The last of LARGEST_SIZES is left for those who ask for it."""
    supported = overview.preview.text_bytes // BYTES_PER_LEARNED_TOKEN
    return max((size for size in LARGEST_SIZES[:-1] if size <= supported), default=LARGEST_SIZES[0])


def estimate_training(overview: Overview, max_bytes: int | None = None, method: str = "bpe") -> TrainingEstimate:
    size = overview.preview.text_bytes
    if max_bytes:
        size = min(size, max_bytes)
    pretokens, pretoken_bytes = _distinct_pretokens(overview.texts, size)

    threads = min(thread_count(None), _MAX_USEFUL_THREADS)
    counting_seconds = size / _COUNTED_BYTES_PER_THREAD_SECOND / threads
    seconds = _START_SECONDS + counting_seconds + pretoken_bytes / _MERGED_BYTES_PER_SECOND
    if method != "bpe":
        seconds *= 2  # Other methods have a second stage, or read the corpus again.
    if method == "unigram":
        seconds += pretoken_bytes / _FITTED_BYTES_PER_THREAD_SECOND / thread_count(None)
    memory_bytes = memory.training_bytes(pretokens, pretoken_bytes)
    if method == "superbpe":
        memory_bytes += _SUPERBPE_MEMORY_PER_BYTE * size

    proposed_sample = None
    if size > _SAMPLE_ABOVE_BYTES or memory_bytes > memory.default_limit():
        quarter_in_megabytes = size // 4 // 10**6
        proposed_sample = min(_MAX_SAMPLE_BYTES, quarter_in_megabytes * 10**6)
    return TrainingEstimate(seconds, memory_bytes, proposed_sample)


def _distinct_pretokens(texts: list[str], size: int) -> tuple[float, float]:
    """Extrapolate the number of distinct pre-tokens, and their bytes, from a sample to `size` bytes of text.

    They grow as a power of the text's length (Heaps' law). Comparing the sample with half of it gives the exponent.
    """
    one_half = {pretoken for text in texts[::2] for pretoken in _ROUGH_PRETOKEN.findall(text)}
    other_half = {pretoken for text in texts[1::2] for pretoken in _ROUGH_PRETOKEN.findall(text)}
    distinct = one_half | other_half
    exponent = 0.75
    if other_half:
        measured = math.log2(len(distinct) / max(1, len(one_half)))
        exponent = min(1.0, max(0.5, measured))
    sample_bytes = max(1, sum(len(text.encode()) for text in texts))
    factor = max(1.0, size / sample_bytes) ** exponent
    return len(distinct) * factor, sum(len(pretoken.encode()) for pretoken in distinct) * factor
