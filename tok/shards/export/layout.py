"""What an export will be, settled and checked before any work starts."""

import re
from dataclasses import dataclass

import numpy as np

from tok.base.errors import OptionError, TokError, listed
from tok.base.messages import Wording, opt, quoted
from tok.chat.encoder import ChatEncoder
from tok.chat.template import ChatTemplate, foreign_markers
from tok.options.exporting import ChatShardOptions, ShardOptions
from tok.shards.export.encode_text import Marks
from tok.shards.formats import FORMATS, Format
from tok.shards.formats.base import narrowing_advice
from tok.shards.formats.chats import CHAT_FORMATS
from tok.tokenizer.config import END_OF_TEXT_NAMES
from tok.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True)
class ChatLayout:
    options: ChatShardOptions
    encoder: ChatEncoder
    padding_id: int | None  # where packed sequences are padded


@dataclass(frozen=True)
class Layout:
    options: ShardOptions
    format: Format
    dtype: np.dtype
    marks: Marks
    warnings: tuple[str, ...] = ()
    chat: ChatLayout | None = None

    @property
    def marks_a_document(self) -> int:
        return len(self.marks.before) + len(self.marks.after)

    @property
    def writes_ids_once(self) -> bool:
        """On one machine."""
        return self.format.holds_bare_ids and not self.options.shuffle

    def peak_tokens(self, tokens: int) -> int:
        """How many ids lie on disk at most while so many are exported."""
        if not self.writes_ids_once:
            return tokens * (3 if self.options.shuffle else 2)
        size, cuts = (
            self.format.shard_size(self.options.shard_tokens),
            self.format.cuts(tokens, self.options.shard_tokens),
        )
        if self.format.evens_last_shards:  # which are then copied
            return tokens + min(tokens, 3 * size // 2)
        return 2 * tokens if cuts and cuts[0] != size else tokens

    @property
    def description(self) -> str:
        before, after, boundary_id, boundary_token, _ = self.marks
        if self.chat:
            return f"Ids are {self.dtype.name}. Only the assistant's words and its ends of turn carry loss."
        where = "after each document" if after else "before each document"
        if before and after:
            where += ", and BOS before it"
        return f"Ids are {self.dtype.name}. The document separator is {boundary_token} (id {boundary_id}), {where}."


def choose_layout(tokenizer: Tokenizer, options: ShardOptions, chatting: ChatShardOptions | None = None) -> Layout:
    if options.format not in FORMATS:
        raise OptionError("format", f"is one of {listed(FORMATS)}, not {options.format!r}.")
    if not re.fullmatch(r"\w[\w.+-]{0,99}", options.prefix):
        raise OptionError("prefix", "must be a plain file name of letters, digits, dots, dashes and underscores.")
    if chatting and chatting.chat:
        return _chat_layout(tokenizer, options, chatting)
    format = FORMATS[options.format]
    dtype = format.dtype(tokenizer.vocab_size)
    if dtype.itemsize > 2 and not format.reads_wide_ids:
        advice = f"{narrowing_advice(tokenizer)} Or choose another format: all the others take them."
        raise TokError(f"{format.trainer} reads uint16 only, and this tokenizer has larger ids. {advice}")
    format.check(options.prefix, options.shard_tokens, dtype)
    marks = _marks(tokenizer, format, options.boundary, options.bos, options.eos)
    warnings = _eos_warnings(tokenizer, format, marks, expects_eos=options.eos and options.boundary is None)
    return Layout(options, format, dtype, marks, (*warnings, *format.tokenizer_warnings(tokenizer)))


def _chat_layout(tokenizer: Tokenizer, options: ShardOptions, chatting: ChatShardOptions) -> Layout:
    if options.format not in CHAT_FORMATS:
        choices = " or ".join(CHAT_FORMATS)
        raise OptionError(
            "format",
            f"must be {choices} with {opt('chat', True)}: {options.format} cannot say which tokens carry loss.",
        )
    format, template = CHAT_FORMATS[options.format](chatting), ChatTemplate.of(tokenizer, chatting)
    encoder = ChatEncoder(tokenizer, template, options.allow_special)
    marks = _marks(tokenizer, format, options.boundary, options.bos, eos=True)
    marks = marks if options.eos else marks._replace(after=())  # the template's ids are all there is, unless asked
    chat = ChatLayout(chatting, encoder, marks.boundary_id if format.pads else None)
    warnings = template.warnings()
    if markers := listed(foreign_markers(template, tokenizer), 6):
        warnings.append(f"The chat template prints markers that {tokenizer.name} has no tokens for: {markers}.")
    return Layout(options, format, format.dtype(tokenizer.vocab_size), marks, tuple(warnings), chat)


def default_boundary(tokenizer: Tokenizer) -> str | None:
    """End-of-text comes before the configured EOS, which in a chat model ends a turn and not a document."""
    return next(
        (name for name in END_OF_TEXT_NAMES if name in tokenizer.backend.special_tokens), tokenizer.config.eos_token
    )


def _marks(tokenizer: Tokenizer, format: Format, boundary: str | None, bos: bool, eos: bool) -> Marks:
    """The boundary alone, where the trainer expects it; or else just the marks asked for."""
    name = default_boundary(tokenizer) if boundary is None else boundary
    if bos and not eos:
        name = boundary or tokenizer.config.bos_token
    before = tuple(tokenizer.bos_eos_ids(bos=bos and (eos or boundary is None), eos=False)[0])
    if name is None or name not in tokenizer.backend.vocab:
        problem = "has no end-of-text token" if name is None else f"has no token {name!r}"
        choices = (
            f" Its special tokens are {listed(tokenizer.backend.special_tokens, 8)}."
            if tokenizer.backend.special_tokens
            else ""
        )
        raise TokError(
            f"{tokenizer.name} {problem}. Name the token that separates documents with {opt('boundary')}.{choices}"
        )
    mark, specials = (tokenizer.backend.vocab[name],), tuple(tokenizer.backend.special_tokens)
    if eos or (format.boundary_after and not bos):
        return Marks(before, mark, mark[0], name, specials)
    return Marks(mark, (), mark[0], name, specials)


def _eos_warnings(tokenizer: Tokenizer, format: Format, marks: Marks, *, expects_eos: bool) -> tuple[str, ...]:
    eos = tokenizer.config.eos_token
    if eos is None or tokenizer.eos_id == marks.boundary_id or not (expects_eos or format.eos_advice):
        return ()
    warning = Wording(
        f"The tokenizer's EOS is {eos} (id {tokenizer.eos_id}), but the document separator in the shards is "
        f"{marks.boundary_token} (id {marks.boundary_id}). To use EOS, export with {opt('boundary', eos)}."
    )
    if format.eos_advice:
        advice = format.eos_advice.format(id=marks.boundary_id)
        warning = Wording(f"{quoted(warning)} Otherwise {advice}, or the trainer will take EOS for the separator.")
    return (warning,)
