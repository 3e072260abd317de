"""The messages that each form of row stands for, and which of them are only context."""

from dataclasses import replace
from typing import Any

from tok.base.errors import excerpt
from tok.base.messages import opt, quoted
from tok.corpus.conversations.cells import as_list, is_blank, parsed
from tok.corpus.conversations.columns import ANSWERS, CHOICES, CHOSEN, DETAILS, PROMPTS, REJECTED, SYSTEM, TURNS, Row
from tok.corpus.conversations.message_lists import read_messages
from tok.corpus.conversations.messages import is_message, read_message
from tok.corpus.conversations.roles import usual_role
from tok.pipeline.conversation import Message
from tok.pipeline.diagnostics import Unreadable


def messages_of(row: Row) -> list[Message] | None:
    """Return a row's messages, or None where its cells are null."""
    messages = _dialogue(row)
    return None if messages is None else [*_system(row, messages), *messages]


def with_context(messages: list[Message], count: int) -> list[Message]:
    """Return the messages, with no loss on the first `count` of them."""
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
    """Read a column of messages, whose last answer may have a column of its own."""
    messages = read_messages(as_list(row.use(turns), f"column {turns!r}"))
    is_answered = usual_role(messages[-1].role) == "assistant"
    if answer and (answer in CHOSEN or (row[answer] != "" and not is_answered)):
        return _answered(row, messages, answer, _listed_messages(row[answer]))
    if row.first(REJECTED):  # in ms-swift's preference rows, all after the last question is the chosen answer
        questions = [index for index, message in enumerate(messages) if usual_role(message.role) == "user"]
        return with_context(messages, max(questions, default=0))
    return messages


def _from_prompt(row: Row, prompt: str, answer: str) -> list[Message]:
    """Read a prompt and its answer. Text that spells messages counts as messages only if the other column agrees."""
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
    """Return the prompt's text, followed by that of columns such as `input`. TRL's prompt is whole without them."""
    is_whole = (prompt, answer) == ("prompt", "completion")
    columns = [prompt] if is_whole else [prompt, *(name for name in DETAILS if name != prompt)]
    first, *details = [
        _cell_as_message("user", row.use(name), name).content or "" for name in columns if row[name] is not None
    ]
    if prompt == "prompt":  # which is often made from the other columns
        details = [text for text in details if text not in first]
    return Message("user", "\n\n".join(text for text in (first, *details) if text))


def _answered(row: Row, prompt: list[Message], column: str, answers: list[Message]) -> list[Message]:
    """Return the prompt as context, and then the answer. `answers` are the messages in `column`, if it has any."""
    cell = row.use(column)
    answers = answers or [_cell_as_message("assistant", cell, column)]
    if column in CHOSEN:
        if usual_role(answers[0].role) != "assistant":  # it is a whole conversation
            return with_context(answers, _shared_with_rejected(row, answers))
        if prompt[-1:] == answers[-1:]:  # the prompt's column holds the answer too
            prompt = prompt[: -len(answers)]
    return [*_as_context(prompt), *answers]


def _shared_with_rejected(row: Row, chosen: list[Message]) -> int:
    """Return how many messages both conversations start with. As in TRL, those are the prompt."""
    rejected = _listed_messages(row[row.first(REJECTED)]) or chosen
    shared = 0
    for one, other in zip(chosen[:-1], rejected, strict=False):
        if one != other:
            break
        shared += 1
    return shared


def _listed_messages(cell: Any) -> list[Message]:
    """Return the messages in a cell. A cell of text, or of parts of text, has none."""
    value = parsed(cell)
    items = as_list(value, "messages") if isinstance(value, list | dict) else []
    if not (items and is_message(items[0])):
        return []
    if isinstance(cell, str) and not all(map(_is_whole_message, items)):
        return []
    return read_messages(items)


def _is_whole_message(item: Any) -> bool:
    return is_message(item) and not item.keys().isdisjoint(("content", "value", "tool_calls", "function_call"))


def _cell_as_message(role: str, cell: Any, column: str) -> Message:
    try:
        return read_message({"role": role, "content": cell}, 1)
    except Unreadable as error:
        raise Unreadable(quoted(error).replace("message 1", f"column {column!r}", 1)) from None


def _history(row: Row) -> list[Message]:
    """Return the earlier exchanges of an Alpaca row, each of which is a pair of texts."""
    if is_blank(row["history"]):
        return []
    items = as_list(row.use("history"), "column 'history'")
    if all(map(is_message, items)):
        return read_messages(items)
    messages = []
    for item in items:
        if not (isinstance(item, list) and len(item) == 2):
            raise Unreadable(f"column 'history' should hold pairs of prompt and answer, and has {excerpt(str(item))}.")
        messages += [_cell_as_message("user", item[0], "history"), _cell_as_message("assistant", item[1], "history")]
    return messages


def _system(row: Row, messages: list[Message]) -> list[Message]:
    """Return the system column as a message, unless the row has one. The column counts as used if they agree."""
    if (column := row.first(SYSTEM)) is None:
        return []
    own = [message.content for message in messages if usual_role(message.role) == "system"]
    if not own:
        return [_cell_as_message("system", row.use(column), column)]
    if row[column] in own:
        row.use(column)
    return []
