"""What the assistant writes, in a template that does not say: from the end of its prompt to the end of its turn.

Templates rewrite earlier turns, so a shorter conversation need not be the start of a longer one. The two are therefore
compared only from the nearest mark that they share.
"""

import re
from bisect import bisect_left, bisect_right
from contextlib import suppress
from itertools import takewhile

from tok.base.errors import TokError
from tok.tokenizer.chats.template import Spans
from tok.tokenizer.chats.tracing import Traced, Tracing

_ATOM = re.compile(r"<[^<>\s]+>|\[[^\[\]\s]+\]|\w+|.", re.DOTALL)
_ANY_ANSWER = "\ufdd4"


class Turns:
    def __init__(self, tracing: Tracing, specials: re.Pattern[str], *, has_prompt: bool) -> None:
        self._tracing, self._specials, self._has_prompt = tracing, specials, has_prompt
        self._text, self._messages = tracing.text, tracing.messages
        self._places = [(at, number) for at, number in tracing.places if not tracing.marks[number].quoted]
        self._quoted = {at - 1 for at, number in tracing.places if tracing.marks[number].quoted}
        # Turns with the same text around them are divided alike, which keeps a long conversation's time linear.
        self._prompts: dict[tuple[str, str], int] = {}
        self._endings: dict[tuple[str, str], int] = {}

    def spans(self) -> Spans:
        marks, own, seen = self._tracing.marks, dict[int, list[int]](), set[int]()
        for index, (_, number) in enumerate(self._places):
            if number not in seen:  # a tool's name may be printed again, above its result
                own.setdefault(marks[number].message, []).append(index)
            seen.add(number)
        others = [at for at, number in self._places if self._role(marks[number].message) != "assistant"]
        spans = []
        for turn in sorted({mark.message for mark in marks if self._role(mark.message) == "assistant"}):
            if turn not in own:
                raise _unknown(turn, "it leaves out or rewrites its words or tool calls")
            start, before = self._start(turn, own[turn][0])
            end = self._end(turn, own[turn][-1], before)
            if bisect_right(others, start) < bisect_left(others, end):
                raise _unknown(turn, "it mixes it with another's words")
            spans.append((start, end))
        return spans

    def _role(self, index: int) -> str:
        return self._messages[index]["role"] if 0 <= index < len(self._messages) else ""

    def _start(self, turn: int, first: int) -> tuple[int, str]:
        """With the text between the last words and there."""
        at, anchor = self._places[first - 1] if first else (0, None)
        gap = self._text[at : self._places[first][0]]
        if (key := (gap, self._role(turn - 1))) not in self._prompts:
            self._prompts[key] = self._prompt_length(turn, anchor, gap)
        return at + self._prompts[key], gap[: self._prompts[key]]

    def _prompt_length(self, turn: int, anchor: int | None, gap: str) -> int:
        earlier, prompt = self._messages[:turn], None
        if self._has_prompt:
            with suppress(TokError):  # few templates take an empty conversation
                prompt = _after(self._tracing.render(earlier, prompt=True), anchor)
        if prompt and gap.startswith(prompt):
            return len(prompt)
        # It has no prompt, or one unlike its turns. What it puts before any answer is then not the assistant's.
        answered = _after(self._tracing.render([*earlier, {"role": "assistant", "content": _ANY_ANSWER}]), anchor)
        header, found, _ = (answered or "").partition(_ANY_ANSWER)
        is_near = anchor is None or self._tracing.marks[anchor].message == turn - 1
        if not found or not (is_near or gap.startswith(header)):
            raise _unknown(turn, "it does not show where it starts")
        # A space before the answer, as after Mistral's [/INST], is not in the prompt, so the model has to write it.
        return max(len(gap[: _shared(header, gap)].rstrip(" ")), _shared(prompt or "", gap))

    def _end(self, turn: int, last: int, before: str) -> int:
        at, anchor = self._places[last]
        is_final, marks = turn + 1 == len(self._messages), self._tracing.marks
        later = (self._places[index] for index in range(last, len(self._places)))
        gap = self._text[at : next((place for place, number in later if marks[number].message != turn), None)]
        if (key := (gap, self._role(turn + 1))) not in self._endings:
            ending = gap if is_final else _after(self._tracing.render(self._messages[: turn + 1]), anchor, first=True)
            if ending is None:
                raise _unknown(turn, "it does not show where it ends")
            special, header = self._specials.search(before), before.rstrip()
            if special and special.end() < len(header) and ending.rstrip().endswith(header):  # it prompts, unasked
                ending = ending[: ending.rindex(header) + special.end()]
            self._endings[key] = _shared(ending, gap)
        end = at + self._endings[key]
        if any(found.start() not in self._quoted for found in self._specials.finditer(self._text, at, end)):
            return end
        # The next special then ends the turn: the next role's, or another than a last turn has.
        rest = self._text[end : at + len(gap)]
        special = self._specials.match(self._text, end + len(rest) - len(rest.lstrip()), at + len(gap))
        return special.end() if special else end


def _after(traced: Traced, anchor: int | None, *, first: bool = False) -> str | None:
    places = [0] if anchor is None else [at for at, number in traced.places if number == anchor]
    return traced.text[places[0 if first else -1] :] if places else None


def _shared(one: str, other: str) -> int:
    """The length of their common start, which does not end inside a word or a tag."""
    if other.startswith(one):
        return len(one)
    pairs = zip(_ATOM.findall(one), _ATOM.findall(other), strict=False)
    return sum(len(atom) for atom, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _unknown(turn: int, why: str) -> TokError:
    return TokError(
        f"The chat template hides which tokens of message {turn + 1} are the assistant's: {why}. "
        "Give a --chat-template that prints them between {% generation %} tags."
    )
