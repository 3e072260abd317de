"""tiktoken's rank files, and their relation to a list of merges."""

import base64
import re
from collections.abc import Mapping

from tok.base.errors import TokError, excerpt
from tok.tokenizer.hf import spec as specs
from tok.tokenizer.hf.alphabet import spell

Ranks = dict[bytes, int]
Merge = tuple[bytes, bytes]

_LINE = re.compile(rb"\s*([A-Za-z0-9+/]+={0,2})[ \t]+(\d{1,12})\s*")
_NEVER = 1 << 62
_LONGEST_TOKEN = 4096


def looks_like_ranks(data: bytes) -> bool:
    return bool(_LINE.fullmatch(data.removeprefix(b"\xef\xbb\xbf").lstrip()[:2000].partition(b"\n")[0]))


def parse_ranks(data: bytes) -> Ranks:
    """Parsed here, since tiktoken caches a file by its path and would return an earlier content."""
    ranks: Ranks = {}
    lines: dict[int, int] = {}
    for number, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        if not line.strip():
            continue
        match = _LINE.fullmatch(line)
        if not match or len(match[1]) % 4:
            raise TokError(f"Line {number} is not base64, a space and a rank: {excerpt(line.decode('latin-1'))}.")
        token, rank = base64.b64decode(match[1]), int(match[2])
        if rank in lines or token in ranks:
            raise TokError(
                f"Line {number} repeats the rank or the token of line {lines.get(rank) or lines[ranks[token]]}."
            )
        ranks[token], lines[rank] = rank, number
    return ranks


def write_ranks(ranks: Ranks) -> bytes:
    return b"".join(
        b"%s %d\n" % (base64.b64encode(token), ranks[token]) for token in sorted(ranks, key=ranks.__getitem__)
    )


def spec_from_ranks(ranks: Ranks, pattern: str, specials: Mapping[str, int]) -> specs.Spec:
    if missing := [byte for byte in range(256) if bytes([byte]) not in ranks]:
        raise TokError(
            f"A rank file needs all 256 bytes, and {len(missing)} are missing; the first is 0x{missing[0]:02X}."
        )
    if max(map(len, ranks)) > _LONGEST_TOKEN:
        raise TokError(f"A token is longer than {_LONGEST_TOKEN} bytes, which is the limit for rank files.")
    merges = single_merges(ranks)
    pairs = [(spell(left), spell(right)) for left, right in (every_split(ranks) if merges is None else merges)]
    vocab = {spell(token): rank for token, rank in ranks.items()}
    return specs.byte_level_spec(vocab, pairs, pattern, specials, ignore_merges=merges is None)


def single_merges(ranks: Ranks) -> list[Merge] | None:
    """The one merge that builds each token from lower ranks; None if some token has none, as in Llama 3."""
    merges = []
    for token in sorted(ranks, key=ranks.__getitem__):
        if len(token) > 1:
            parts = lower_parts(token, ranks)
            if len(parts) != 2:
                return None
            merges.append((parts[0], parts[1]))
    return merges


def every_split(ranks: Ranks) -> list[Merge]:
    """tiktoken joins any two neighbours that spell a token. With a whole-piece lookup, these merges do the same."""
    return [
        (token[:at], token[at:])
        for token in sorted(ranks, key=ranks.__getitem__)
        for at in range(1, len(token))
        if token[:at] in ranks and token[at:] in ranks
    ]


def lower_parts(token: bytes, ranks: Ranks) -> list[bytes]:
    """What tiktoken makes of a token's bytes with only the ranks below its own."""
    parts, own = [token[at : at + 1] for at in range(len(token))], ranks[token]
    joined = [ranks.get(token[at : at + 2], _NEVER) for at in range(len(token) - 1)]
    while joined and (lowest := min(joined)) < own:
        at = joined.index(lowest)
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
        del joined[at]
        if at:
            joined[at - 1] = ranks.get(parts[at - 1] + parts[at], _NEVER)
        if at < len(joined):
            joined[at] = ranks.get(parts[at] + parts[at + 1], _NEVER)
    return parts
