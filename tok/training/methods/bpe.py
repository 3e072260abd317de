"""Plain BPE, which merges the most frequent pair of tokens again and again."""

from typing import TYPE_CHECKING

from tok.corpus.split_corpus import SplitCorpus
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.methods.method import Learned, Method

if TYPE_CHECKING:
    from tok.training.merges import Merger


class PlainBpe(Method):
    title = "Plain BPE"
    explanation = "Merges the most frequent pair of tokens again and again, within words. Every library runs it."

    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        counted = self.count(start, corpus)
        merger = self.merger(corpus)
        merged = merger.merge_words(start.backend, counted, size)
        learned = self.result(start, merged.backend, size, counted)
        if learned.pretokens_cover_corpus:
            learned.tokens = merger.count_tokens(merged, counted)
        return learned

    def merger(self, corpus: SplitCorpus) -> "Merger":
        from tok.training.merges import Merger  # this loads Numba

        return Merger(self.options, corpus.threads, self.later_tokens, self.scripts)
