"""SuperBPE (Liu et al. 2025, arXiv 2503.13423): plain BPE up to a transition, then merges that may cross spaces."""

from tok.base.errors import OptionError
from tok.corpus.split_corpus import SplitCorpus
from tok.pretokens import patterns
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.vocabulary import vocabulary_of
from tok.training.methods.method import Learned, Method

MOST_WORDS = 4
USUAL_TRANSITION = 0.9  # of the size. The paper's best model changes at 180,000 of 200,000


class SuperBpe(Method):
    title = "SuperBPE: fewer tokens"
    explanation = (
        "BPE whose last tokens may span up to four words. Text needs about 10% fewer, but encodes slower."
    )
    own_options = ("transition",)

    def transition(self, start: Tokenizer, size: int) -> int:
        return self.options.transition or max(start.vocab_size, int(USUAL_TRANSITION * size))

    def check(self, start: Tokenizer, size: int) -> None:
        backend, least = start.backend, start.vocab_size
        has_phrases = backend.pattern == patterns.of_phrases(backend.pattern or "")
        if not backend.pattern or backend.bpe.ignore_merges or backend.missing_bytes or has_phrases:
            needs = "a plain BPE with one split pattern, all 256 bytes and no ignore_merges"
            raise OptionError("method", f"superbpe starts from {needs}, and {start.name} is not one. Use bpe.")
        if size == least:
            raise OptionError("vocab_size", f"must be above {least}, to leave room for merges across spaces.")
        if not least <= (transition := self.transition(start, size)) < size:
            raise OptionError(
                "transition",
                f"must be from {least:,} to {size - 1:,}, not {transition:,}: it is the size at which merges start to "
                f"cross spaces, on the way to a vocabulary of {size:,}.",
            )

    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        from tok.training.counting import count_pieces, count_words_and_phrases  # these load Numba
        from tok.training.kernel.state import NO_LIMIT, TokenLimit
        from tok.training.merges import count_tokens, with_more_merges, with_phrase_merges

        backend, options, threads = start.backend, self.options, corpus.threads
        least, longest, pattern = options.min_frequency, options.max_piece_bytes, backend.pattern or ""
        of_phrases = vocabulary_of(backend).with_pattern(patterns.of_phrases(pattern))
        if self.counted:
            words, phrases = self.counted, count_pieces(corpus, of_phrases, options)
        else:
            words, phrases = count_words_and_phrases(corpus, backend, of_phrases, options)
        plain, _ = with_more_merges(
            backend, words, self.transition(start, size) - backend.vocab_size, least, longest, threads
        )
        dropped_words, cap = words.dropped_pieces, TokenLimit(MOST_WORDS, longest or NO_LIMIT.bytes)
        del words
        opened = vocabulary_of(plain).with_pattern(patterns.of_phrases(pattern))
        merged = with_phrase_merges(opened, phrases, size - plain.vocab_size, least, cap, threads)
        learned = self._learned(start, merged.backend, size, phrases, dropped_words)
        learned.record["first_stage"] = {"vocab_size": plain.vocab_size, "pattern": pattern}
        if learned.is_countable:
            learned.tokens = count_tokens(merged, phrases, threads)
        return learned
