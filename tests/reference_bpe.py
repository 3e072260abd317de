"""BPE as plainly as it can be written: what the fast trainer and encoder must agree with."""

from collections import Counter
from itertools import pairwise

import regex

from tok.tokenizer.tokenizer_json.alphabet import BYTE_ORDER


def replace(symbols, pair):
    out = []
    for symbol in symbols:
        if out and (out[-1], symbol) == pair:
            out[-1] += symbol
        else:
            out.append(symbol)
    return out


def as_bytes(piece):
    return [bytes([byte]) for byte in piece]


def train(texts, pattern, merges_wanted, min_count=2, cap=None):
    pieces = Counter()
    for text in texts:
        for piece in map(str.encode, regex.findall(pattern, text)):
            step = cap or len(piece)
            pieces.update(piece[start : start + step] for start in range(0, len(piece), step))
    words = [(as_bytes(piece), count) for piece, count in pieces.items()]
    order, merges = as_bytes(BYTE_ORDER), []
    while len(merges) < merges_wanted:
        counts = Counter()
        for symbols, count in words:
            for pair in pairwise(symbols):
                counts[pair] += count
        best = min(counts, key=lambda pair: (-counts[pair], order.index(pair[0]), order.index(pair[1])), default=None)
        if best is None or counts[best] < min_count:
            break
        merges.append(best)
        order.append(best[0] + best[1])
        words = [(replace(symbols, best), count) for symbols, count in words]
    return merges


def merges_of(tokenizer):
    surfaces = tokenizer.backend.token_bytes
    return [(surfaces[left], surfaces[right]) for left, right, _ in tokenizer.backend.bpe.merges.tolist()]
