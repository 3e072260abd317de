"""Takes a quick look at a corpus, so that a form can describe it and fit itself to it before a job starts."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from tok.api.corpora import as_corpus
from tok.base.errors import TokError
from tok.base.units import counted, short
from tok.chat.encoder import conversation_of
from tok.corpus.conversations.roles import usual_role
from tok.corpus.conversations.rows import hold_conversations
from tok.corpus.corpus import Corpus
from tok.corpus.parallel import layouts as parallel_layouts
from tok.corpus.plan import Plan, make_plan
from tok.corpus.preview import Preview, columns, preview
from tok.corpus.repository import tables_among_text
from tok.corpus.split.seen import CorpusSignature

_SAMPLE_BYTES = 1_000_000
_MIN_EXCERPT_BYTES = 200
_SEARCHED_FOR_ROLES = 2_000
_MAX_ROLES = 8


@dataclass(frozen=True)
class Overview:
    """What the first documents of a corpus show about it."""

    plan: Plan
    preview: Preview
    texts: list[str]  # This is about a megabyte, taken from all of the previewed documents.

    @cached_property
    def signature(self) -> CorpusSignature:
        return CorpusSignature(self.plan)

    @cached_property
    def languages(self) -> list[str]:
        """The groups that the corpus would have if it were read as parallel text."""
        return parallel_layouts.languages(self.plan.files)

    @cached_property
    def holds_conversations(self) -> bool:
        return hold_conversations(columns(self.plan))

    @property
    def description(self) -> str:
        text = f"{short(self.preview.text_bytes, 'B')} of text"
        if not self.preview.is_whole:
            text = f"About {text}"
        if self.plan.files:
            text += f" in {counted(len(self.plan.files), 'file')}"
        return text


def overview(corpus: Corpus) -> Overview:
    plan = make_plan(as_corpus(corpus))
    previewed = preview(plan)
    previewed_bytes = sum(len(document.data) for document in previewed.documents)
    share = min(1.0, _SAMPLE_BYTES / max(1, previewed_bytes))
    texts = []
    for document in previewed.documents:
        length = max(_MIN_EXCERPT_BYTES, int(share * len(document.data)))
        texts.append(document.data[:length].decode(errors="ignore"))
    step = max(1, sum(map(len, texts)) // _SAMPLE_BYTES)
    return Overview(plan, previewed, texts[::step])


def column_names(corpus: Corpus) -> list[str]:
    return columns(make_plan(as_corpus(corpus)))


def may_be_code(corpus: Corpus) -> bool:
    """Whether JSON or CSV files lie among text files, as they do in a code repository."""
    return bool(tables_among_text(make_plan(as_corpus(corpus))))


def unknown_roles(plan: Plan) -> list[str]:
    """Return the roles among the first conversations that Tok does not know."""
    roles: dict[str, None] = {}
    try:
        for document in islice(make_plan(plan.corpus, chat=True).documents(), _SEARCHED_FOR_ROLES):
            roles |= dict.fromkeys(message.role for message in conversation_of(document).messages)
    except TokError:  # The preview of the export says what is wrong with the row.
        pass
    return [role for role in roles if usual_role(role) is None][:_MAX_ROLES]
