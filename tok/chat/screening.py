"""The stage that renders the conversations of a count or a comparison, and decides which of them it can use."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from tok.base import progress
from tok.base.files import digest
from tok.chat import checking
from tok.chat.encoder import conversation_of
from tok.chat.rendered import RenderedChat, render_chat
from tok.chat.template import ChatTemplate
from tok.pipeline.batch import Batch
from tok.pipeline.conversation import Conversation
from tok.pipeline.diagnostics import Diagnostics, note
from tok.pipeline.documents import Document


@dataclass(frozen=True)
class ScreenedConversation(Conversation):
    """A conversation with what each tokenizer's template made of it, so that `ChatEncoder` need not render it again."""

    rendered: Mapping[str, RenderedChat] = field(default_factory=dict)  # by the template's fingerprint


def note_unused_fields(templates: Sequence[ChatTemplate], document: Document, diagnostics: Diagnostics) -> None:
    conversation = conversation_of(document)
    names = (name for template in templates for name in checking.unused_fields(template, conversation))
    for name in dict.fromkeys(names):
        diagnostics.add(note(f"Rows whose {name} is not used", document.place))


@dataclass(frozen=True)
class ScreenChats:
    """Leaves out a row that any template rejects, so that all tokenizers are measured on the same text."""

    templates: tuple[ChatTemplate, ...]
    allow_special: bool
    holds_gil = True

    @classmethod
    def of(cls, templates: Sequence[ChatTemplate], *, allow_special: bool) -> "ScreenChats":
        """Make the stage for a job that is about to start, and warn of options that a template does not read."""
        progress.warn(*(warning for template in templates for warning in template.warnings()))
        return cls(tuple(templates), allow_special)

    @property
    def fingerprint(self) -> str:
        return digest([(template.tokenizer_name, template.fingerprint) for template in self.templates])

    def template_of(self, tokenizer_name: str) -> ChatTemplate:
        return next(template for template in self.templates if template.tokenizer_name == tokenizer_name)

    def __call__(self, batch: Batch) -> Batch:
        batch, screened = batch.map(partial(self._screen, batch.report.skipped))
        conversations = np.fromiter(screened, object, len(screened))
        return replace(batch, documents=replace(batch.documents, conversations=conversations))

    def _screen(self, diagnostics: Diagnostics, document: Document) -> ScreenedConversation:
        conversation = conversation_of(document)
        render = partial(render_chat, conversation=conversation, allow_special=self.allow_special, with_loss=False)
        rendered = {template.fingerprint: render(template) for template in self.templates}
        for template in self.templates:
            for remark in _remarks(template.tokenizer_name, rendered[template.fingerprint].omissions):
                diagnostics.add(note(remark, document.place))
        note_unused_fields(self.templates, document, diagnostics)
        return ScreenedConversation(**vars(conversation), rendered=rendered)


def _remarks(tokenizer_name: str, omissions: checking.Omissions) -> Iterator[str]:
    subject = f"Conversations of which the chat template of {tokenizer_name}"
    if omissions.lost:
        yield f"{subject} leaves out a message, a call or a tool"
    if omissions.trimmed:
        yield f"{subject} drops earlier reasoning or other text"
