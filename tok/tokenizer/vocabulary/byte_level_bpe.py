"""Extending a byte-level BPE."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from tok.base.errors import OptionError, TokError, listed
from tok.base.messages import opt
from tok.base.units import counted
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import bytes_to_token, token_to_bytes
from tok.tokenizer.vocabulary.bpe import BpeVocabulary
from tok.tokenizer.vocabulary.editable import Edit

_WORD_CHARACTER = r"[\p{L}\p{N}\p{M}]"


class ByteLevelBpeVocabulary(BpeVocabulary):
    edits = BpeVocabulary.edits | {Edit.EXTEND}

    @classmethod
    def handles(cls, backend: Backend) -> bool:
        return super().handles(backend) and backend.is_byte_level

    def with_merges(self, merges: Iterable[Sequence[int]]) -> TokenizersBackend:
        backend = self.backend
        if backend.bpe.ignore_merges:
            self._check_safe_in_model(backend.added_tokens.keys() - backend.bpe.model_vocab.keys())
        return super().with_merges(merges)

    def with_added_tokens(self, names: Sequence[str], *, special: bool) -> TokenizersBackend:
        extended = super().with_added_tokens(names, special=special)
        if extended.bpe.ignore_merges:
            self._check_safe_in_model(extended.bpe.model_vocab.keys() - self.backend.bpe.model_vocab.keys())
        return extended

    def with_words(self, words: Sequence[str]) -> tuple[TokenizersBackend, list[str]]:
        """Add each word, with and without a space before it, as a token that matches only a whole pre-token.

        A merge would also apply inside longer words, and an added token would leave the space as a token of its own.
        """
        backend = self.backend
        warnings = []
        if backend.normalizers:  # The vocabulary holds text as the normalizer leaves it.
            normalized = (b"".join(backend.pretokenizer.pretokens(word)).decode().strip() for word in words)
            words = list(dict.fromkeys(normalized))
        words = [word for word in words if word not in backend.added_tokens]

        if backend.pattern and (cut := [word for word in words if not _is_one_pretoken(backend, word)]):
            backend = self.with_pattern(_pattern_that_keeps_whole(cut, backend.pattern))
            warnings.append(
                f"The split pattern would cut {listed(cut, 3)}, or join a bracket or an ending on, so it now names "
                "such words. Exports with it are slower, and llama.cpp does not know it."
            )
        if cut := [word for word in words if not _is_one_pretoken(backend, word, beside_punctuation=False)]:
            problem = f"holds {listed(cut, 5)}, which this tokenizer's split pattern cuts. Leave them out."
            raise OptionError("words", problem)
        if unreachable := backend.bpe.unreachable():
            old_tokens = counted(len(unreachable), "old token")
            warnings.append(f"Text can now encode to {old_tokens} that it never gave, such as id {unreachable[0]}.")

        texts = [text for word in words for text in (word, f" {word}") if text not in backend.added_tokens]
        return ByteLevelBpeVocabulary(backend)._with_whole_pretokens(texts), warnings

    def old_ids_of_new_tokens(self, edited: Backend) -> dict[int, list[int]]:
        old = self.backend
        old_ids: dict[int, list[int]] = {}
        for left, right, merged in edited.bpe.merges[len(old.bpe.merges) :].tolist():
            old_ids[merged] = old_ids.get(left, [left]) + old_ids.get(right, [right])
        for token_id in edited.vocab.values():
            if token_id >= old.vocab_size and token_id not in old_ids:  # No merge builds a word or a special token.
                [old_ids[token_id]] = old.encode_ordinary([edited.token_bytes[token_id].decode()])
        return old_ids

    def _with_whole_pretokens(self, texts: Iterable[str]) -> TokenizersBackend:
        """Add tokens that no merge builds, and set `ignore_merges`, so that a whole pre-token is looked up first."""
        backend = self.backend
        already_looked_up = backend.bpe.model_vocab.keys() if backend.bpe.ignore_merges else ()
        self._check_safe_in_model(backend.special_tokens.keys() - already_looked_up)
        tokens = [bytes_to_token(text.encode()) for text in texts]
        new_tokens = [token for token in tokens if token not in backend.vocab]
        vocab = backend.vocab | {token: token_id for token_id, token in enumerate(new_tokens, backend.vocab_size)}
        return TokenizersBackend.of(specs.with_model(backend.spec, vocab=vocab, ignore_merges=True))

    def _check_safe_in_model(self, added_tokens: Iterable[str]) -> None:
        """Refuse added tokens that ordinary text would match once the model looks them up as whole pre-tokens.

        An added token keeps its id only by joining the model's vocabulary, if other tokens are to come after it.
        """
        for token in sorted(added_tokens):
            text = (token_to_bytes(token) or b"").decode(errors="ignore")
            pretoken_count = len(self.backend.pretokenizer.split([text]).bounds) - 1
            if pretoken_count == 1:
                raise TokError(
                    f"With more tokens after it, the added token {token!r} would be found in ordinary text. "
                    f"Give it a name that the split pattern cuts, such as <|name|>: convert it with {opt('rename')}."
                )


def _is_one_pretoken(backend: TokenizersBackend, word: str, *, beside_punctuation: bool = True) -> bool:
    """Say whether the word is a pre-token of its own in running text."""
    expected_in = {f"a {word} a": f" {word}", f"a\n{word} a": word}
    if beside_punctuation:
        expected_in |= {f"a({word})": word, f"a {word}'s": f" {word}"}
    return all(expected.encode() in backend.pretokenizer.pretokens(text) for text, expected in expected_in.items())


def _pattern_that_keeps_whole(words: Iterable[str], pattern: str) -> str:
    """Return a pattern that first matches these words, or the punctuation before them, and otherwise `pattern`."""
    word = f"(?<!{_WORD_CHARACTER}){_any_of(sorted(words))}(?!{_WORD_CHARACTER})"
    return rf" ?{word}| ?[^ \r\n\p{{L}}\p{{N}}](?={word})|{pattern}"


def _any_of(words: list[str]) -> str:
    """Return an expression for the longest of some sorted words. It is a trie, as a flat list is slow to try."""
    branches = []
    for first, alike in groupby(filter(None, words), key=lambda word: word[0]):
        escaped = re.sub(r"([\\^$.|?*+()\[\]{}])", r"\\\1", first)
        branches.append(escaped + _any_of([word[1:] for word in alike]))
    if "" in words:
        branches.append("")
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"
