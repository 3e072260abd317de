"""SuperBPE (Liu et al. 2025, arXiv 2503.13423): plain BPE up to a transition, then merges that may cross spaces."""

from tok.base.errors import OptionError
from tok.corpus.split_corpus import SplitCorpus
from tok.pretokens import patterns
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.vocabulary import vocabulary_of
from tok.training.methods.bpe import PlainBpe
from tok.training.methods.method import Learned

MAX_WORDS = 4
USUAL_TRANSITION = 0.9  # of the size. The paper's best model changes at 180,000 of 200,000


class SuperBpe(PlainBpe):
    title = "SuperBPE: fewer tokens"
    explanation = "BPE whose last tokens may span up to four words. Text needs about 10% fewer, but encodes slower."
    own_options = ("transition",)

    def transition(self, start: Tokenizer, size: int) -> int:
        """Return the vocabulary size at which merges start to cross spaces."""
        return self.options.transition or max(start.vocab_size, int(USUAL_TRANSITION * size))

    def check(self, start: Tokenizer, size: int) -> None:
        backend, lowest = start.backend, start.vocab_size
        is_superbpe = backend.pattern == patterns.of_phrases(backend.pattern or "")
        if not backend.pattern or backend.bpe.ignore_merges or backend.missing_bytes or is_superbpe:
            needs = "a plain BPE with one split pattern, all 256 bytes and no ignore_merges"
            raise OptionError("method", f"superbpe starts from {needs}, and {start.name} is not one. Use bpe.")
        if size == lowest:
            raise OptionError("vocab_size", f"must be above {lowest}, to leave room for merges across spaces.")
        transition = self.transition(start, size)
        if not lowest <= transition < size:
            raise OptionError(
                "transition",
                f"must be from {lowest:,} to {size - 1:,}, not {transition:,}: it is the size at which merges start to "
                f"cross spaces, on the way to a vocabulary of {size:,}.",
            )

    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        from tok.training.counting import count_pretokens, count_words_and_phrases  # this loads Numba

        word_pattern = start.backend.pattern or ""
        phrase_pattern = patterns.of_phrases(word_pattern)
        phrase_splitter = start.vocabulary.with_pattern(phrase_pattern)
        if self.shared_counts:
            words = self.shared_counts
            phrases = count_pretokens(corpus, phrase_splitter, self.options)
        else:
            words, phrases = count_words_and_phrases(corpus, start.backend, phrase_splitter, self.options)

        merger = self.merger(corpus)
        first_stage = merger.merge_words(start.backend, words, self.transition(start, size)).backend
        dropped_words = words.dropped_pretokens
        del words  # the second stage needs the memory
        second_start = vocabulary_of(first_stage).with_pattern(phrase_pattern)
        merged = merger.merge_phrases(second_start, phrases, size, MAX_WORDS)

        learned = self.result(start, merged.backend, size, phrases, dropped_words)
        learned.record["first_stage"] = {"vocab_size": first_stage.vocab_size, "pattern": word_pattern}
        if learned.pretokens_cover_corpus:
            learned.tokens = merger.count_tokens(merged, phrases)
        return learned
