"""The date that a chat template sees. An export that is resumed on a later day keeps the day on which it started."""

from dataclasses import replace
from pathlib import Path

from tok.base.files import digest, write_file
from tok.chat.template import ChatTemplate
from tok.shards.export.layout import Layout

DATE_FILES = "date-*"


def with_start_date(layout: Layout, work: Path, corpus_fingerprint: str | None) -> Layout:
    """Fix the template's date at the day on which the export started. It becomes an option, so the manifest has it."""
    chat = layout.chat
    if chat is None or chat.options.template_date or not chat.encoder.template.uses_date:
        return layout
    template = chat.encoder.template
    path = work / DATE_FILES.replace("*", digest(corpus_fingerprint, template.source, chat.options))
    if corpus_fingerprint is None or not path.exists():  # a stream starts afresh
        write_file(path, template.date.isoformat().encode())
    options = replace(chat.options, template_date=path.read_text(encoding="ascii"))
    encoder = replace(chat.encoder, template=ChatTemplate.of(chat.encoder.tokenizer, options))
    return replace(layout, chat=replace(chat, options=options, encoder=encoder))
