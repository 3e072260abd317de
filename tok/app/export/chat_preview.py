"""Renders the first conversations of a corpus as a chat export will."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from tok.base.errors import TokError
from tok.base.messages import quoted
from tok.chat.encoder import ChatEncoder, Labelled, conversation_of
from tok.chat.screening import note_unused_fields
from tok.corpus.conversations.roles import usual_role
from tok.corpus.plan import Plan, make_plan
from tok.pipeline.batch import Batch
from tok.pipeline.conversation import Conversation
from tok.pipeline.documents import Document, Documents

_SAMPLE_SIZE = 50


class ChatExample(NamedTuple):
    place: str
    labelled: Labelled
    features: list[str]  # These describe what it has beyond plain turns.


@dataclass(frozen=True)
class ChatSample:
    examples: list[ChatExample]
    tokens_per_byte: float
    notes: list[str]  # These say what was skipped or is not used.

    @property
    def lengths(self) -> list[int]:
        return [len(example.labelled.ids) for example in self.examples]

    @property
    def richest_example(self) -> int:
        """The index of the first example with the most features."""
        return max(range(len(self.examples)), key=lambda index: len(self.examples[index].features))


def sample(plan: Plan, encoder: ChatEncoder) -> ChatSample:
    first = Documents.of(list(islice(make_plan(plan.corpus, chat=True).documents(), _SAMPLE_SIZE)))
    batch = Batch.of(first, skips_errors=plan.corpus.options.on_error == "skip")
    skipped = batch.report.skipped

    def example_of(document: Document) -> ChatExample:
        conversation = conversation_of(document)
        labelled = encoder.labelled(conversation)
        note_unused_fields([encoder.template], document, skipped)
        return ChatExample(str(document.place), labelled, _features(conversation))

    usable, examples = batch.map(example_of)
    size = usable.documents.total_bytes
    if not examples:
        raise TokError(
            f"None of the first conversations can be used. {' '.join(quoted(line) for line in skipped.lines())}"
        )
    return ChatSample(examples, sum(len(example.labelled.ids) for example in examples) / size, skipped.lines())


def _features(conversation: Conversation) -> list[str]:
    answers = [message for message in conversation.messages if usual_role(message.role) == "assistant"]
    features = {
        "tools": conversation.tools or any(answer.tool_calls for answer in answers),
        "reasoning": any(answer.reasoning for answer in answers),
        "a turn without loss": any(answer.train is False or answer.masked for answer in answers),
    }
    return [name for name, is_there in features.items() if is_there]
