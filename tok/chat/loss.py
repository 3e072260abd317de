"""Computes the loss mask of a rendered conversation: first the characters that carry loss, and from them the tokens."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import TokError
from tok.chat.tracing import NO_MESSAGE, Tracing
from tok.chat.turns import AssistantTurns
from tok.pipeline.conversation import Message, Span
from tok.tokenizer.offsets.spans import Positions

Mask = NDArray[np.bool_]


class _Alignment(NamedTuple):
    """An offset in a message's content, and the position in the rendered text that it corresponds to."""

    offset: int
    position: int


class LossSpans(NamedTuple):
    """The characters of a rendered text that carry loss, and those that its row excludes from it."""

    included: Sequence[Span] = ()
    excluded: Sequence[Span] = ()

    def mask(self, token_starts: Positions, token_ends: Positions) -> Mask:
        """Return which tokens carry loss. A token carries none if any of its characters is excluded."""
        included = _tokens_overlapping(token_starts, token_ends, self.included)
        return included & ~_tokens_overlapping(token_starts, token_ends, self.excluded)


def loss_mask(tracing: Tracing, chars: Positions) -> Mask:
    """Return which tokens carry loss, given each token's character offsets."""
    return loss_spans(tracing).mask(*chars.T)


def loss_spans(tracing: Tracing) -> LossSpans:
    """Find what carries loss: the assistant's turns, and any other message that its row asks to train on."""
    included = _assistant_spans(tracing)
    excluded = []
    messages = tracing.conversation.messages
    custom = [index for index, message in enumerate(messages) if has_custom_loss(message)]
    alignments = _content_alignments(tracing) if custom else {}
    for index in custom:
        message = messages[index]
        if message.role != "assistant":
            whole_content = (0, len(message.content or ""))
            included += _rendered_spans(tracing, index, alignments[index], [whole_content])
        excluded += _rendered_spans(tracing, index, alignments[index], message.masked)
    return LossSpans(included, excluded)


def mask_spans(chars: Positions, mask: Mask) -> list[Span]:
    """Return the span of characters of each run of tokens for which the mask is true."""
    runs = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return [(int(chars[first, 0]), int(chars[end - 1, 1])) for first, end in runs]


def has_custom_loss(message: Message) -> bool:
    """Whether the row puts loss on a message that is not the assistant's, or on only part of a message."""
    return bool(message.train and (message.masked or message.role != "assistant"))


def _assistant_spans(tracing: Tracing) -> list[Span]:
    """Return the spans of the assistant's turns that are trained on.

    A template's `{% generation %}` tags decide, so that the mask equals transformers' `assistant_masks`. The spans are
    inferred only where there are no tags, or where one pair of tags holds both trained and untrained turns.
    """
    messages = tracing.conversation.messages
    turns = [index for index, message in enumerate(messages) if message.role == "assistant"]
    trained_turns = [turn for turn in turns if messages[turn].train]
    tagged = tracing.generation_spans()
    if tagged and trained_turns == turns:
        return tagged
    if tagged:
        spans, turns_to_infer = _trained_generation_spans(tracing, tagged)
    else:
        spans, turns_to_infer = [], trained_turns
    inferred = AssistantTurns(tracing)
    for turn in turns_to_infer:
        spans += inferred.spans(turn)
    return spans


def _trained_generation_spans(tracing: Tracing, tagged: list[Span]) -> tuple[list[Span], list[int]]:
    """Return the spans that hold only trained turns, and the trained turns that share a span with an untrained one."""
    messages = tracing.conversation.messages
    occurrences = [each for each in tracing.occurrences if tracing.sentinels[each.number].message != NO_MESSAGE]
    positions = [each.position for each in occurrences]
    owners = [tracing.sentinels[each.number].message for each in occurrences]
    spans = []
    sharing_turns = []
    for start, end in tagged:
        first, after = bisect_left(positions, start), bisect_right(positions, end)
        inside: Iterable[int] = owners[first:after]
        if first == after:  # The span holds no message's text, so it is an end of turn, a header or an empty turn.
            previous = owners[first - 1] if first else 0
            following = owners[after] if after < len(owners) else len(messages) - 1
            inside = [previous] if messages[previous].role == "assistant" else range(previous, following + 1)
        turns = sorted({index for index in inside if messages[index].role == "assistant"})
        if all(messages[turn].train for turn in turns):
            spans.append((start, end))
        else:
            sharing_turns += [turn for turn in turns if messages[turn].train]
    return spans, sharing_turns


def _content_alignments(tracing: Tracing) -> dict[int, list[_Alignment]]:
    """Return, for each message, where the sentinels in its content lie in the rendered text."""
    alignments = defaultdict[int, list[_Alignment]](list)
    for position, number in tracing.occurrences:
        sentinel = tracing.sentinels[number]
        if sentinel.part not in ("content", "reasoning"):
            continue
        is_in_own_field = sentinel.part == "reasoning" and tracing.conversation.messages[sentinel.message].reasoning
        if not is_in_own_field:
            alignments[sentinel.message].append(_Alignment(sentinel.offset, position))
    return alignments


def _rendered_spans(tracing: Tracing, index: int, alignments: list[_Alignment], spans: Iterable[Span]) -> list[Span]:
    """Translate spans of a message's content into spans of the rendered text, which may be trimmed or cut."""
    content = tracing.conversation.messages[index].content or ""
    rendered = []
    for start, end in spans:
        for left, right in pairwise(alignments):
            low, high = max(start, left.offset), min(end, right.offset)
            if low >= high:
                continue
            if tracing.text[left.position : right.position] == content[left.offset : right.offset]:
                shift = left.position - left.offset
                rendered.append((low + shift, high + shift))
            elif (low, high) == (left.offset, right.offset):
                rendered.append((left.position, right.position))
            else:
                raise TokError(f"Message {index + 1} has loss on part of its text, and the chat template rewrites it.")
    return rendered


def _tokens_overlapping(token_starts: Positions, token_ends: Positions, spans: Iterable[Span]) -> Mask:
    """Mask the tokens that overlap a span. One that straddles an edge counts, or an answer's first word might not."""
    starts, ends = np.array([span for span in spans if span[0] < span[1]], np.int64).reshape(-1, 2).T
    firsts = np.minimum(token_ends.searchsorted(starts, "right"), token_starts.searchsorted(starts))
    mask = np.zeros(len(token_starts), bool)
    for first, after_last in zip(firsts.tolist(), token_starts.searchsorted(ends).tolist(), strict=True):
        mask[first:after_last] = True
    return mask
