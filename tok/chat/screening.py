"""The stage that decides which conversations a count or a comparison can use, and what its result says of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from tok.base import progress
from tok.base.files import digest
from tok.chat import checking
from tok.chat.encoder import conversation_of
from tok.chat.template import ChatTemplate
from tok.chat.tracing import Tracing
from tok.pipeline.batch import Batch
from tok.pipeline.diagnostics import Diagnostics, note
from tok.pipeline.documents import Document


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
        accepted, _ = batch.map(partial(self._screen, batch.report.skipped))
        return accepted

    def _screen(self, diagnostics: Diagnostics, document: Document) -> None:
        remarks = [remark for template in self.templates for remark in self._check(template, document)]
        for remark in remarks:
            diagnostics.add(note(remark, document.place))
        note_unused_fields(self.templates, document, diagnostics)

    def _check(self, template: ChatTemplate, document: Document) -> Iterator[str]:
        tracing = Tracing(template, checking.prepared(template, conversation_of(document)))
        omissions = checking.check(tracing)
        if not self.allow_special:
            checking.refuse_hidden_quotes(tracing)
        subject = f"Conversations of which the chat template of {template.tokenizer_name}"
        if omissions.lost:
            yield f"{subject} leaves out a message, a call or a tool"
        if omissions.trimmed:
            yield f"{subject} drops earlier reasoning or other text"
