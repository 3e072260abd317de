"""What the assistant writes, in a template that does not say: from the end of its prompt to the end of its turn.

Templates rewrite earlier turns, so a shorter conversation need not be the start of a longer one. The two are therefore
compared only from the nearest mark that they share.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, takewhile

from tok.base.errors import TokError
from tok.base.messages import opt
from tok.chat.tracing import NO_MESSAGE, Traced, Tracing
from tok.pipeline.conversation import Message, Span

_ATOM = re.compile(r"<[^<>\s]+>|\[[^\[\]\s]+\]|\w+|.", re.DOTALL)
_ANY_ANSWER = "\ufdd4"
_SHORT_ENOUGH = 12  # messages, up to which all that come before a turn are rendered


class Turns:
    def __init__(self, tracing: Tracing) -> None:
        self._tracing, self._text, self._marks = tracing, tracing.text, tracing.marks
        self._messages, self._specials = tracing.marked.messages, tracing.template.special_pattern
        self._places = [place for place in tracing.places if self._marks[place.number].part not in ("quoted", "space")]
        self._quoted = {at - 1 for at, number in tracing.places if self._marks[number].part == "quoted"}
        self._others = [at for at, number in self._places if self._role(self._marks[number].message) != "assistant"]
        self._own: dict[int, list[int]] = {}  # by message, the indices of its places
        seen = set[int]()
        for index, (_, number) in enumerate(self._places):
            if number not in seen:  # a tool's name may be printed again, above its result
                self._own.setdefault(self._marks[number].message, []).append(index)
            seen.add(number)
        dropped = (mark for number, mark in enumerate(self._marks) if number not in tracing.kept)
        self._hidden = {mark.message for mark in dropped if mark.part not in ("quoted", "space")}
        self._by_role: dict[str, list[int]] = {"user": [], "assistant": []}
        for index, message in enumerate(self._messages):
            self._by_role.setdefault(message.role, []).append(index)
        # Turns with the same text around them are divided alike.
        self._prompts: dict[tuple[str, str], int] = {}
        self._endings: dict[tuple[str, str], int] = {}

    def spans(self, turn: int) -> list[Span]:
        """None for a turn that is empty or left out. Several where the template puts a tool's result inside it."""
        if turn not in self._own:
            if turn in self._hidden:
                raise _unknown(turn, "it rewrites its words or tool calls")
            return []
        own = self._own[turn]
        start, header = self._start(turn, own[0])
        spans = []
        for last, following in pairwise(own):
            if self._has_others(self._places[last].position, self._places[following].position):
                spans.append((start, self._end(turn, last, header)))
                start = self._places[following].position
        spans.append((start, self._end(turn, own[-1], header)))
        if any(self._has_others(start, end) for start, end in spans):
            raise _unknown(turn, "it mixes it with another's words")
        return spans

    def _has_others(self, start: int, end: int) -> bool:
        return bisect_right(self._others, start) < bisect_left(self._others, end)

    def _role(self, index: int) -> str:
        return self._messages[index].role if 0 <= index < len(self._messages) else ""

    def _before(self, turn: int, through: int, anchor: int | None, gap: str) -> Sequence[Message]:
        """The messages before a turn, or a few that stand for them, which keeps a long conversation's time linear.

        They do if the text after the anchor is then the same, in a conversation that goes on `through` that message.
        """
        if turn > _SHORT_ENOUGH and anchor is not None and (few := self._few_before(turn)):
            with suppress(TokError):
                traced = self._tracing.render([*few, *self._messages[turn : through + 1]])
                if any((_after(traced, anchor, first=first) or "").startswith(gap) for first in (True, False)):
                    return few
        return self._messages[:turn]

    def _few_before(self, turn: int) -> list[Message]:
        """Any opening system message, the last user message, and all since the assistant last spoke."""
        users, assistants = (self._by_role[role] for role in ("user", "assistant"))
        if not (asked := bisect_left(users, turn)):
            return []
        user, spoken = users[asked - 1], bisect_left(assistants, turn)
        since = max(user + 1, assistants[spoken - 1] if spoken else 0)
        opening = [message for message in self._messages[:1] if message.role in ("system", "developer")]
        return [*opening, self._messages[user], *self._messages[since:turn]]

    def _start(self, turn: int, first: int) -> tuple[int, str]:
        """With the text between the last words and there."""
        at, anchor = self._places[first - 1] if first else (0, None)
        gap = self._text[at : self._places[first].position]
        if (key := (gap, self._role(turn - 1))) not in self._prompts:
            self._prompts[key] = self._prompt_length(turn, anchor, gap)
        return at + self._prompts[key], gap[: self._prompts[key]]

    def _prompt_length(self, turn: int, anchor: int | None, gap: str) -> int:
        earlier, prompt = self._before(turn, turn, anchor, gap), None
        if "add_generation_prompt" in self._tracing.template.variables:
            with suppress(TokError):  # few templates take an empty conversation
                prompt = _after(self._tracing.render(earlier, prompt=True), anchor)
        if prompt and gap.startswith(prompt):
            return len(prompt)
        # It has no prompt, or one unlike its turns. What it puts before any answer is then not the assistant's.
        answered = _after(self._tracing.render([*earlier, Message("assistant", _ANY_ANSWER)]), anchor)
        header, found, _ = (answered or "").partition(_ANY_ANSWER)
        is_near = anchor is None or self._marks[anchor].message == turn - 1
        if not found or not (is_near or gap.startswith(header)):
            raise _unknown(turn, "it does not show where it starts")
        # A space before the answer, as after Mistral's [/INST], is not in the prompt, so the model has to write it.
        return max(len(gap[: _shared(header, gap)].rstrip(" ")), _shared(prompt or "", gap))

    def _end(self, turn: int, last: int, header: str) -> int:
        at, anchor = self._places[last]
        later = (self._places[index] for index in range(last, len(self._places)))
        following = next((place for place in later if self._marks[place.number].message != turn), None)
        gap = self._text[at : following.position if following else None]
        if (key := (gap, self._role(turn + 1))) not in self._endings:
            through = self._marks[following.number].message if following else NO_MESSAGE
            self._endings[key] = self._length_in(gap, self._ending(turn, through, anchor, gap, header))
        end = at + self._endings[key]
        if specials := [found for found in self._specials.finditer(self._text, at, end) if self._is_markup(found)]:
            return self._stop(specials, end)
        # The next special then ends the turn: the next role's, or another than a last turn has.
        rest = self._text[end : at + len(gap)]
        special = self._specials.match(self._text, end + len(rest) - len(rest.lstrip()), at + len(gap))
        return special.end() if special else end

    def _is_markup(self, special: re.Match[str]) -> bool:
        return special.start() not in self._quoted

    def _length_in(self, gap: str, ending: str) -> int:
        """How much of the gap after a turn is its own, given how it ends as a last turn.

        The two may differ before the end of the turn, as where only earlier calls are printed with their ids.
        """
        shared = _shared(ending, gap)
        if rest := ending[shared:].rstrip():
            position = gap.find(rest, shared)
            if position >= 0 and not self._specials.search(gap, 0, position):
                return position + _shared(ending[shared:], gap[position:])
        return shared

    def _stop(self, specials: list[re.Match[str]], end: int) -> int:
        """A model stops at EOS, so words after that are the template's, such as a prompt that it always adds."""
        eos_token = self._tracing.template.named_tokens.get("eos_token")
        stop = next((found.end() for found in specials if found[0] == eos_token), end)
        return stop if self._text[stop:end].strip() else end

    def _ending(self, turn: int, through: int, anchor: int, gap: str, header: str) -> str:
        """What follows the turn's last words in a conversation that ends with it."""
        if turn + 1 == len(self._messages) and not self._tracing.prompt:
            ending: str | None = gap
        else:
            earlier = self._before(turn, max(through, turn + 1), anchor, gap)
            ending = _after(self._tracing.render([*earlier, self._messages[turn]]), anchor, first=True)
        if ending is None:
            raise _unknown(turn, "it does not show where it ends")
        special, header = self._specials.search(header), header.rstrip()
        if special and special.end() < len(header) and ending.rstrip().endswith(header):  # it prompts, unasked
            return ending[: ending.rindex(header) + special.end()]
        return ending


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
        f"Give a {opt('chat_template')} that prints them between {{% generation %}} tags."
    )
