"""Plain BPE: the most frequent pair wins."""

from tok.base import progress
from tok.base.units import short
from tok.corpus.preview import HUGE_DOCUMENT_ADVICE, HUGE_DOCUMENT_BYTES
from tok.corpus.tasks import SplitCorpus
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.methods.method import Learned, Method


class GreedyBpe(Method):
    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        from tok.training.counting import count_pieces  # these load Numba
        from tok.training.leaks import leak_warnings
        from tok.training.merges import count_tokens, with_more_merges

        family, least, most_memory = start.as_json("be extended"), self.options.min_frequency, self.options.max_memory
        counted, wanted = count_pieces(corpus, family, self.options), size - family.vocab_size
        larger = with_more_merges(family, counted, wanted, least, self.options.max_piece_bytes, corpus.threads)
        dropped = counted.dropped_pieces
        learned = Learned(larger, counted.census, counted.skipped, counted.totals, dropped_pieces=dropped)
        learned.warnings += leak_warnings(larger, family.vocab_size, counted)
        if larger.vocab_size < size:
            learned.warnings.append(
                f"The corpus ran out of pairs that occur at least {max(1, least)} times, so the vocabulary "
                f"has {larger.vocab_size} entries and not {size}. Use more text, or a lower --min-frequency."
            )
        if dropped:
            limit = "the machine's memory" if most_memory is None else f"--max-memory {short(most_memory, 'B')}"
            learned.warnings.append(f"To stay within {limit}, the rarest pieces were dropped: {dropped:,} in all.")
        elif family.added.keys() == family.specials.keys():  # otherwise added tokens take part of the text
            learned.tokens = count_tokens(larger, counted, corpus.threads)
        if counted.largest_document > HUGE_DOCUMENT_BYTES:
            progress.note(HUGE_DOCUMENT_ADVICE)
        return learned
