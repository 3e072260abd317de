"""SuperBPE and parity-aware BPE as plainly as they can be written."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise

import regex

from tests import reference_bpe
from tests.reference_bpe import as_bytes, replace
from tok.tokenizer.tokenizer_json.alphabet import BYTE_ORDER


def words_of(texts, pattern):
    """What the pattern matches, and what lies between."""
    pieces = Counter(piece for text in texts for piece in regex.split(f"({pattern})", text) if piece)
    return [(as_bytes(piece.encode()), count) for piece, count in pieces.items()]


def merged(words, pair):
    return [(replace(symbols, pair) if pair[0] in symbols else symbols, count) for symbols, count in words]


def length(words):
    return sum(len(symbols) * count for symbols, count in words)


def best_pair(words, merges, min_count, is_allowed=lambda token: True):
    ids = {token: index for index, token in enumerate([*as_bytes(BYTE_ORDER), *map(b"".join, merges)])}
    counts = Counter()
    for symbols, count in words:
        for pair in pairwise(symbols):
            counts[pair] += count
    pairs = [pair for pair, count in counts.items() if count >= min_count and is_allowed(b"".join(pair))]
    return min(pairs, key=lambda pair: (-counts[pair], ids[pair[0]], ids[pair[1]]), default=None)


def has_four_words_at_most(token):
    """Two Han characters, three kana or four Thai letters make a word. A character counts from its second byte on."""
    han, kana, thai = (
        len(regex.findall(start, token))
        for start in (rb"\xe3[\x90-\xbf]|[\xe4-\xe9][\x80-\xbf]", rb"\xe3[\x81-\x83]", rb"\xe0[\xb8\xb9]")
    )
    return len(token.split()) <= 4 and Fraction(han, 2) + Fraction(kana, 3) + Fraction(thai, 4) <= 4


def super_bpe(texts, pattern, phrase_pattern, first_merges, all_merges, min_count=2, longest=256):
    merges, phrases = (
        reference_bpe.train(texts, pattern, first_merges, min_count, longest),
        words_of(texts, phrase_pattern),
    )
    for pair in merges:
        phrases = merged(phrases, pair)
    while len(merges) < all_merges and (
        pair := best_pair(
            phrases, merges, min_count, lambda token: has_four_words_at_most(token) and len(token) <= longest
        )
    ):
        merges.append(pair)
        phrases = merged(phrases, pair)
    return merges


def parity_bpe(groups, dev, pattern, wanted, min_count=2):
    """`groups` and `dev` hold texts by name."""
    train = {name: words_of(texts, pattern) for name, texts in sorted(groups.items())}
    judged = {name: words_of((dev or groups)[name], pattern) for name in train}
    scales, merges = {name: 1 if dev else length(words) for name, words in train.items()}, []
    while len(merges) < wanted:
        worst_first = sorted(train, key=lambda name: -Fraction(length(judged[name]), scales[name]))
        if not (pair := next(filter(None, (best_pair(train[name], merges, min_count) for name in worst_first)), None)):
            break
        merges.append(pair)
        train, judged = ({name: merged(words, pair) for name, words in each.items()} for each in (train, judged))
    return merges
