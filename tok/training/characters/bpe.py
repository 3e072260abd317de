"""BPE over characters with byte fallback, which is what SentencePiece trains for Llama 2 and Mistral."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tok.pretokens.counts import PretokenCounts
from tok.tokenizer.tokenizer_json.character_models import BYTE_TOKENS, Frame, bpe_spec
from tok.tokenizer.tokenizer_json.spec import Spec
from tok.training.characters.settings import Settings
from tok.training.characters.words import Words, fallback_alphabet
from tok.training.kernel.merge_loop import learn_merges
from tok.training.kernel.symbols import lay_out


def train_bpe(frame: Frame, pretokens: PretokenCounts, settings: Settings) -> Spec:
    room = settings.size - len(frame.added) - len(BYTE_TOKENS)
    alphabet = fallback_alphabet(pretokens, [" "], room, settings.min_count)
    words = Words.of(pretokens, alphabet, settings.max_piece_bytes)
    wanted = room - len(alphabet)
    if frame.pattern:
        return bpe_spec(frame, alphabet, merged_pairs(words, alphabet, wanted, settings.min_count, frame.reserved))

    # With no pattern, "▁▁▁▁if" must still become "▁▁▁" and "▁if", as in training. So runs of spaces are merged last.
    words = _with_runs_of_spaces_apart(words, alphabet.index(" "))
    reserved = frame.reserved.union(_longer_halves(frame.added))
    merges = merged_pairs(words, alphabet, wanted, settings.min_count, reserved)
    return bpe_spec(frame, alphabet, sorted(merges, key=lambda pair: not "".join(pair).strip(" ")))


def merged_pairs(
    words: Words, spellings: Sequence[str], wanted: int, min_count: int, reserved: Iterable[str]
) -> list[tuple[str, str]]:
    """Learn up to `wanted` merges, and return the spellings of their parts. `spellings` are those of the words' ids."""
    merges, _ = learn_merges(lay_out(*words), spellings, wanted, min_count, list(reserved))
    tokens = list(spellings)
    for left, right in merges:
        tokens.append(tokens[left] + tokens[right])
    return [(tokens[left], tokens[right]) for left, right in merges]


def _with_runs_of_spaces_apart(words: Words, space: int) -> Words:
    """Cut the words so that each is either all spaces, or has a space only at its start."""
    is_space = np.append(words.ids == space, False)
    spaces = np.flatnonzero(is_space)
    starts_run = ~is_space[spaces - 1]
    precedes_text = ~is_space[spaces + 1] & ~np.isin(spaces + 1, words.bounds)
    return words.cut_before(spaces[starts_run | precedes_text])


def _longer_halves(names: Iterable[str]) -> Iterator[str]:
    """Yield one half of each way to cut a name in two. llama.cpp would join the tokens "<s" and ">" into <s>."""
    for name in names:
        for at in range(1, len(name)):
            yield max(name[at:], name[:at], key=len)
