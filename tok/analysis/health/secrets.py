"""Tokens that look like keys, e-mail addresses or phone numbers, or are pieces of one."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tok.analysis.health.usage import BOUNDARY, REACH, Usage
from tok.pieces.bursts import LEAST_USES, Context
from tok.tokenizer.families.family import Family

_SHAPES = re.compile(
    rb"(?<![\w.+-])[\w.+-]++@[A-Za-z0-9-]++(?:\.[A-Za-z]{2,})+"
    rb"|(?<![\w.+-])(?:\+\d(?:[ ()-]{0,2}\d){8,13}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4})(?!\w)"
    rb"|(?<![A-Za-z0-9])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|hf_|xox[abp]-|AKIA|AIza)"
    rb"(?=[\w-]*[A-Z0-9])[\w-]{16,}"
    rb"|(?P<run>[A-Za-z0-9]{16,})"
)
_SHORTEST = 8  # bytes, of anything with such a shape
_CLASSES = bytes(1 if chr(byte).isdigit() else 2 if chr(byte).isupper() else 0 for byte in range(256))


def by_shape(family: Family, first_id: int = 0) -> set[int]:
    """Those that hold a whole one."""
    added = set(family.added.values())
    long = ((i, surface) for i, surface in enumerate(family.surfaces[first_id:], first_id) if len(surface) >= _SHORTEST)
    return {i for i, surface in long if not _is_word(surface) and i not in added and any(_secrets(surface))}


def by_context(family: Family, usage: Usage) -> set[int]:
    """Those whose first and last uses lie in the same one. Most patterns cut a key into pieces that look harmless."""
    has_same_neighbour = (usage.first[:, [REACH - 1, REACH + 1]] == usage.last[:, [REACH - 1, REACH + 1]]).any(axis=1)
    return {
        token_id
        for row in np.flatnonzero(has_same_neighbour & (usage.uses >= LEAST_USES))
        if len(family.surfaces[token_id := int(usage.ids[row])]) > 1
        and in_the_same(_spelled(family, usage.first[row]), _spelled(family, usage.last[row]))
    }


def in_the_same(first: Context, last: Context) -> bool:
    return (secret := _secret_at(first)) is not None and secret == _secret_at(last)


def _is_word(surface: bytes) -> bool:
    return surface[1:].isalpha() and surface[2:].islower()


def _spelled(family: Family, ids: NDArray[np.int32]) -> Context:
    surfaces = [b"\n" if token_id == BOUNDARY else family.surfaces[token_id] for token_id in ids.tolist()]
    return Context(b"".join(surfaces[:REACH]), surfaces[REACH], b"".join(surfaces[REACH + 1 :]))


def _secret_at(context: Context) -> bytes | None:
    start, end = len(context.before), len(context.before + context.own)
    return next((each[0] for each in _secrets(b"".join(context)) if each.start() < end and start < each.end()), None)


def _secrets(text: bytes) -> Iterator[re.Match[bytes]]:
    return (match for match in _SHAPES.finditer(text) if not match["run"] or _is_random(match["run"]))


def _is_random(run: bytes) -> bool:
    """A random run goes between capitals, small letters and digits at every other step, and a name once a word."""
    steps = list(pairwise(run.translate(_CLASSES)))
    return sum(left != right and (left, right) != (2, 0) for left, right in steps) >= 0.3 * len(steps)
