"""Building a `tokenizer.json` from tiktoken's ranks, which imply the merges but do not list them."""

from collections.abc import Mapping

from tok.base.errors import TokError
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json.alphabet import bytes_to_token
from tok.tokenizer.tokenizer_json.spec import Spec

Ranks = dict[bytes, int]
Merge = tuple[bytes, bytes]

_NO_RANK = 1 << 62
_MAX_TOKEN_BYTES = 4096


def spec_from_ranks(ranks: Ranks, pattern: str, special_tokens: Mapping[str, int]) -> Spec:
    """Return a byte-level BPE that encodes as tiktoken does with these ranks."""
    if missing := [byte for byte in range(256) if bytes([byte]) not in ranks]:
        raise TokError(
            f"A rank file needs all 256 bytes, and {len(missing)} are missing; the first is 0x{missing[0]:02X}."
        )
    if max(map(len, ranks)) > _MAX_TOKEN_BYTES:
        raise TokError(f"A token is longer than {_MAX_TOKEN_BYTES} bytes, which is the limit for rank files.")
    merges = _one_merge_per_token(ranks)
    ignore_merges = merges is None
    if merges is None:
        merges = all_merges(ranks)
    pairs = [(bytes_to_token(left), bytes_to_token(right)) for left, right in merges]
    vocab = {bytes_to_token(token): rank for token, rank in ranks.items()}
    return building.byte_level_spec(vocab, pairs, pattern, special_tokens, ignore_merges=ignore_merges)


def all_merges(ranks: Ranks) -> list[Merge]:
    """Return every pair that joins into a token. With `ignore_merges`, these encode as tiktoken does."""
    return [
        merge for token in sorted(ranks, key=ranks.__getitem__) for merge in building.merges_that_build(token, ranks)
    ]


def parts_from_lower_ranks(token: bytes, ranks: Ranks) -> list[bytes]:
    """Return what tiktoken makes of a token's bytes when it may use only the ranks below the token's own."""
    own_rank = ranks[token]
    parts = [token[at : at + 1] for at in range(len(token))]
    pair_ranks = [ranks.get(token[at : at + 2], _NO_RANK) for at in range(len(token) - 1)]
    while pair_ranks and (lowest := min(pair_ranks)) < own_rank:
        at = pair_ranks.index(lowest)
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
        del pair_ranks[at]
        if at > 0:
            pair_ranks[at - 1] = ranks.get(parts[at - 1] + parts[at], _NO_RANK)
        if at < len(pair_ranks):
            pair_ranks[at] = ranks.get(parts[at] + parts[at + 1], _NO_RANK)
    return parts


def _one_merge_per_token(ranks: Ranks) -> list[Merge] | None:
    """Return the merge that builds each token from lower ranks, or None if some token has none, as in Llama 3."""
    merges = []
    for token in sorted(ranks, key=ranks.__getitem__):
        if len(token) > 1:
            parts = parts_from_lower_ranks(token, ranks)
            if len(parts) != 2:
                return None
            merges.append((parts[0], parts[1]))
    return merges
