"""Which characters of a printed conversation carry loss, and so which tokens."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import TokError
from tok.chat.tracing import NO_MESSAGE, Tracing
from tok.chat.turns import Turns
from tok.pipeline.conversation import Span
from tok.tokenizer.offsets.spans import Positions

Mask = NDArray[np.bool_]

_TAG_MARKS = "\ufdd0", "\ufdd1"  # noncharacters, which no real text holds


def loss_mask(tracing: Tracing, chars: Positions) -> Mask:
    """`chars` are the characters of each token. A token with any character that its row excludes carries no loss."""
    messages = tracing.conversation.messages
    trained = _assistant_spans(tracing)
    excluded = []
    marked_by_row = [
        index for index, each in enumerate(messages) if each.train and (each.masked or each.role != "assistant")
    ]
    starts = _content_starts(tracing) if marked_by_row else {}
    for index in marked_by_row:
        message = messages[index]
        if message.role != "assistant":
            trained += _printed_spans(tracing, index, starts[index], [(0, len(message.content or ""))])
        excluded += _printed_spans(tracing, index, starts[index], message.masked)
    return overlapping(chars, trained) & ~overlapping(chars, excluded)


def _assistant_spans(tracing: Tracing) -> list[Span]:
    """The template's `generation` tags decide, where it has them and they keep the turns apart."""
    messages = tracing.conversation.messages
    turns = [index for index, message in enumerate(messages) if message.role == "assistant"]
    trained = [turn for turn in turns if messages[turn].train]
    tagged = _tagged_spans(tracing)
    if tagged and len(trained) == len(turns):
        return tagged
    spans, untagged = _trained_among(tracing, tagged) if tagged else ([], trained)
    finder = Turns(tracing)
    return spans + [span for turn in untagged for span in finder.spans(turn)]


def _tagged_spans(tracing: Tracing) -> list[Span]:
    from tok.chat import sandbox

    if not sandbox.has_generation_tags(tracing.template.source):
        return []
    marked = tracing.template.render(tracing.conversation, prompt=tracing.prompt, tag_marks=_TAG_MARKS)
    parts = re.split("|".join(_TAG_MARKS), marked)
    if "".join(parts) != tracing.text or len(parts) % 2 == 0:
        return []
    return list(pairwise(accumulate(map(len, parts), initial=0)))[1::2]  # outside and inside by turns


def _trained_among(tracing: Tracing, tagged: list[Span]) -> tuple[list[Span], list[int]]:
    """The spans of turns that are trained on; and such turns that share a span with one that is not."""
    messages = tracing.conversation.messages
    places = [place for place in tracing.places if tracing.marks[place.number].message != NO_MESSAGE]
    positions = [place.position for place in places]
    owners = [tracing.marks[place.number].message for place in places]
    spans, sharing = [], []
    for start, end in tagged:
        first, after = bisect_left(positions, start), bisect_right(positions, end)
        inside: Iterable[int] = owners[first:after]
        if first == after:  # an end of turn in tags of its own, a header, or an empty turn
            before = owners[first - 1] if first else 0
            following = owners[after] if after < len(owners) else len(messages) - 1
            inside = [before] if messages[before].role == "assistant" else range(before, following + 1)
        turns = sorted({index for index in inside if messages[index].role == "assistant"})
        if all(messages[turn].train for turn in turns):
            spans.append((start, end))
        else:
            sharing += [turn for turn in turns if messages[turn].train]
    return spans, sharing


def _content_starts(tracing: Tracing) -> dict[int, list[tuple[int, int]]]:
    """By message, each offset in its content that was traced, and the position in the text."""
    found = defaultdict[int, list[tuple[int, int]]](list)
    for position, number in tracing.places:
        mark = tracing.marks[number]
        is_of_field = mark.part == "reasoning" and tracing.conversation.messages[mark.message].reasoning
        if mark.part in ("content", "reasoning") and not is_of_field:
            found[mark.message].append((mark.offset, position))
    return found


def _printed_spans(tracing: Tracing, index: int, traced: list[tuple[int, int]], spans: Iterable[Span]) -> list[Span]:
    """Where those characters of a message's content are in the text. Templates may trim and cut between its words."""
    content, printed = tracing.conversation.messages[index].content or "", []
    between_marks = list(pairwise(traced))
    for start, end in spans:
        for (first, position), (last, last_position) in between_marks:
            low, high = max(start, first), min(end, last)
            if low >= high:
                continue
            if tracing.text[position:last_position] == content[first:last]:
                printed.append((position + low - first, position + high - first))
            elif (low, high) == (first, last):
                printed.append((position, last_position))
            else:
                raise TokError(f"Message {index + 1} has loss on part of its text, and the chat template rewrites it.")
    return printed


def overlapping(chars: Positions, spans: Iterable[Span]) -> Mask:
    """A token that straddles an edge counts, or the answer's first word would never be learned."""
    mask = np.zeros(len(chars), bool)
    starts, ends = np.ascontiguousarray(chars.T)
    for start, end in spans:
        if start < end:
            first = min(np.searchsorted(ends, start, "right"), np.searchsorted(starts, start))
            mask[first : np.searchsorted(starts, end)] = True
    return mask


def stretches(chars: Positions, mask: Mask) -> list[Span]:
    """The characters of each run of marked tokens."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return [(int(chars[first, 0]), int(chars[end - 1, 1])) for first, end in edges]
