"""Plain BPE: the most frequent pair wins."""

from tok.corpus.split_corpus import SplitCorpus
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.methods.method import Learned, Method


class GreedyBpe(Method):
    title = "Plain BPE"
    explanation = "Merges the most frequent pair of tokens again and again, within words. Every library runs it."

    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        from tok.training.counting import count_pieces  # these load Numba
        from tok.training.merges import count_tokens, with_more_merges

        backend, least, cap = start.backend, self.options.min_frequency, self.options.max_piece_bytes
        counted = self.counted or count_pieces(corpus, backend, self.options)
        merged = with_more_merges(backend, counted, size - backend.vocab_size, least, cap, corpus.threads)
        learned = self._learned(start, merged.backend, size, counted)
        if learned.is_countable:
            learned.tokens = count_tokens(merged, counted, corpus.threads)
        return learned
