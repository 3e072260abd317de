"""A conversation after its template has run: all that is known of it before it is encoded."""

from collections.abc import Sequence
from typing import NamedTuple

from tok.base.errors import utf8
from tok.chat import checking
from tok.chat.checking import Omissions
from tok.chat.loss import LossSpans, loss_spans
from tok.chat.template import ChatTemplate
from tok.chat.tracing import Tracing
from tok.pipeline.conversation import Conversation, Span


class RenderedChat(NamedTuple):
    text: str
    omissions: Omissions
    loss: LossSpans
    quotes: Sequence[Span] = ()  # special tokens' strings that came from a message, and must stay plain text

    @property
    def first_quote(self) -> str | None:
        return self.text[slice(*self.quotes[0])] if self.quotes else None


def render_chat(
    template: ChatTemplate, conversation: Conversation, *, allow_special: bool, with_loss: bool
) -> RenderedChat:
    """Return what `trace_chat` would, from the conversation's shape where that is possible."""
    from tok.chat.shapes import from_shape  # It imports Jinja.

    if shared := from_shape(template, conversation, with_loss=with_loss):
        chat = RenderedChat(*shared)
    else:
        chat = trace_chat(template, conversation, allow_special=allow_special, with_loss=with_loss)
    utf8(chat.text)  # Later steps take a whole batch, and could not skip this row.
    return chat


def trace_chat(
    template: ChatTemplate, conversation: Conversation, *, allow_special: bool, with_loss: bool
) -> RenderedChat:
    """Run the template on the conversation itself, and check what it printed."""
    tracing = Tracing(template, checking.prepared(template, conversation))
    omissions = checking.check(tracing)
    quotes = [] if allow_special else quotes_of(tracing)
    loss = loss_spans(tracing) if with_loss else LossSpans()
    return RenderedChat(tracing.text, omissions, loss, quotes)


def quotes_of(tracing: Tracing) -> list[Span]:
    if not tracing.quotes_special_tokens:
        return []
    checking.refuse_hidden_quotes(tracing)
    return tracing.quoted_spans()
