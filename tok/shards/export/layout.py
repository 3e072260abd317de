"""The layout of an export's shards: their format, id type, separators and packing, checked before any work starts."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tok.base.errors import OptionError, TokError, listed
from tok.base.messages import Wording, opt, quoted
from tok.chat.encoder import ChatEncoder
from tok.chat.template import ChatTemplate, foreign_markers
from tok.options.exporting import ChatShardOptions, ShardOptions
from tok.shards.formats import FORMATS, Format
from tok.shards.formats.base import narrowing_advice
from tok.shards.formats.chats import CHAT_FORMATS
from tok.tokenizer.config import END_OF_TEXT_NAMES
from tok.tokenizer.tokenizer import Tokenizer


class Separators(NamedTuple):
    """The ids around each document, and the one among them that tells documents apart."""

    before: tuple[int, ...]
    after: tuple[int, ...]
    boundary_id: int
    boundary_token: str

    @property
    def per_document(self) -> int:
        return len(self.before) + len(self.after)

    @property
    def all_ids(self) -> list[int]:
        return [self.boundary_id, *self.before, *self.after]


class Packing(NamedTuple):
    seq_len: int
    padding_id: int | None  # where sequences are padded to their full length


@dataclass(frozen=True)
class ChatLayout:
    options: ChatShardOptions
    encoder: ChatEncoder


@dataclass(frozen=True)
class Layout:
    """How ids are laid out in the shards, as the options and the tokenizer decide it."""

    options: ShardOptions
    format: Format
    dtype: np.dtype
    separators: Separators
    warnings: tuple[str, ...] = ()
    chat: ChatLayout | None = None

    @property
    def packing(self) -> Packing | None:
        if not (self.options.pack and self.options.seq_len):
            return None
        return Packing(self.options.seq_len, self.separators.boundary_id if self.format.pads else None)

    @property
    def writes_ids_once(self) -> bool:
        """Whether one process can write the ids straight into the files that become the shards."""
        return self.format.holds_bare_ids and not (self.options.shuffle or self.options.pack)

    def peak_tokens(self, tokens: int) -> int:
        """Return the most ids that lie on disk at one time while so many are exported."""
        if not self.writes_ids_once:
            return tokens * (2 + self.options.shuffle + self.options.pack)  # each step keeps a copy
        size = self.format.shard_size(self.options.shard_tokens)
        cuts = self.format.cuts(tokens, self.options.shard_tokens)
        if self.format.evens_last_shards:  # the last two shards are copied
            return tokens + min(tokens, 3 * size // 2)
        return 2 * tokens if cuts and cuts[0] != size else tokens

    @property
    def description(self) -> str:
        before, after, boundary_id, boundary_token = self.separators
        if self.chat:
            return f"Ids are {self.dtype.name}. Only the assistant's words and its ends of turn carry loss."
        where = "after each document" if after else "before each document"
        if before and after:
            where += ", and BOS before it"
        return f"Ids are {self.dtype.name}. The document separator is {boundary_token} (id {boundary_id}), {where}."


def choose_layout(tokenizer: Tokenizer, options: ShardOptions, chat_options: ChatShardOptions | None = None) -> Layout:
    if options.format not in FORMATS:
        raise OptionError("format", f"is one of {listed(FORMATS)}, not {options.format!r}.")
    if not re.fullmatch(r"\w[\w.+-]{0,99}", options.prefix):
        raise OptionError("prefix", "must be a plain file name of letters, digits, dots, dashes and underscores.")
    if chat_options and chat_options.chat:
        return _chat_layout(tokenizer, options, chat_options)
    format = FORMATS[options.format]
    if options.pack and not format.packs:
        choices = " or ".join(name for name, each in FORMATS.items() if each.packs)
        raise OptionError(
            "format", f"must be {choices} with {opt('pack', True)}: {format.name} cannot say where a sequence ends."
        )
    dtype = format.dtype(tokenizer.vocab_size)
    if dtype.itemsize > 2 and not format.reads_wide_ids:
        advice = f"{narrowing_advice(tokenizer)} Or choose another format: all the others take them."
        raise TokError(f"{format.trainer} reads uint16 only, and this tokenizer has larger ids. {advice}")
    format.check(options.prefix, options.shard_tokens, dtype)
    separators = _separators(tokenizer, format, options.boundary, options.bos, options.eos)
    warnings = _eos_warnings(tokenizer, format, separators, expects_eos=options.eos and options.boundary is None)
    return Layout(options, format, dtype, separators, (*warnings, *format.tokenizer_warnings(tokenizer)))


def _chat_layout(tokenizer: Tokenizer, options: ShardOptions, chat_options: ChatShardOptions) -> Layout:
    if options.format not in CHAT_FORMATS:
        choices = " or ".join(CHAT_FORMATS)
        raise OptionError(
            "format",
            f"must be {choices} with {opt('chat', True)}: {options.format} cannot say which tokens carry loss.",
        )
    format, template = CHAT_FORMATS[options.format], ChatTemplate.of(tokenizer, chat_options)
    encoder = ChatEncoder(tokenizer, template, options.allow_special)
    separators = _separators(tokenizer, format, options.boundary, options.bos, eos=True)
    if not options.eos:  # the template's ids are all there is, unless more are asked for
        separators = separators._replace(after=())
    warnings = template.warnings()
    if markers := listed(foreign_markers(template, tokenizer), 6):
        warnings.append(f"The chat template prints markers that {tokenizer.name} has no tokens for: {markers}.")
    dtype = format.dtype(tokenizer.vocab_size)
    return Layout(options, format, dtype, separators, tuple(warnings), ChatLayout(chat_options, encoder))


def default_separator(tokenizer: Tokenizer) -> str | None:
    """Return the end-of-text token, or else EOS. In a chat model, EOS ends a turn and not a document."""
    for name in END_OF_TEXT_NAMES:
        if name in tokenizer.backend.special_tokens:
            return name
    return tokenizer.config.eos_token


def _separators(tokenizer: Tokenizer, format: Format, boundary: str | None, bos: bool, eos: bool) -> Separators:
    """Return the document separator alone, where the trainer expects it; or else just BOS and EOS as asked for."""
    name = default_separator(tokenizer) if boundary is None else boundary
    if bos and not eos:
        name = boundary or tokenizer.config.opening_token
    elif eos and name is None:
        name = tokenizer.config.closing_token
    before = tuple(tokenizer.bos_eos_ids(bos=bos and (eos or boundary is None), eos=False)[0])
    if name is None or name not in tokenizer.backend.vocab:
        problem = "has no end-of-text token" if name is None else f"has no token {name!r}"
        special_tokens = tokenizer.backend.special_tokens
        choices = f" Its special tokens are {listed(special_tokens, 8)}." if special_tokens else ""
        raise TokError(
            f"{tokenizer.name} {problem}. Name the token that separates documents with {opt('boundary')}.{choices}"
        )
    boundary_id = tokenizer.backend.vocab[name]
    if eos or (format.separator_after and not bos):
        return Separators(before, (boundary_id,), boundary_id, name)
    return Separators((boundary_id,), (), boundary_id, name)


def _eos_warnings(
    tokenizer: Tokenizer, format: Format, separators: Separators, *, expects_eos: bool
) -> tuple[str, ...]:
    eos = tokenizer.config.eos_token
    if eos is None or tokenizer.eos_id == separators.boundary_id or not (expects_eos or format.eos_advice):
        return ()
    warning = Wording(
        f"The tokenizer's EOS is {eos} (id {tokenizer.eos_id}), but the document separator in the shards is "
        f"{separators.boundary_token} (id {separators.boundary_id}). To use EOS, export with {opt('boundary', eos)}."
    )
    if format.eos_advice:
        advice = format.eos_advice.format(id=separators.boundary_id)
        warning = Wording(f"{quoted(warning)} Otherwise {advice}, or the trainer will take EOS for the separator.")
    return (warning,)
