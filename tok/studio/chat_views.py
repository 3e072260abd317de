"""What a chat export will make of a corpus's first conversations."""

from dataclasses import dataclass
from itertools import islice

from tok.base.errors import TokError
from tok.corpus.plan import Plan, make_plan
from tok.tokenizer.chats.encoder import ChatEncoder, Labelled, conversation_of

_LOOKED_AT = 50


@dataclass(frozen=True)
class ChatSample:
    first: Labelled
    lengths: list[int]  # in tokens
    tokens_a_byte: float


def sample(plan: Plan, encoder: ChatEncoder) -> ChatSample:
    rows, size = [], 0
    for document in islice(make_plan(plan.corpus, chat=True).documents(), _LOOKED_AT):
        try:
            rows.append(encoder.labelled(*conversation_of(document)))
            size += len(document.data)
        except TokError as error:
            if plan.corpus.options.on_error == "stop":
                raise TokError(f"{document.place}: {error}") from None
    if not rows:
        raise TokError("The chat template can render none of the first conversations.")
    lengths = [len(row.ids) for row in rows]
    return ChatSample(rows[0], lengths, sum(lengths) / size)
