"""A table's row as a conversation: its messages, and the columns that bear on its ids and its loss."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from tok.base.errors import excerpt
from tok.corpus.conversations import columns, tools
from tok.corpus.conversations.cells import as_number, as_truth, is_blank, json_row, parsed, without_nulls
from tok.corpus.conversations.columns import Row, known_columns
from tok.corpus.conversations.forms import messages_of, with_context
from tok.corpus.conversations.loss_flags import with_loss_flags
from tok.corpus.conversations.messages import plain_messages
from tok.pipeline.conversation import Conversation, Message
from tok.pipeline.diagnostics import Unreadable

FORMS = "messages, conversations, prompt with completion or chosen, or instruction with output or response"


def conversation_columns(names: Iterable[str]) -> list[str]:
    """Return the columns among these that can be part of a conversation's text."""
    return [name for known, name in known_columns(tuple(names)).items() if known not in columns.MEDIA]


def hold_conversations(names: Iterable[str]) -> bool:
    """Whether these are the columns of one of the forms."""
    return _hold_conversations(tuple(names))


@lru_cache(256)
def _hold_conversations(names: tuple[str, ...]) -> bool:
    known = known_columns(names).keys()
    has_prompt = not known.isdisjoint((*columns.PROMPTS, *columns.REJECTED))
    has_answer = not known.isdisjoint((*columns.ANSWERS, *columns.CHOSEN))
    return not known.isdisjoint(columns.TURNS) or (has_prompt and has_answer)


def are_named_for_training(names: Iterable[str]) -> bool:
    """Whether one of these columns has a name that little but fine-tuning data uses."""
    return not known_columns(tuple(names)).keys().isdisjoint((*columns.TURNS, *columns.CHOSEN, "instruction", "prompt"))


def conversation_text(record: Mapping[str, Any]) -> str | None:
    """Return what is said in a row, for a job with no chat template; or None where its cells are null."""
    messages = messages_of(Row(record))
    return None if messages is None else Conversation(tuple(messages)).text


def read_conversation(record: Mapping[str, Any], in_use: str | None = None) -> Conversation | None:
    """Return a row's conversation, or None where its cells are null. Column `in_use` is not reported as unused."""
    return _plain_conversation(record, in_use) or _any_conversation(record, in_use)


def _plain_conversation(record: Mapping[str, Any], in_use: str | None) -> Conversation | None:
    """Read the commonest row in a fraction of the time: plain messages, and no other column that bears on them."""
    known = known_columns(tuple(record))
    if len(known) != 1:
        return None
    [(kind, column)] = known.items()
    if kind not in columns.TURNS or not (messages := plain_messages(record[column])):
        return None
    others = json_row({name: cell for name, cell in record.items() if name not in (column, in_use)})
    return Conversation(messages, unused_columns=tuple(str(name) for name in others if not is_blank(others[name])))


def _any_conversation(record: Mapping[str, Any], in_use: str | None) -> Conversation | None:
    row = Row(record)
    if media := row.first(columns.MEDIA):
        raise Unreadable(f"column {media!r} holds {media.removesuffix('s')} data. Tok reads text only.")
    if (messages := messages_of(row)) is None:
        return None

    is_good = _label(row)
    if is_good and all(message.train is None for message in messages):  # the label judges the last answer alone
        messages = with_context(messages, len(messages) - 1)
    messages = [with_loss_flags(message, number) for number, message in enumerate(messages, 1)]

    variables = _variables(row)
    schemas = _tool_schemas(variables.pop("tools", None) or row.use(row.first(columns.TOOLS)), messages)
    declared = tools.declared_parameters(schemas)
    for index, message in enumerate(messages):
        if message.tool_calls:
            calls = tuple(tools.as_declared(call, declared.get(call.name)) for call in message.tool_calls)
            messages[index] = replace(message, tool_calls=calls)

    unused = tuple(name for name in row.unused() if name != in_use)
    return Conversation(tuple(messages), tuple(schemas), variables, unused, is_bad_example=is_good is False)


def _tool_schemas(cell: Any, messages: list[Message]) -> list[dict[str, Any]]:
    """Return the tools in the row's cell, or else in a message's `functions`, where OLMo's data has them."""
    for listed in (cell, *(message.fields.get("functions") for message in messages)):
        if not is_blank(listed):
            return tools.tool_schemas(listed)
    return []


def _label(row: Row) -> bool | None:
    """Whether the row says that its answer is a good one, as KTO's rows do. None where it does not say."""
    if not is_blank(row["weight"]):
        if (weight := as_number(row.use("weight"))) not in (0, 1):
            raise Unreadable(f"column 'weight' is {row['weight']!r}. A row is trained on or not, so it must be 0 or 1.")
        if weight == 0:
            return False
    if (column := row.first(columns.LABELS)) is None:
        return None
    if as_truth(row[column]) is not None:
        return as_truth(row.use(column))
    if as_number(row[column]) == 0:
        raise Unreadable(
            f"column {column!r} is 0, which may be a class or may mark a bad answer. "
            "Write true and false for good and bad answers, or rename the column."
        )
    return None


def _variables(row: Row) -> dict[str, Any]:
    """Return what the row gives its chat template besides messages."""
    variables = {} if is_blank(row["documents"]) else {"documents": parsed(row.use("documents"))}
    if is_blank(row["chat_template_kwargs"]):
        return variables
    given = parsed(row.use("chat_template_kwargs"))
    if not isinstance(given, dict):
        raise Unreadable(f"column 'chat_template_kwargs' should be an object, and is {excerpt(str(given))}.")
    return variables | without_nulls(given)
