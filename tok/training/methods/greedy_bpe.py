"""Plain BPE: the most frequent pair wins."""

from tok.corpus.tasks import SplitCorpus
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.methods.method import Learned, Method


class GreedyBpe(Method):
    title = "Plain BPE"
    explanation = "Merges the most frequent pair of tokens again and again, within words. Every library runs it."

    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        from tok.training.counting import count_pieces  # these load Numba
        from tok.training.merges import count_tokens, with_more_merges

        family, least, cap = start.as_json("be extended"), self.options.min_frequency, self.options.max_piece_bytes
        counted = self.counted or count_pieces(corpus, family, self.options)
        merged = with_more_merges(family, counted, size - family.vocab_size, least, cap, corpus.threads)
        learned = self._learned(start, merged.family, size, counted)
        if learned.is_countable:
            learned.tokens = count_tokens(merged, counted, corpus.threads)
        return learned
