"""The messages that each form of row stands for, and which of them are only context."""

from dataclasses import replace
from typing import Any

from tok.base.errors import excerpt
from tok.base.messages import opt, quoted
from tok.corpus.conversations.cells import as_list, is_blank, parsed
from tok.corpus.conversations.columns import ANSWERS, CHOICES, CHOSEN, DETAILS, PROMPTS, REJECTED, SYSTEM, TURNS, Row
from tok.corpus.conversations.message_lists import read_messages
from tok.corpus.conversations.messages import is_message, read_message
from tok.pipeline.conversation import Message, usual_role
from tok.pipeline.diagnostics import Unreadable


def messages_of(row: Row) -> list[Message] | None:
    """None where the row's cells are null."""
    messages = _dialogue(row)
    return None if messages is None else [*_system(row, messages), *messages]


def with_context(messages: list[Message], count: int) -> list[Message]:
    """The first `count` of the messages carry no loss."""
    return [*_as_context(messages[:count]), *messages[count:]]


def _as_context(messages: list[Message]) -> list[Message]:
    return [replace(message, train=False) for message in messages]


def _dialogue(row: Row) -> list[Message] | None:
    answer = row.first(CHOSEN) or row.first_text(ANSWERS)
    if turns := row.first(TURNS):
        return _from_turns(row, turns, answer)
    if answer is None:
        return None
    if answer == "completion" and row["prompt"] is not None:
        return _from_prompt(row, "prompt", answer)
    if prompt := row.first_text(PROMPTS):
        return _from_prompt(row, prompt, answer)
    return _from_chosen_alone(row, answer) if answer in CHOSEN else None


def _from_turns(row: Row, turns: str, answer: str | None) -> list[Message]:
    """A column of messages, whose last answer may have a column of its own."""
    messages = read_messages(as_list(row.use(turns), f"column {turns!r}"))
    is_answered = usual_role(messages[-1].role) == "assistant"
    if answer and (answer in CHOSEN or (row[answer] != "" and not is_answered)):
        return _answered(row, messages, answer, _listed_messages(row[answer]))
    if row.first(REJECTED):  # in ms-swift's preference rows, all after the last question is the chosen answer
        questions = [index for index, message in enumerate(messages) if usual_role(message.role) == "user"]
        return with_context(messages, max(questions, default=0))
    return messages


def _from_prompt(row: Row, prompt: str, answer: str) -> list[Message]:
    """Text that spells messages, as in CSV, is taken for them only where the other column bears that out."""
    if choices := row.first(CHOICES):
        raise Unreadable(f"column {choices!r} is part of the question. Write it into the text of {prompt!r}.")
    asked, answers = _listed_messages(row.use(prompt)), _listed_messages(row[answer])
    if asked and (answers or not isinstance(row[prompt], str)):
        return _answered(row, asked, answer, answers)

    question = _question(row, prompt, answer)
    if isinstance(row[answer], str) and all(message.content != question.content for message in answers[:-1]):
        answers = []
    messages = _answered(row, [question], answer, answers)
    history = _history(row)
    return [*(_as_context(history) if answer in CHOSEN else history), *messages]


def _from_chosen_alone(row: Row, chosen: str) -> list[Message]:
    if not (answers := _listed_messages(row[chosen])):
        raise Unreadable(
            f"column {chosen!r} is text, and there is no prompt beside it. Write it as a list of messages, "
            f"or read it as plain text with {opt('text_column')}."
        )
    return _answered(row, [], chosen, answers)


def _question(row: Row, prompt: str, answer: str) -> Message:
    """The prompt's text, and after it that of columns such as `input`. TRL's prompt is whole without them."""
    is_whole = (prompt, answer) == ("prompt", "completion")
    columns = [prompt] if is_whole else [prompt, *(name for name in DETAILS if name != prompt)]
    first, *details = [_said("user", row.use(name), name).content or "" for name in columns if row[name] is not None]
    if prompt == "prompt":  # which is often made from the other columns
        details = [text for text in details if text not in first]
    return Message("user", "\n\n".join(text for text in (first, *details) if text))


def _answered(row: Row, prompt: list[Message], column: str, answers: list[Message]) -> list[Message]:
    """The prompt as context, and then the answer. `answers` are the messages in `column`, or none if it is text."""
    cell = row.use(column)
    answers = answers or [_said("assistant", cell, column)]
    if column in CHOSEN:
        if usual_role(answers[0].role) != "assistant":  # it is a whole conversation
            return with_context(answers, _shared_with_rejected(row, answers))
        if prompt[-1:] == answers[-1:]:  # the prompt's column holds the answer too
            prompt = prompt[: -len(answers)]
    return [*_as_context(prompt), *answers]


def _shared_with_rejected(row: Row, chosen: list[Message]) -> int:
    """How many messages both conversations start with. As in TRL, those are the prompt."""
    rejected = _listed_messages(row[row.first(REJECTED)]) or chosen
    shared = 0
    for one, other in zip(chosen[:-1], rejected, strict=False):
        if one != other:
            break
        shared += 1
    return shared


def _listed_messages(cell: Any) -> list[Message]:
    """Empty for a cell of text, or of parts of text."""
    value = parsed(cell)
    entries = as_list(value, "messages") if isinstance(value, list | dict) else []
    if not (entries and is_message(entries[0])):
        return []
    if isinstance(cell, str) and not all(map(_is_whole_message, entries)):
        return []
    return read_messages(entries)


def _is_whole_message(entry: Any) -> bool:
    return is_message(entry) and not entry.keys().isdisjoint(("content", "value", "tool_calls", "function_call"))


def _said(role: str, cell: Any, column: str) -> Message:
    try:
        return read_message({"role": role, "content": cell}, 1)
    except Unreadable as error:
        raise Unreadable(quoted(error).replace("message 1", f"column {column!r}", 1)) from None


def _history(row: Row) -> list[Message]:
    """Alpaca's earlier exchanges, each a pair of texts."""
    if is_blank(row["history"]):
        return []
    entries = as_list(row.use("history"), "column 'history'")
    if all(map(is_message, entries)):
        return read_messages(entries)
    messages = []
    for entry in entries:
        if not (isinstance(entry, list) and len(entry) == 2):
            raise Unreadable(f"column 'history' should hold pairs of prompt and answer, and has {excerpt(str(entry))}.")
        messages += [_said("user", entry[0], "history"), _said("assistant", entry[1], "history")]
    return messages


def _system(row: Row, messages: list[Message]) -> list[Message]:
    """A system message among the others wins over the column, which counts as used if it says the same."""
    if (column := row.first(SYSTEM)) is None:
        return []
    own = [message.content for message in messages if usual_role(message.role) == "system"]
    if not own:
        return [_said("system", row.use(column), column)]
    if row[column] in own:
        row.use(column)
    return []
