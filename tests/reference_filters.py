"""Decontamination as the docs describe it, done slowly with strings. It knows Han, and scripts with spaces."""

import unicodedata
from itertools import accumulate

import regex


def _folded(text):
    return regex.sub(r"\p{M}", "", unicodedata.normalize("NFKD", text)).casefold()


def runs_of(text, words):
    """The letters of each run of so many words; or of the whole text, if it has fewer and yet eight."""
    spaced = regex.findall(r"\p{Han}|[^\s\p{Han}]+", _folded(text))
    found = [word for word in spaced if regex.search(r"[\p{L}\p{N}]", word)]
    runs = [found] if 8 <= len(found) < words else [found[at : at + words] for at in range(len(found) - words + 1)]
    with_a_word = [run for run in runs if regex.search(r"(?V1)[a-z]{2}|[\p{L}--a-z]", " ".join(run))]
    return {regex.sub(r"[^\p{L}\p{N}]", "", "".join(run)) for run in with_a_word or runs}


def quotes(document, runs):
    """Whether the document spells one of the runs, from the start of a word of its own to the end of one."""
    pieces = regex.findall(r"(?V1)\p{Han}|[[\p{L}\p{N}]--\p{Han}]+", _folded(document))
    letters, breaks = "".join(pieces), set(accumulate(map(len, pieces), initial=0))
    present = [run for run in runs if run in letters]
    return any(letters.startswith(run, start) and start + len(run) in breaks for run in present for start in breaks)


def reworded(text, dice):
    """The same words, in other case, with other punctuation and other spaces."""
    text = dice.choice([str.upper, str.lower, str.title, str.swapcase])(text)
    text = regex.sub(r"[-']", lambda _: dice.choice(["", " ", "’"]), text)
    text = regex.sub(r"\s+", lambda _: dice.choice([" ", "\n", ",", ",  ", "\u00a0", " — "]), text)
    text = regex.sub(r"\p{Han}", lambda han: han[0] + dice.choice(["", "", " ", "，"]), text)
    return unicodedata.normalize(dice.choice(["NFC", "NFD"]), text)


_WORDS = "the a of in cat cats dog don't well-known Straße café żółw жук Дом 3.5 12 x 猫 山 大学 日本".split()  # noqa: SIM905


def sentence(dice, words):
    return " ".join(dice.choices(_WORDS, k=words))
