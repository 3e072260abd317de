"""Finding tokens that spell a key, an e-mail address or a phone number, or a part of one that no other text uses."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.kernels.packing import END, packed
from tok.pretokens.blocks import gathered
from tok.secrets.keys import looks_random
from tok.secrets.scan import find_secrets
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json.engine import Ids

_MIN_USES = 2  # no trainer learns a token from fewer
_MOSTLY = 9  # times as many uses in secrets as elsewhere
_RECOGNISABLE_BYTES = 6
_NOT_IN_A_WORD = re.compile(rb"[0-9]|\w[@.]\w")
_SHARE_USED_IN_OWN_CORPUS = 0.99  # the text that a vocabulary was learned from has a use for all of it


class Overlap(NamedTuple):
    """The bytes of a token that lie in a secret."""

    token: int
    start: int
    end: int


class Spellings:
    """Turns ids back into text, to find the secrets there as training does."""

    def __init__(self, backend: Backend) -> None:
        token_bytes = [*backend.token_bytes, bytes([END])]
        self._data = np.frombuffer(bytearray().join(token_bytes), np.uint8)
        self._bounds = np.cumsum([0, *map(len, token_bytes)])
        self._end_id = len(token_bytes) - 1

    def overlaps_with_secrets(self, ids: Ids, lengths: NDArray[np.int64]) -> Counter[Overlap]:
        """Count how often each token overlaps a secret. `lengths` has the number of ids in each document."""
        tokens = np.insert(ids.astype(np.int64), np.cumsum(lengths), self._end_id)
        data, bounds = gathered(self._data, self._bounds[tokens], self._bounds[tokens + 1])
        secrets = find_secrets(data)
        positions, secret_indexes = secrets.overlaps(bounds)
        starts = np.maximum(secrets.starts[secret_indexes], bounds[positions]) - bounds[positions]
        ends = np.minimum(secrets.ends[secret_indexes], bounds[positions + 1]) - bounds[positions]
        counts = Counter(zip(tokens[positions].tolist(), starts.tolist(), ends.tolist(), strict=True))
        return Counter({Overlap(*overlap): count for overlap, count in counts.items()})


def secret_tokens(backend: Backend, uses: Mapping[int, int], in_secrets: Mapping[Overlap, int]) -> set[int]:
    """Return the tokens that give a secret away, judged by their uses in a corpus, inside and outside secrets.

    A use of a token is also a use of the tokens that it is built from. So `com` is innocent if `company` is used.
    """
    parts = _parts(backend)
    token_bytes = backend.token_bytes
    added = set(backend.added_tokens.values())
    learned = [i for i in set(backend.vocab.values()) - added if len(token_bytes[i]) > 1]
    inside = _uses_in_secrets(in_secrets, parts, token_bytes)
    total_uses = Counter(uses)
    for token in sorted(parts, key=lambda token: -len(token_bytes[token])):
        for part in parts[token]:
            total_uses[part] += total_uses[token]
    outside = {token: total_uses[token] - inside[token] for token in learned}
    unused = {token for token in learned if outside[token] <= 0}  # by the text around the secrets

    # In the corpus that a vocabulary was learned from, a token with no other use was learned from secrets. In any
    # other, it may be an ordinary word that this text happens to lack, so it must also look like a secret.
    is_own_corpus = sum(total_uses[token] > 0 for token in learned) >= _SHARE_USED_IN_OWN_CORPUS * len(learned)
    found = set(_holding_a_secret(backend, learned))
    for token in learned:
        is_mostly_in_secrets = inside[token] >= max(_MIN_USES, _MOSTLY * outside[token])
        if is_mostly_in_secrets and ((is_own_corpus and token in unused) or _is_recognisable(token_bytes[token])):
            found.add(token)
    return found | _parts_only_of(found, parts, unused, token_bytes)


def _parts(backend: Backend) -> dict[int, list[int]]:
    """Return the two tokens that each token is merged from. Only a BPE has any."""
    if not (isinstance(backend, TokenizersBackend) and backend.has_merges):
        return {}
    return {token: pair for token, pair in enumerate(backend.bpe.parts.tolist()) if min(pair) >= 0}


def _uses_in_secrets(
    in_secrets: Mapping[Overlap, int], parts: Mapping[int, list[int]], token_bytes: list[bytes]
) -> Counter[int]:
    """Count how often each token overlaps a secret, by itself or as a part of another."""
    inside = Counter[int]()
    stack = list(in_secrets.items())
    while stack:
        (token, start, end), count = stack.pop()
        inside[token] += count
        if token in parts:
            left, right = parts[token]
            middle = len(token_bytes[left])
            if start < middle:
                stack.append((Overlap(left, start, min(end, middle)), count))
            if end > middle:
                stack.append((Overlap(right, max(start - middle, 0), end - middle), count))
    return inside


def _holding_a_secret(backend: Backend, tokens: list[int]) -> Iterator[int]:
    """Yield the tokens that hold a whole secret by themselves."""
    token_bytes = [backend.token_bytes[token] for token in tokens]
    # A token may end inside a character, which the scan must not meet.
    texts = [data.decode(errors="ignore").encode() for data in token_bytes]
    bounds = np.cumsum([0, *(len(text) + 1 for text in texts)])
    positions, _ = find_secrets(packed(texts)).overlaps(bounds)
    return (tokens[position] for position in positions)


def _is_recognisable(data: bytes) -> bool:
    text = data.strip()
    return len(text) >= _RECOGNISABLE_BYTES and bool(_NOT_IN_A_WORD.search(text) or looks_random(text))


def _parts_only_of(
    found: set[int], parts: Mapping[int, list[int]], unused: set[int], token_bytes: list[bytes]
) -> set[int]:
    """Return the `unused` tokens that build those found and no others, since those spell a secret too."""
    builds_secret, needed = set[int](), set[int]()
    for token in sorted(parts, key=lambda token: -len(token_bytes[token])):
        is_secret = token in found or (token in builds_secret and token in unused and token not in needed)
        if is_secret:
            builds_secret.update(parts[token])
        else:
            needed.update(parts[token])
    return (builds_secret & unused) - needed
