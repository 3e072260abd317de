"""What a message says about its own loss, in the words of OpenAI, axolotl, LLaMA-Factory, torchtune and others."""

from dataclasses import replace
from typing import Any

from tok.base.errors import excerpt
from tok.corpus.conversations.cells import as_list, as_number
from tok.corpus.conversations.roles import usual_role
from tok.pipeline.conversation import Message, Span
from tok.pipeline.diagnostics import Unreadable

_TRAINS_IF_ONE = ("weight", "train", "training", "loss_weight", "loss", "loss_scale", "loss_mask", "step_loss_mask")
_TRAINS_IF_ZERO = ("masked", "mask")
# The projects that have these read them on the assistant's messages only, and 1 is their default.
_FOR_THE_ASSISTANT = ("loss_weight", "loss", "loss_scale", "step_loss_mask")


def with_loss_flags(message: Message, number: int) -> Message:
    """Move a message's loss flags out of `fields`, into `train` and `masked`. Any flag against loss wins."""
    fields = dict(message.fields)
    is_assistant = usual_role(message.role) == "assistant"
    flags = {name: fields.pop(name) for name in (*_TRAINS_IF_ONE, *_TRAINS_IF_ZERO) if name in fields}
    if not is_assistant:
        flags = {name: value for name, value in flags.items() if name not in _FOR_THE_ASSISTANT}
    votes = [_is_on(value, name, number) == (name in _TRAINS_IF_ONE) for name, value in flags.items()]
    if message.train is not None:
        votes.append(message.train)

    if _masked_spans(message.reasoning or "", fields.pop("reasoning_train_detail", []), number, by_default=True):
        raise Unreadable(f"message {number} keeps some of its reasoning from the loss, which Tok cannot do.")
    content = message.content or ""
    detail = fields.pop("train_detail", None) or fields.pop("training_detail", None)
    masked = _masked_spans(content, detail or [], number, by_default=is_assistant or any(votes))
    if detail:
        has_more = bool(message.reasoning or message.tool_calls)
        votes.append(has_more or masked != [(0, len(content))])
    return replace(message, train=all(votes) if votes else None, masked=tuple(masked), fields=fields)


def _is_on(value: Any, name: str, number: int) -> bool:
    if (weight := as_number(value)) not in (0, 1):
        raise Unreadable(f"message {number} has `{name}` {value!r}. A token carries loss or not, so it must be 0 or 1.")
    return weight == 1


def _masked_spans(text: str, detail: Any, number: int, *, by_default: bool) -> list[Span]:
    """Return the spans that axolotl's `train_detail` keeps from the loss. Its `end_offset` is inclusive."""
    entries = as_list(detail, f"`train_detail` of message {number}")
    trained = []
    for entry in entries:
        start, last = (entry.get(key) if isinstance(entry, dict) else None for key in ("begin_offset", "end_offset"))
        if not (isinstance(start, int) and isinstance(last, int)):
            raise Unreadable(
                f"`train_detail` of message {number} needs `begin_offset`, `end_offset` and `train`, "
                f"and has {excerpt(str(entry))}."
            )
        is_trained = by_default if entry.get("train") is None else _is_on(entry["train"], "train", number)
        if is_trained:
            trained.append((start, last + 1))
    if not entries:
        return []
    masked, position = [], 0
    for start, end in [*sorted(trained), (len(text), len(text))]:
        if position < min(start, len(text)):
            masked.append((position, min(start, len(text))))
        position = max(position, end)
    return masked
