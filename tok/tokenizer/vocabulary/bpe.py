"""The edits that work on any BPE with a list of merges."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.vocabulary.editable import Edit
from tok.tokenizer.vocabulary.json_file import JsonVocabulary


class BpeVocabulary(JsonVocabulary):
    edits = JsonVocabulary.edits | {Edit.CUT, Edit.SWEEP, Edit.PRUNE}

    @classmethod
    def handles(cls, backend: Backend) -> bool:
        return super().handles(backend) and backend.has_merges

    @property
    def removable_ids(self) -> NDArray[np.int32]:
        return self.backend.bpe.order

    def parts(self) -> dict[int, list[int]]:
        bpe = self.backend.bpe
        parts = {token_id: [part for part in pair if part >= 0] for token_id, pair in enumerate(bpe.parts.tolist())}
        for token_id in bpe.irregular.tolist():
            tree = bpe.tree(token_id, self.backend.token_strings[token_id] or "")
            parts[token_id] = [part.id for part in tree.parts]
        return parts

    def without(self, removed_ids: Iterable[int]) -> TokenizersBackend:
        backend = self.backend
        new_ids = self._renumbered_without(removed_ids)
        vocab = {token: new_ids[old_id] for token, old_id in backend.bpe.model_vocab.items() if old_id in new_ids}
        merges = []
        for pair, (left, right, merged) in zip(
            specs.merge_pairs(backend.spec), backend.bpe.merges.tolist(), strict=True
        ):
            if left in new_ids and right in new_ids and merged in new_ids:
                merges.append(pair)
        spec = specs.with_model(self._with_mentions_updated(new_ids=new_ids), vocab=vocab, merges=merges)
        return TokenizersBackend.of(specs.with_added_ids_pinned(spec))

    def with_merges(self, merges: Iterable[Sequence[int]]) -> TokenizersBackend:
        backend = self.backend
        tokens = [token or "" for token in backend.token_strings]
        vocab = dict(backend.vocab)
        pairs = specs.merge_pairs(backend.spec)
        for left_id, right_id in merges:
            left, right = tokens[left_id], tokens[right_id]
            vocab[left + right] = len(tokens)
            tokens.append(left + right)
            pairs.append((left, right))
        return TokenizersBackend.of(specs.with_model(backend.spec, vocab=vocab, merges=pairs))

    def with_pattern(self, pattern: str) -> TokenizersBackend:
        return TokenizersBackend.of(self.backend.spec | {"pre_tokenizer": building.splitting_by(pattern)})
