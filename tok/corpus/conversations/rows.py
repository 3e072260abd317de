"""Which columns of a row make its conversation, and which of its turns are only context."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import Any

from tok.base.errors import excerpt
from tok.base.messages import opt, quoted
from tok.corpus.columns import matching_column
from tok.corpus.conversations import tools
from tok.corpus.conversations.cells import as_list, as_number, as_truth, is_blank, json_row, parsed, without_nulls
from tok.corpus.conversations.conversation import Conversation, Message, usual_role
from tok.corpus.conversations.loss_marks import with_loss_marks
from tok.corpus.conversations.messages import is_message, read_message
from tok.corpus.documents import Unreadable

FORMS = "messages, conversations, prompt with completion or chosen, or instruction with output or response"

_TURNS = ("messages", "conversations", "conversation")
_PROMPTS = ("instruction", "prompt", "question", "input")
_DETAILS = ("question", "input", "context")  # which follow the prompt in the user's message
_ANSWERS = ("completion", "output", "response", "answer")
_CHOSEN = ("chosen", "chosen_messages", "chosen_response", "preferred_output", "response_j")
_REJECTED = ("rejected", "rejected_messages", "rejected_response", "non_preferred_output", "response_k")
_SYSTEM = ("system", "system_prompt")
_TOOLS = ("tools", "functions")
_LABELS = ("label", "kto_tag")
_MEDIA = ("image", "images", "audio", "audios", "video", "videos")
_CHOICES = ("choices", "options")
_OTHERS = ("history", "chat_template_kwargs", "documents", "weight")
_COLUMNS = {*_TURNS, *_PROMPTS, *_DETAILS, *_ANSWERS, *_CHOSEN, *_REJECTED}
_COLUMNS |= {*_SYSTEM, *_TOOLS, *_LABELS, *_MEDIA, *_CHOICES, *_OTHERS}


@lru_cache(256)
def _known_columns(names: tuple[str, ...]) -> dict[str, str]:
    """By Tok's name for it, each column that can be part of a conversation."""
    return {known: name for known in sorted(_COLUMNS) if (name := matching_column(names, known)) is not None}


def conversation_columns(names: Iterable[str]) -> list[str]:
    """Those that can be part of a conversation's text."""
    return [name for known, name in _known_columns(tuple(names)).items() if known not in _MEDIA]


def hold_conversations(names: Iterable[str]) -> bool:
    """Whether these are the columns of one of the forms."""
    known = _known_columns(tuple(names)).keys()
    has_prompt = not known.isdisjoint((*_PROMPTS, *_REJECTED))
    return not known.isdisjoint(_TURNS) or (has_prompt and not known.isdisjoint((*_ANSWERS, *_CHOSEN)))


class _Row:
    """A row's cells by Tok's names for them. It keeps track of those that were used."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        self._record = record
        self._names = _known_columns(tuple(record))
        self._cells = json_row({known: record[name] for known, name in self._names.items()})
        self._used: set[str] = set()
        nested = parsed(self._cells.get("input"))
        if self.first(_CHOSEN) and isinstance(nested, dict) and "messages" in nested:  # OpenAI's preference rows
            self._cells |= {**nested, "input": None}

    def __getitem__(self, column: str | None) -> Any:
        return self._cells.get(column or "")

    def first(self, columns: Sequence[str]) -> str | None:
        return next((column for column in columns if not is_blank(self[column])), None)

    def first_text(self, columns: Sequence[str]) -> str | None:
        """Here `[]` is text like any other, and an empty cell counts where there is no better one."""
        present = [column for column in columns if self[column] is not None]
        return next((column for column in present if self[column] != ""), present[0] if present else None)

    def use(self, column: str | None) -> Any:
        self._used.add(column or "")
        return self[column]

    def unused(self) -> tuple[str, ...]:
        known = {name: column for column, name in self._names.items()}
        others = json_row({name: cell for name, cell in self._record.items() if name not in known})
        cells = {name: self[known[name]] if name in known else others[name] for name in self._record}
        return tuple(str(name) for name in cells if known.get(name) not in self._used and not is_blank(cells[name]))


def conversation_text(record: Mapping[str, Any]) -> str | None:
    """What is said in a row, for a job with no chat template. None where its cells are null."""
    messages = _messages(_Row(record))
    return None if messages is None else Conversation(tuple(messages)).text


def read_conversation(record: Mapping[str, Any], in_use: str | None = None) -> Conversation | None:
    """With all that bears on its ids and its loss. None where its cells are null. The caller reads column `in_use`."""
    row = _Row(record)
    if media := row.first(_MEDIA):
        raise Unreadable(f"column {media!r} holds {media.removesuffix('s')} data. Tok reads text only.")
    if (messages := _messages(row)) is None:
        return None
    is_good = _label(row)
    if is_good and all(message.train is None for message in messages):  # the label judges the last answer alone
        messages = [*_as_context(messages[:-1]), *messages[-1:]]
    messages = [with_loss_marks(message, number) for number, message in enumerate(messages, 1)]

    variables = _variables(row)
    cells = [variables.pop("tools", None) or row.use(row.first(_TOOLS))]
    cells += [message.fields.get("functions") for message in messages]  # where OLMo's data has them
    schemas = next((tools.tool_schemas(cell) for cell in cells if not is_blank(cell)), [])
    declared = tools.declared_parameters(schemas)
    for index, message in enumerate(messages):
        calls = tuple(tools.as_declared(call, declared.get(call.name)) for call in message.tool_calls)
        messages[index] = replace(message, tool_calls=calls)
    unused = tuple(name for name in row.unused() if name != in_use)
    return Conversation(tuple(messages), tuple(schemas), variables, unused, is_bad_example=is_good is False)


def _messages(row: _Row) -> list[Message] | None:
    turns, chosen = row.first(_TURNS), row.first(_CHOSEN)
    answer = chosen or row.first_text(_ANSWERS)
    if turns:
        messages = _read(as_list(row.use(turns), f"column {turns!r}"))
        if chosen or (answer and row[answer] != "" and usual_role(messages[-1].role) != "assistant"):
            messages = _answered(row, messages, chosen or str(answer), is_listed=True)
    elif answer is None:
        return None
    elif prompt := "prompt" if answer == "completion" and row["prompt"] is not None else row.first_text(_PROMPTS):
        messages = _prompt_and_answer(row, prompt, answer)
    elif chosen:
        messages = _answered(row, [], chosen, is_listed=True)
    else:
        return None
    return [*_system(row, messages), *messages]


def _read(entries: list[Any]) -> list[Message]:
    if not entries:
        raise Unreadable("the conversation has no messages.")
    return [read_message(entry, number) for number, entry in enumerate(entries, 1)]


def _prompt_and_answer(row: _Row, prompt: str, answer: str) -> list[Message]:
    if choices := row.first(_CHOICES):
        raise Unreadable(f"column {choices!r} is part of the question. Write it into the text of {prompt!r}.")
    asked = _listed_messages(row.use(prompt))
    if asked and (not isinstance(row[prompt], str) or _listed_messages(row[answer])):
        return _answered(row, asked, answer, is_listed=True)

    details = [] if answer == "completion" and prompt == "prompt" else [name for name in _DETAILS if name != prompt]
    texts = [_said("user", row.use(name), name).content or "" for name in (prompt, *details) if row[name] is not None]
    if prompt == "prompt":  # which is often made from the other columns
        texts[1:] = [text for text in texts[1:] if text not in texts[0]]
    question = Message("user", "\n\n".join(filter(None, texts)))
    messages = _answered(row, [question], answer, is_listed=False)
    history = _history(row)
    return [*(_as_context(history) if answer in _CHOSEN else history), *messages]


def _answered(row: _Row, prompt: list[Message], column: str, *, is_listed: bool) -> list[Message]:
    """The prompt as context, and then the answer. A preferred answer may be a whole conversation of its own."""
    cell = row.use(column)
    listed = _listed_messages(cell) or []
    repeats_prompt = any(message.content == prompt[-1].content for message in listed[:-1]) if prompt else True
    if isinstance(cell, str) and not (listed and (is_listed or repeats_prompt)):
        listed = []  # text that only looks like messages
    if not (listed or prompt):
        raise Unreadable(
            f"column {column!r} is text, and there is no prompt beside it. Write it as a list of messages, "
            f"or read it as plain text with {opt('text_column')}."
        )
    if not listed:
        listed = [_said("assistant", cell, column)]
    if column not in _CHOSEN or usual_role(listed[0].role) == "assistant":
        if column in _CHOSEN and prompt and prompt[-1] == listed[-1]:  # the prompt's column holds the answer too
            prompt = prompt[: -len(listed)]
        return [*_as_context(prompt), *listed]

    # As in TRL, the prompt is all that the chosen and the rejected conversation have in common.
    rejected = _listed_messages(row[row.first(_REJECTED)]) or listed
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(listed[:-1], rejected, strict=False))))
    return [*_as_context(listed[:shared]), *listed[shared:]]


def _listed_messages(cell: Any) -> list[Message] | None:
    """None for a cell of text, or of parts of text."""
    value = parsed(cell)
    entries = as_list(value, "messages") if isinstance(value, list | dict) else []
    if not (entries and is_message(entries[0])):
        return None
    if isinstance(cell, str) and not all(map(_is_whole_message, entries)):
        return None
    return _read(entries)


def _is_whole_message(entry: Any) -> bool:
    return is_message(entry) and not entry.keys().isdisjoint(("content", "value", "tool_calls", "function_call"))


def _said(role: str, cell: Any, column: str) -> Message:
    try:
        return read_message({"role": role, "content": cell}, 1)
    except Unreadable as error:
        raise Unreadable(quoted(error).replace("message 1", f"column {column!r}", 1)) from None


def _as_context(messages: list[Message]) -> list[Message]:
    return [replace(message, train=False) for message in messages]


def _history(row: _Row) -> list[Message]:
    """Alpaca's earlier exchanges, each a pair of texts."""
    if is_blank(row["history"]):
        return []
    entries = as_list(row.use("history"), "column 'history'")
    if all(map(is_message, entries)):
        return _read(entries)
    if odd := [entry for entry in entries if not (isinstance(entry, list) and len(entry) == 2)]:
        raise Unreadable(f"column 'history' should hold pairs of prompt and answer, and has {excerpt(str(odd[0]))}.")
    messages = []
    for asked, answered in entries:
        messages += [_said("user", asked, "history"), _said("assistant", answered, "history")]
    return messages


def _system(row: _Row, messages: list[Message]) -> list[Message]:
    """A system message among the others wins over the column."""
    if (column := row.first(_SYSTEM)) is None:
        return []
    own = [message.content for message in messages if usual_role(message.role) == "system"]
    if own and row[column] not in own:
        return []
    system = _said("system", row.use(column), column)
    return [] if own else [system]


def _label(row: _Row) -> bool | None:
    """Whether the row says that its answer is a good one, as KTO's rows do."""
    if not is_blank(row["weight"]):
        if (weight := as_number(row.use("weight"))) not in (0, 1):
            raise Unreadable(f"column 'weight' is {row['weight']!r}. A row is trained on or not, so it must be 0 or 1.")
        if weight == 0:
            return False
    column = row.first(_LABELS)
    if as_truth(row[column]) is not None:
        return as_truth(row.use(column))
    if as_number(row[column]) == 0:
        raise Unreadable(
            f"column {column!r} is 0, which may be a class or may mark a bad answer. "
            "Write true and false for good and bad answers, or rename the column."
        )
    return None


def _variables(row: _Row) -> dict[str, Any]:
    variables = {} if is_blank(row["documents"]) else {"documents": parsed(row.use("documents"))}
    if is_blank(row["chat_template_kwargs"]):
        return variables
    given = parsed(row.use("chat_template_kwargs"))
    if not isinstance(given, dict):
        raise Unreadable(f"column 'chat_template_kwargs' should be an object, and is {excerpt(str(given))}.")
    return variables | without_nulls(given)
