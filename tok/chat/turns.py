"""Infers the span of each assistant turn, for templates that have no `{% generation %}` tags.

A turn runs from the end of the generation prompt to the end of the turn. Both are found by rendering a shorter
conversation and comparing it with the whole one. Templates rewrite earlier turns, so the shorter text need not be a
prefix of the longer. The two are therefore compared only from the nearest sentinel that they share, the anchor.
A gap is the text that the template puts between the anchor and the next message's text.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from tok.base.errors import TokError
from tok.base.messages import opt
from tok.chat.tracing import NO_MESSAGE, Occurrence, Rendered, Tracing
from tok.pipeline.conversation import Message, Span

_WORD_OR_TAG = re.compile(r"<[^<>\s]+>|\[[^\[\]\s]+\]|\w+|.", re.DOTALL)
_PLACEHOLDER_ANSWER = "\ufdd4"
_MAX_FULL_HISTORY = 12  # Up to this many earlier messages are all rendered. A longer history is shortened.


class AssistantTurns:
    """Finds the spans of the assistant's turns in one traced conversation. A turn is named by its message's index."""

    def __init__(self, tracing: Tracing) -> None:
        self._tracing = tracing
        self._text = tracing.text
        self._messages = tracing.instrumented.messages
        self._special_pattern = tracing.template.special_pattern
        self._quoted_starts = {start for start, _ in tracing.quoted_spans()}

        self._edges = [each for each in tracing.occurrences if tracing.sentinels[each.number].is_at_text_edge]
        self._other_roles_positions = [
            edge.position for edge in self._edges if self._role(self._message_of(edge.number)) != "assistant"
        ]
        self._edges_by_message = self._index_edges()
        self._rewritten_messages = {
            sentinel.message
            for number, sentinel in enumerate(tracing.sentinels)
            if number not in tracing.kept and sentinel.is_at_text_edge
        }
        self._user_turns = [index for index, each in enumerate(self._messages) if each.role == "user"]
        self._assistant_turns = [index for index, each in enumerate(self._messages) if each.role == "assistant"]

        # Turns with the same gap and the same role next to them are divided alike, so the results are cached.
        self._prompt_lengths: dict[tuple[str, str], int] = {}
        self._ending_lengths: dict[tuple[str, str], int] = {}

    def spans(self, turn: int) -> list[Span]:
        """Return the spans of a turn: none if it is empty or left out, and several if a tool's result is inside it."""
        if turn not in self._edges_by_message:
            if turn in self._rewritten_messages:
                raise _untraceable(turn, "it rewrites its words or tool calls")
            return []
        own_edges = self._edges_by_message[turn]
        start, header = self._start(turn, own_edges[0])
        spans = []
        for previous, following in pairwise(own_edges):
            if self._has_other_roles(self._edges[previous].position, self._edges[following].position):
                spans.append((start, self._end(turn, previous, header)))
                start = self._edges[following].position
        spans.append((start, self._end(turn, own_edges[-1], header)))
        if any(self._has_other_roles(start, end) for start, end in spans):
            raise _untraceable(turn, "it mixes it with another's words")
        return spans

    def _index_edges(self) -> dict[int, list[int]]:
        """Return, for each message, the indices of its edges in `_edges`."""
        by_message = defaultdict[int, list[int]](list)
        seen = set[int]()
        for index, edge in enumerate(self._edges):
            if edge.number not in seen:  # A tool's name may be rendered again, above its result.
                by_message[self._message_of(edge.number)].append(index)
            seen.add(edge.number)
        return dict(by_message)

    def _message_of(self, sentinel_number: int) -> int:
        return self._tracing.sentinels[sentinel_number].message

    def _role(self, index: int) -> str:
        return self._messages[index].role if 0 <= index < len(self._messages) else ""

    def _has_other_roles(self, start: int, end: int) -> bool:
        """Whether text of a role other than the assistant's lies between these positions."""
        return bisect_right(self._other_roles_positions, start) < bisect_left(self._other_roles_positions, end)

    def _start(self, turn: int, first_edge: int) -> tuple[int, str]:
        """Return where a turn starts, and its header, which is the text from the previous message's text to there."""
        gap_start, anchor = self._edges[first_edge - 1] if first_edge else (0, None)
        gap = self._text[gap_start : self._edges[first_edge].position]
        key = gap, self._role(turn - 1)
        if key not in self._prompt_lengths:
            self._prompt_lengths[key] = self._prompt_length(turn, anchor, gap)
        length = self._prompt_lengths[key]
        return gap_start + length, gap[:length]

    def _prompt_length(self, turn: int, anchor: int | None, gap: str) -> int:
        """Return how much of the gap before a turn is given to the model, which writes the rest."""
        history = self._history(turn, turn, anchor, gap)
        prompt = None
        if "add_generation_prompt" in self._tracing.template.variables:
            with suppress(TokError):  # Few templates take an empty conversation.
                prompt = _text_after(self._tracing.render(history, prompt=True), anchor)
        if prompt and gap.startswith(prompt):
            return len(prompt)

        # The template has no generation prompt, or one that differs from its turns' headers. Whatever it puts before
        # any answer is then taken as the prompt.
        with_answer = self._tracing.render([*history, Message("assistant", _PLACEHOLDER_ANSWER)])
        header, has_answer, _ = (_text_after(with_answer, anchor) or "").partition(_PLACEHOLDER_ANSWER)
        is_anchor_adjacent = anchor is None or self._message_of(anchor) == turn - 1
        if not has_answer or not (is_anchor_adjacent or gap.startswith(header)):
            raise _untraceable(turn, "it does not show where it starts")
        # A space before the answer, as after Mistral's [/INST], is not in the prompt, so the model has to write it.
        shared_header = gap[: _common_prefix_length(header, gap)].rstrip(" ")
        return max(len(shared_header), _common_prefix_length(prompt or "", gap))

    def _end(self, turn: int, last_edge: int, header: str) -> int:
        """Return where a turn ends, which is after its end-of-turn token if it has one."""
        gap_start, anchor = self._edges[last_edge]
        following = self._next_edge_of_another_message(turn, last_edge)
        gap_end = following.position if following else len(self._text)
        gap = self._text[gap_start:gap_end]
        key = gap, self._role(turn + 1)
        if key not in self._ending_lengths:
            next_message = self._message_of(following.number) if following else NO_MESSAGE
            ending = self._ending_as_last_turn(turn, next_message, anchor, gap, header)
            self._ending_lengths[key] = self._ending_length(gap, ending)
        end = gap_start + self._ending_lengths[key]

        matches = self._special_pattern.finditer(self._text, gap_start, end)
        special_tokens = [match for match in matches if match.start() not in self._quoted_starts]
        if special_tokens:
            return self._cut_at_eos(special_tokens, end)
        # The ending has no special token, so one that follows it ends the turn. That is the next role's token, or an
        # end-of-turn token that a last turn does not get.
        after_whitespace = gap_end - len(self._text[end:gap_end].lstrip())
        next_special = self._special_pattern.match(self._text, after_whitespace, gap_end)
        return next_special.end() if next_special else end

    def _next_edge_of_another_message(self, turn: int, edge: int) -> Occurrence | None:
        for index in range(edge, len(self._edges)):
            if self._message_of(self._edges[index].number) != turn:
                return self._edges[index]
        return None

    def _ending_as_last_turn(self, turn: int, next_message: int, anchor: int, gap: str, header: str) -> str:
        """Return what follows the turn's text in a conversation that ends with this turn."""
        ending: str | None = gap
        if turn + 1 < len(self._messages) or self._tracing.prompt:
            history = self._history(turn, max(next_message, turn + 1), anchor, gap)
            rendered = self._tracing.render([*history, self._messages[turn]])
            ending = _text_after(rendered, anchor, first=True)
        if ending is None:
            raise _untraceable(turn, "it does not show where it ends")

        # Some templates always append a generation prompt. Only its first special token ends this turn.
        special = self._special_pattern.search(header)
        header = header.rstrip()
        if special and special.end() < len(header) and ending.rstrip().endswith(header):
            return ending[: ending.rindex(header) + special.end()]
        return ending

    def _ending_length(self, gap: str, ending: str) -> int:
        """Return how much of the gap after a turn belongs to it, given its ending as a last turn.

        The two may differ before the end of the turn, as when only earlier calls are rendered with their ids.
        """
        shared = _common_prefix_length(ending, gap)
        if rest := ending[shared:].rstrip():
            position = gap.find(rest, shared)
            if position >= 0 and not self._special_pattern.search(gap, 0, position):
                return position + _common_prefix_length(ending[shared:], gap[position:])
        return shared

    def _cut_at_eos(self, special_tokens: list[re.Match[str]], end: int) -> int:
        """End the turn at EOS if any text follows it. A model stops there, and never writes the rest."""
        eos_token = self._tracing.template.named_tokens.get("eos_token")
        eos_end = next((match.end() for match in special_tokens if match[0] == eos_token), end)
        return eos_end if self._text[eos_end:end].strip() else end

    def _history(self, turn: int, last_message: int, anchor: int | None, gap: str) -> Sequence[Message]:
        """Return the messages before a turn, or a few that can stand for them, which keeps the time linear.

        The few can stand for all if they give the same gap, in a conversation that goes on up to `last_message`.
        """
        if turn > _MAX_FULL_HISTORY and anchor is not None and (shortened := self._shortened_history(turn)):
            with suppress(TokError):
                rendered = self._tracing.render([*shortened, *self._messages[turn : last_message + 1]])
                for first in (True, False):
                    if (_text_after(rendered, anchor, first=first) or "").startswith(gap):
                        return shortened
        return self._messages[:turn]

    def _shortened_history(self, turn: int) -> list[Message]:
        """Return any opening system message, the last user message, and all messages since the assistant last spoke."""
        earlier_user_turns = bisect_left(self._user_turns, turn)
        if not earlier_user_turns:
            return []
        last_user_turn = self._user_turns[earlier_user_turns - 1]
        earlier_assistant_turns = bisect_left(self._assistant_turns, turn)
        last_assistant_turn = self._assistant_turns[earlier_assistant_turns - 1] if earlier_assistant_turns else 0
        recent = self._messages[max(last_user_turn + 1, last_assistant_turn) : turn]
        opening = [message for message in self._messages[:1] if message.role in ("system", "developer")]
        return [*opening, self._messages[last_user_turn], *recent]


def _text_after(rendered: Rendered, anchor: int | None, *, first: bool = False) -> str | None:
    """Return the text after the anchor's last or first occurrence, or None. Without an anchor, return all."""
    if anchor is None:
        return rendered.text
    positions = [position for position, number in rendered.occurrences if number == anchor]
    if not positions:
        return None
    start = positions[0] if first else positions[-1]
    return rendered.text[start:]


def _common_prefix_length(one: str, other: str) -> int:
    """Return the length of the longest common prefix that does not end inside a word or a tag."""
    if other.startswith(one):
        return len(one)
    length = 0
    for word, other_word in zip(_WORD_OR_TAG.findall(one), _WORD_OR_TAG.findall(other), strict=False):
        if word != other_word:
            break
        length += len(word)
    return length


def _untraceable(turn: int, why: str) -> TokError:
    return TokError(
        f"The chat template hides which tokens of message {turn + 1} are the assistant's: {why}. "
        f"Give a {opt('chat_template')} that prints them between {{% generation %}} tags."
    )
