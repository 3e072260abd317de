"""Which of a batch's conversations a job can use, and what its result should say of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from tok.base import progress
from tok.base.errors import TokError
from tok.base.files import digest
from tok.base.messages import opt, quoted
from tok.chat import checking
from tok.chat.encoder import conversation_of
from tok.chat.template import ChatTemplate
from tok.chat.tracing import Tracing
from tok.corpus.plan import Plan
from tok.pipeline.documents import UNREADABLE_ROW, Batch, Diagnostics, Document, Skip, note


@contextmanager
def faults_of(document: Document, skipped: Diagnostics, *, skips_faults: bool) -> Iterator[None]:
    """A fault in the block either stops the job and names the row, or ends the block and is counted."""
    try:
        yield
    except TokError as error:
        if not skips_faults:
            raise TokError(
                f"{document.place}: {quoted(error)} "
                f"To pass over such rows and count them, use {opt('on_error', 'skip')}."
            ) from None
        skipped.add(Skip(UNREADABLE_ROW, document.place, error.message))


def note_unused_fields(templates: Sequence[ChatTemplate], document: Document, skipped: Diagnostics) -> None:
    conversation = conversation_of(document)
    for name in dict.fromkeys(name for each in templates for name in checking.unused_fields(each, conversation)):
        skipped.add(note(f"Rows whose {name} is not used", document.place))


@dataclass(frozen=True)
class Screen:
    """For counts. A row that one template rejects is left out for all, so that they measure the same text."""

    templates: tuple[ChatTemplate, ...]
    allow_special: bool
    skips_faults: bool

    @classmethod
    def of(cls, templates: Sequence[ChatTemplate], plan: Plan, *, allow_special: bool) -> "Screen":
        """For a job that is about to start, so it also warns of options that a template does not read."""
        progress.warn(*(warning for template in templates for warning in template.warnings()))
        return cls(tuple(templates), allow_special, plan.corpus.options.on_error == "skip")

    @property
    def fingerprint(self) -> str:
        return digest([(template.tokenizer_name, template.fingerprint) for template in self.templates])

    def template_of(self, tokenizer_name: str) -> ChatTemplate:
        return next(template for template in self.templates if template.tokenizer_name == tokenizer_name)

    def rejected(self, batch: Batch) -> set[int]:
        """By their positions in the part. What there is to say of the batch goes into its `skipped`."""
        documents = enumerate(batch.documents, batch.first)
        return {position for position, document in documents if not self._passes(document, batch.skipped)}

    def _passes(self, document: Document, skipped: Diagnostics) -> bool:
        with faults_of(document, skipped, skips_faults=self.skips_faults):
            remarks = [remark for template in self.templates for remark in self._check(template, document)]
            for remark in remarks:
                skipped.add(note(remark, document.place))
            note_unused_fields(self.templates, document, skipped)
            return True
        return False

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
