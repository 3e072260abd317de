"""Looking before a job starts: what a corpus holds, and roughly what the job will take."""

import math
import re
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tok.analysis.sweep.size_advice import BYTES_PER_LEARNED_TOKEN
from tok.api.corpora import as_corpus
from tok.app import chat_preview
from tok.base.messages import Wording, opt
from tok.base.threads import thread_count
from tok.base.units import counted, short
from tok.chat.template import with_template
from tok.corpus import parallel_layouts
from tok.corpus import preview as previews
from tok.corpus.conversations.rows import hold_conversations
from tok.corpus.corpus import Corpus
from tok.corpus.plan import Plan, make_plan
from tok.corpus.preview import Preview
from tok.corpus.repository import tables_among_text
from tok.corpus.split.default_rule import choose_split
from tok.corpus.split.seen import CorpusSignature
from tok.corpus.split_corpus import SplitCorpus
from tok.corpus.survey import cache as survey_cache
from tok.corpus.survey.reading import FAIR_SAMPLE_BYTES
from tok.options.exporting import ChatShardOptions, ShardOptions
from tok.options.groups import USUAL_SEED, SplitOptions, WorkerOptions
from tok.shards.export.layout import Layout, choose_layout
from tok.shards.export.mix.forecast import Supply, estimate_supply
from tok.tokenizer.fast.bulk_encoder import BulkEncoder
from tok.tokenizer.fast.lazy_encoder import SMALL_BYTES
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import memory

LARGEST_SIZES = [2**power for power in range(12, 19)]

# Fitted to the benchmark corpus on two cores (docs/performance.md).
_PHRASE_BYTES_A_BYTE = 3  # phrases seldom repeat, so their memory follows the text
_START_SECONDS = 1.5
_COUNTED_BYTES_A_SECOND = 30e6  # a thread
_MERGED_BYTES_A_SECOND = 4e6
_MOST_USEFUL_THREADS = 6  # one thread adds up the counts

_SAMPLE_ABOVE_BYTES, _SAMPLE_BYTES = 20 * 10**9, 10 * 10**9
_LOOKED_AT_BYTES = 1_000_000
_ROUGH_PIECE = re.compile(r" ?[^\W\d]+|\d{1,3}| ?[^\w\s]+|\s+")


@dataclass(frozen=True)
class Overview:
    """A quick look at a corpus, from its first documents."""

    plan: Plan
    preview: Preview
    texts: list[str]  # about a megabyte, from all over what was previewed

    @cached_property
    def sighting(self) -> CorpusSignature:
        return CorpusSignature(self.plan)

    @cached_property
    def languages(self) -> list[str]:
        """What its groups would be as parallel text."""
        return parallel_layouts.languages(self.plan.files)

    @cached_property
    def holds_conversations(self) -> bool:
        return hold_conversations(previews.columns(self.plan))

    @property
    def description(self) -> str:
        size, files = short(self.preview.text_bytes, "B"), len(self.plan.files)
        text = f"{size} of text" if self.preview.is_whole else f"About {size} of text"
        return f"{text} in {counted(files, 'file')}" if files else text


def overview(corpus: Corpus) -> Overview:
    plan = make_plan(as_corpus(corpus))
    seen = previews.preview(plan)
    share = min(1.0, _LOOKED_AT_BYTES / max(1, sum(len(document.data) for document in seen.documents)))
    texts = [
        document.data[: max(200, int(share * len(document.data)))].decode(errors="ignore")
        for document in seen.documents
    ]
    return Overview(plan, seen, texts[:: max(1, sum(map(len, texts)) // _LOOKED_AT_BYTES)])


def columns(corpus: Corpus) -> list[str]:
    return previews.columns(make_plan(as_corpus(corpus)))


def may_be_code(corpus: Corpus) -> bool:
    return bool(tables_among_text(make_plan(as_corpus(corpus))))


def largest_size(looked: Overview) -> int:
    """The one of LARGEST_SIZES to propose for a curve. The last is left for those who ask."""
    most = looked.preview.text_bytes // BYTES_PER_LEARNED_TOKEN
    return max((size for size in LARGEST_SIZES[:-1] if size <= most), default=LARGEST_SIZES[0])


@dataclass(frozen=True)
class TrainingEstimate:
    seconds: float
    memory_bytes: int
    proposed_sample: int | None  # bytes, for a corpus so large that more text would change little


def estimate_training(looked: Overview, text_bytes: int | None = None, method: str = "bpe") -> TrainingEstimate:
    """Distinct pieces grow as a power of the text's length (Heaps' law), whose exponent two sample sizes give."""
    size = min(text_bytes or looked.preview.text_bytes, looked.preview.text_bytes)
    halves = [[piece for text in looked.texts[start::2] for piece in _ROUGH_PIECE.findall(text)] for start in (0, 1)]
    distinct, seen_bytes = {*halves[0], *halves[1]}, max(1, sum(len(text.encode()) for text in looked.texts))
    exponent = min(1.0, max(0.5, math.log2(max(1, len(distinct)) / max(1, len(set(halves[0])))))) if halves[1] else 0.75
    growth = max(1.0, size / seen_bytes) ** exponent
    pieces, piece_bytes = len(distinct) * growth, sum(len(piece.encode()) for piece in distinct) * growth
    threads = min(thread_count(None), _MOST_USEFUL_THREADS)
    seconds = _START_SECONDS + size / _COUNTED_BYTES_A_SECOND / threads + piece_bytes / _MERGED_BYTES_A_SECOND
    needed = memory.training_bytes(pieces, piece_bytes)
    if method != "bpe":
        seconds *= 2  # a second stage, or plain BPE to compare with
    if method == "superbpe":
        needed += _PHRASE_BYTES_A_BYTE * size
    is_too_large = size > _SAMPLE_ABOVE_BYTES or needed > memory.default_limit()
    return TrainingEstimate(seconds, needed, min(_SAMPLE_BYTES, size // 4 // 10**6 * 10**6) if is_too_large else None)


@dataclass(frozen=True)
class ExportEstimate:
    layout: Layout
    tokens: int
    disk_bytes: int
    free_bytes: int
    warnings: list[str]
    chats: chat_preview.ChatSample | None


def estimate_groups(looked: Overview, tokenizer: Tokenizer, val_frac: float, marks: int) -> Supply:
    corpus = SplitCorpus(looked.plan, choose_split(looked.plan, SplitOptions(val_frac), WorkerOptions()))
    encoder = BulkEncoder(tokenizer.backend, compiled=looked.plan.size > SMALL_BYTES)
    return estimate_supply(corpus, encoder, marks)


def _survey_is_at_hand(plan: Plan) -> bool:
    """Whether the exact size of each group is stored, or takes no more than a few seconds to find."""
    if plan.is_stream:
        return False
    is_quick = plan.size <= FAIR_SAMPLE_BYTES and not any(file.is_remote for file in plan.files)
    return is_quick or survey_cache.load(plan.parts, USUAL_SEED) is not None


def _tokens_by_preview(looked: Overview, tokens_of_texts: int, marks: int) -> int:
    seen = looked.preview
    per_byte = tokens_of_texts / max(1, sum(len(text.encode()) for text in looked.texts))
    per_byte += marks * len(seen.documents) / max(1, sum(len(document.data) for document in seen.documents))
    return round(seen.text_bytes * per_byte)


def estimate_export(
    looked: Overview,
    tokenizer: Tokenizer,
    folder: Path,
    options: ShardOptions,
    chatting: ChatShardOptions,
    mixed_tokens: int = 0,
) -> ExportEstimate:
    layout = choose_layout(with_template(tokenizer, chatting), options, chatting)
    chats = chat_preview.sample(looked.plan, layout.chat.encoder) if layout.chat else None
    rows = tokenizer.encode_batch(looked.texts)
    if mixed_tokens:
        tokens = mixed_tokens
    elif chats:
        tokens = round(looked.preview.text_bytes * chats.tokens_a_byte)
    elif _survey_is_at_hand(looked.plan):
        supply = estimate_groups(looked, tokenizer, 0, layout.separators.per_document)
        tokens = round(sum(supply.train.values()))
    else:
        tokens = _tokens_by_preview(looked, sum(map(len, rows)), layout.separators.per_document)
    disk = tokens * layout.dtype.itemsize
    free = shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free
    warnings = list(layout.warnings)
    if chats and chatting.seq_len and chatting.too_long == "stop" and max(chats.lengths) > chatting.seq_len:
        warnings.append(
            Wording(
                f"A conversation is longer than {opt('seq_len')}, so the export will stop. "
                f"Raise it, or set {opt('too_long')}."
            )
        )
    changes = filter(None, map(tokenizer.backend.round_trip_change, map(str.encode, looked.texts), rows))
    if lost := next((change for change in changes if not change.only_normalised), None):
        warnings.append(f"{tokenizer.name} loses text: {lost}.")
    if (peak := (3 * mixed_tokens or layout.peak_tokens(tokens)) * layout.dtype.itemsize) > free:
        needed, left = short(peak, "B"), short(free, "B")
        warnings.append(f"The export needs about {needed} while it runs, and the disk has {left} free.")
    return ExportEstimate(layout, tokens, disk, free, warnings, chats)
