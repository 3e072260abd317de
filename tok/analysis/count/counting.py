"""The pipeline that counts tokens."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from tok.analysis.count.lengths import Fit, LengthCounts, Lengths, histogram_of, tokens_in
from tok.analysis.count.result import FileTokens, GroupTokens, TokenCount
from tok.corpus.split_corpus import SplitCorpus
from tok.options.chats import ChatOptions
from tok.pipeline.batch import Batch
from tok.pipeline.diagnostics import Diagnostics
from tok.pipeline.documents import Document
from tok.pipeline.stages import Reduce, Stage
from tok.tokenizer.fast.bulk_encoder import Encoder, check_with_each
from tok.tokenizer.fast.lazy_encoder import LazyEncoder
from tok.tokenizer.tokenizer import Tokenizer


@dataclass
class Counts:
    """What one tokenizer has counted so far."""

    files: Counter[str] = field(default_factory=Counter)
    groups: Counter[str] = field(default_factory=Counter)
    lengths: LengthCounts = field(default_factory=LengthCounts)

    def result(self, tokenizer: str, seq_len: int | None) -> TokenCount:
        return TokenCount(
            tokenizer,
            tokens_in(self.lengths),
            self.lengths.total(),
            [FileTokens(*each) for each in self.files.most_common()],
            [GroupTokens(*each) for each in self.groups.most_common()],
            Lengths.of(self.lengths),
            Fit.of(self.lengths, seq_len) if seq_len else None,
        )


def count_tokens(
    corpus: SplitCorpus, tokenizers: Sequence[Tokenizer], chat: ChatOptions, allow_special: bool
) -> tuple[list[Counts], Diagnostics]:
    """Count with every tokenizer in a single reading."""
    stages: list[Stage] = []
    encoders: list[Encoder]
    if chat.chat:
        from tok.chat.encoder import ChatEncoder  # a small count of text has no time to import these
        from tok.chat.screening import ScreenChats
        from tok.chat.template import ChatTemplate, with_template

        templates = [ChatTemplate.of(with_template(tokenizer, chat), chat) for tokenizer in tokenizers]
        stages.append(ScreenChats.of(templates, allow_special=allow_special))
        encoders = [
            ChatEncoder(tokenizer, template, allow_special, corpus.plan.size)
            for tokenizer, template in zip(tokenizers, templates, strict=True)
        ]
    else:
        encoders = [LazyEncoder(tokenizer.backend, allow_special, corpus.plan.size) for tokenizer in tokenizers]
    check = partial(check_with_each, [(each.name, encoder) for each, encoder in zip(tokenizers, encoders, strict=True)])
    sink = Reduce(partial(_count_encodable, encoders, check), _merged, encodes=True)
    counts, report = corpus.reduce(stages, sink, [Counts() for _ in tokenizers], "Counting")
    return counts, report.skipped


def _count_encodable(encoders: Sequence[Encoder], check: Callable[[Document], None], batch: Batch) -> list[Counts]:
    """Count the documents that all of the tokenizers can encode."""
    _, counts = batch.attempt(partial(_count_batch, encoders), check)
    return counts


def _count_batch(encoders: Sequence[Encoder], batch: Batch) -> list[Counts]:
    documents, found = batch.documents, []
    for encoder in encoders:
        lengths = encoder.encode(documents).lengths
        counts = Counts(groups=Counter(documents.groups.sums(lengths)), lengths=histogram_of(lengths))
        for origin, tokens in documents.origins.sums(lengths).items():
            counts.files[origin.file] += tokens
        found.append(counts)
    return found


def _merged(totals: list[Counts], more: list[Counts]) -> list[Counts]:
    for total, other in zip(totals, more, strict=True):
        total.files.update(other.files)
        total.groups.update(other.groups)
        total.lengths.update(other.lengths)
    return totals
