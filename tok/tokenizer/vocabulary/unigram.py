"""Pruning and extending a Unigram. The scores of its old tokens never change."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.character_models import SCORE_STEP
from tok.tokenizer.vocabulary.characters import CharacterVocabulary


class UnigramVocabulary(CharacterVocabulary):
    @classmethod
    def handles(cls, backend: Backend) -> bool:
        return super().handles(backend) and backend.kind == "Unigram"

    @cached_property
    def _scores(self) -> dict[str, float]:
        return dict(self.backend.spec["model"]["vocab"])

    @cached_property
    def ordinary_tokens(self) -> dict[str, int]:
        """The tokens that were learned. Any other has a score of 0, which is all that marks mT5's sentinels."""
        tokens = super().ordinary_tokens
        return {token: token_id for token, token_id in tokens.items() if self._scores[token] != 0} or tokens

    def without(self, removed_ids: Iterable[int]) -> TokenizersBackend:
        new_ids = self._renumbered_without(removed_ids)
        model = self.backend.spec["model"]
        vocab = [entry for token_id, entry in enumerate(model["vocab"]) if token_id in new_ids]
        spec = self._with_mentions_updated(new_ids=new_ids)
        return TokenizersBackend.of(specs.with_model(spec, vocab=vocab, unk_id=new_ids.get(model.get("unk_id"))))

    def with_tokens(self, tokens: Sequence[str]) -> TokenizersBackend:
        """Score each token just above the best split of its own text, and no lower than the rarest old token.

        It then wins wherever that split did, and seldom elsewhere. Its frequency in new text would be no such score:
        a language that the old scores count as rare would be cut into its short, frequent tokens.
        """
        scores = {token: self._scores[token] for token in self.ordinary_tokens}
        lowest = min(scores.values(), default=-1.0)
        for token in sorted(tokens, key=len):
            best = max(lowest, _score_of_best_split(token, scores))
            scores[token] = (math.ceil(best / SCORE_STEP) + 1) * SCORE_STEP
        # An added token keeps its id only by joining the model's list, if other tokens are to come after it.
        listed = self.backend.spec["model"]["vocab"]
        added = [[name, lowest] for name in self.backend.token_strings[len(listed) :]]
        vocab = [*listed, *added, *([token, scores[token]] for token in tokens)]
        return TokenizersBackend.of(specs.with_model(self.backend.spec, vocab=vocab))


def _score_of_best_split(text: str, scores: Mapping[str, float]) -> float:
    best = [0.0]  # for each start of the text, by its length
    for end in range(1, len(text) + 1):
        best.append(max(best[start] + scores.get(text[start:end], -math.inf) for start in range(end)))
    return best[-1]
