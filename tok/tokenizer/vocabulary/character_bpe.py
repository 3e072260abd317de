"""Extending a BPE over characters, such as Llama 2's."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.vocabulary.bpe import BpeVocabulary
from tok.tokenizer.vocabulary.characters import CharacterVocabulary


class CharacterBpeVocabulary(BpeVocabulary, CharacterVocabulary):
    """A BPE over characters. It is cut and pruned as any BPE is."""

    edits = BpeVocabulary.edits | CharacterVocabulary.edits

    @classmethod
    def handles(cls, backend: Backend) -> bool:
        return super().handles(backend) and not backend.bpe.has_affixes

    def _with_whole_words(self, words: Sequence[str]) -> TokenizersBackend:
        """Join the tokens of each word from the left. A later merge cannot part a word that is whole already."""
        old_tokens = self.backend.token_strings
        vocab = dict(self.backend.vocab)
        merges: dict[tuple[str, str], int] = {}
        for ids in self.encode_words(words):
            tokens = [old_tokens[token_id] or "" for token_id in ids]
            while len(tokens := merged(tokens, merges.get)) > 1:
                left, right, *_ = tokens
                self._check_not_a_name(left + right)
                merges[left, right] = len(merges)
                next_id = self.backend.vocab_size + len(vocab) - len(self.backend.vocab)
                vocab.setdefault(left + right, next_id)
        spec = self.backend.spec
        return TokenizersBackend.of(specs.with_model(spec, vocab=vocab, merges=[*specs.merge_pairs(spec), *merges]))


def merged(tokens: Iterable[str], rank_of: Callable[[tuple[str, str]], float | None], fewest: int = 1) -> list[str]:
    """Join the pair of the lowest rank, and of equals the first, until none has a rank or `fewest` tokens are left."""
    tokens = list(tokens)
    while len(tokens) > fewest:
        ranks = [(rank, at) for at, pair in enumerate(pairwise(tokens)) if (rank := rank_of(pair)) is not None]
        if not ranks:
            break
        _, at = min(ranks)
        tokens[at : at + 2] = [tokens[at] + tokens[at + 1]]
    return tokens
