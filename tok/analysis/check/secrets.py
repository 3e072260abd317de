"""Tokens that spell a key, an e-mail address or a phone number, or a part of one that no other text accounts for."""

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

_LEAST_USES = 2  # no trainer learns a token from fewer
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
        surfaces = [*backend.token_bytes, bytes([END])]
        self._data = np.frombuffer(bytearray().join(surfaces), np.uint8)
        self._bounds = np.cumsum([0, *map(len, surfaces)])
        self._end_id = len(surfaces) - 1

    def overlaps_with_secrets(self, ids: Ids, lengths: NDArray[np.int64]) -> Counter[Overlap]:
        """`lengths` has the number of ids in each document."""
        tokens = np.insert(ids.astype(np.int64), np.cumsum(lengths), self._end_id)
        data, bounds = gathered(self._data, self._bounds[tokens], self._bounds[tokens + 1])
        secrets = find_secrets(data)
        places, which = secrets.overlaps(bounds)
        starts = np.maximum(secrets.starts[which], bounds[places]) - bounds[places]
        ends = np.minimum(secrets.ends[which], bounds[places + 1]) - bounds[places]
        counts = Counter(zip(tokens[places].tolist(), starts.tolist(), ends.tolist(), strict=True))
        return Counter({Overlap(*overlap): count for overlap, count in counts.items()})


def secret_tokens(backend: Backend, uses: Mapping[int, int], in_secrets: Mapping[Overlap, int]) -> set[int]:
    """The tokens that give a secret away, from their uses in a corpus and those of them that overlap a secret.

    A use of a token is also a use of the tokens that it is built from. So `com` is innocent if `company` is used.
    """
    parts, surfaces = _parts(backend), backend.token_bytes
    added = set(backend.added_tokens.values())
    learned = [i for i in set(backend.vocab.values()) - added if len(surfaces[i]) > 1]
    inside = _uses_in_secrets(in_secrets, parts, surfaces)
    in_all = Counter(uses)
    for token in sorted(parts, key=lambda token: -len(surfaces[token])):
        for part in parts[token]:
            in_all[part] += in_all[token]
    outside = {token: in_all[token] - inside[token] for token in learned}
    unused = {token for token in learned if outside[token] <= 0}  # by the text around the secrets

    # In the corpus that a vocabulary was learned from, a token with no other use was learned from secrets. In any
    # other, it may be an ordinary word that this text happens to lack, and so must look the part.
    is_own_corpus = sum(in_all[token] > 0 for token in learned) >= _SHARE_USED_IN_OWN_CORPUS * len(learned)
    found = set(_holding_a_secret(backend, learned))
    for token in learned:
        is_mostly_in_secrets = inside[token] >= max(_LEAST_USES, _MOSTLY * outside[token])
        if is_mostly_in_secrets and ((is_own_corpus and token in unused) or _is_recognisable(surfaces[token])):
            found.add(token)
    return found | _parts_of_only(found, parts, unused, surfaces)


def _parts(backend: Backend) -> dict[int, list[int]]:
    """The two tokens that build each one."""
    if not (isinstance(backend, TokenizersBackend) and backend.has_merges):
        return {}
    return {token: pair for token, pair in enumerate(backend.bpe.parts.tolist()) if min(pair) >= 0}


def _uses_in_secrets(
    in_secrets: Mapping[Overlap, int], parts: Mapping[int, list[int]], surfaces: list[bytes]
) -> Counter[int]:
    """How often each token overlaps a secret, by itself or as a part of another."""
    inside = Counter[int]()
    waiting = list(in_secrets.items())
    while waiting:
        (token, start, end), count = waiting.pop()
        inside[token] += count
        if token in parts:
            left, right = parts[token]
            middle = len(surfaces[left])
            if start < middle:
                waiting.append((Overlap(left, start, min(end, middle)), count))
            if end > middle:
                waiting.append((Overlap(right, max(start - middle, 0), end - middle), count))
    return inside


def _holding_a_secret(backend: Backend, tokens: list[int]) -> Iterator[int]:
    surfaces = [backend.token_bytes[token] for token in tokens]
    # A token may end inside a character, which the scan must not meet.
    texts = [surface.decode(errors="ignore").encode() for surface in surfaces]
    bounds = np.cumsum([0, *(len(text) + 1 for text in texts)])
    places, _ = find_secrets(packed(texts)).overlaps(bounds)
    return (tokens[place] for place in places)


def _is_recognisable(surface: bytes) -> bool:
    text = surface.strip()
    return len(text) >= _RECOGNISABLE_BYTES and bool(_NOT_IN_A_WORD.search(text) or looks_random(text))


def _parts_of_only(
    found: set[int], parts: Mapping[int, list[int]], unused: set[int], surfaces: list[bytes]
) -> set[int]:
    """The `unused` tokens that build those found, and no others. The merges on the way to a secret spell it too."""
    leading, needed = set[int](), set[int]()
    for token in sorted(parts, key=lambda token: -len(surfaces[token])):
        goes = token in found or (token in leading and token in unused and token not in needed)
        (leading if goes else needed).update(parts[token])
    return (leading & unused) - needed
