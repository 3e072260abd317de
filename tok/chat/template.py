"""Loads a tokenizer's chat template, and renders conversations with it."""

import datetime
import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from tok.base import limits
from tok.base.errors import OptionError, TokError, blamed_on, explain_os_errors, listed
from tok.base.files import digest
from tok.base.messages import Wording, opt, quoted
from tok.base.paths import permitted
from tok.chat.dialect import Dialect
from tok.chat.dialect_detection import detect_dialect
from tok.options.chats import RESERVED_VARIABLES, ChatOptions
from tok.pipeline.conversation import Conversation, Message
from tok.tokenizer.backends.backend import split_at
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer import Tokenizer

_CONTROL_MARKER = re.compile(r"<[|｜][^\s<>]{1,60}>|<<?/?[A-Za-z_]{1,60}[|]?>>?|\[/?[A-Z_]{3,60}\]")


class _TemplateTimeout(TokError):
    """A template has used up its time limit."""


@dataclass(frozen=True, eq=False)
class ChatTemplate:
    """A chat template with one job's options. It holds no vocabulary, so it is cheap to send to a worker."""

    tokenizer_name: str
    source: str
    named_tokens: Mapping[str, str]  # such as bos_token
    special_tokens: tuple[str, ...]
    options: ChatOptions
    date: datetime.date

    @classmethod
    def of(cls, tokenizer: Tokenizer, options: ChatOptions | None = None) -> "ChatTemplate":
        source = tokenizer.config.chat_template
        if not source:
            raise TokError(f"{tokenizer.name} has no chat template. Instruction-tuned models have one: try smollm2.")
        options = options or ChatOptions(chat=True)
        date = datetime.date.fromisoformat(options.template_date) if options.template_date else datetime.date.today()
        special_tokens = tuple(token for token in tokenizer.backend.special_tokens if token)
        return cls(tokenizer.name, source, tokenizer.config.special_tokens_map, special_tokens, options, date)

    @cached_property
    def variables(self) -> frozenset[str]:
        """The names of the variables that the template reads."""
        from tok.chat import sandbox

        return sandbox.variables_of(self.source)

    @cached_property
    def has_generation_tags(self) -> bool:
        from tok.chat import sandbox

        return sandbox.has_generation_tags(self.source)

    @property
    def uses_date(self) -> bool:
        return "strftime_now" in self.variables

    @cached_property
    def fingerprint(self) -> str:
        """A digest of everything that decides the rendered text."""
        options = {each.name: getattr(self.options, each.name) for each in ChatOptions.declared()}
        date = self.date.isoformat() if self.uses_date else None
        return digest(self.source, self.named_tokens, self.special_tokens, options | {"template_date": date})

    @cached_property
    def special_pattern(self) -> re.Pattern[str]:
        """A regex that matches the string of any special token, preferring the longest."""
        longest_first = sorted(self.special_tokens, key=len, reverse=True)
        return re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    @cached_property
    def dialect(self) -> Dialect:
        def try_render(conversation: Conversation, dialect: Dialect) -> str | None:
            try:
                return self.run(dialect.messages(conversation), conversation.tools or None)
            except _TemplateTimeout:  # There are dozens of probes, and each could use up the limit again.
                raise
            except TokError:
                return None

        reasoning_may_be_in_tags = "<think>" in self.source and "reasoning_content" not in self.source
        return detect_dialect(try_render, reasoning_may_be_in_tags=reasoning_may_be_in_tags)

    def warnings(self) -> list[str]:
        if unread := [name for name in self.options.template_var or {} if name not in self.variables]:
            given = Wording(opt("template_var", listed(unread)))
            return [Wording(f"The chat template of {self.tokenizer_name} does not read {quoted(given)}.")]
        return []

    def reads_field(self, role: str, name: str) -> bool:
        """Whether this field, in a message of this role, changes the rendered text."""
        return name in self.source and _reads_field(self, role, name)

    def render(
        self,
        conversation: Conversation,
        *,
        prompt: bool = False,
        around_generation: tuple[str, str] = ("", ""),
        run: Callable[..., str] | None = None,
    ) -> str:
        """Render a conversation. With `prompt`, the text ends with the generation prompt.

        The two strings of `around_generation` are put before and after each `{% generation %}` block. `run` takes
        the place of `sandbox.run`.
        """
        if reserved := conversation.variables.keys() & RESERVED_VARIABLES:
            raise TokError(f"`chat_template_kwargs` sets {min(reserved)!r}, which Tok must set itself.")
        variables = {**conversation.variables, "add_generation_prompt": prompt}
        messages = self.dialect.messages(conversation)
        tools = self.dialect.tools(conversation)
        return self.run(messages, tools, variables, around_generation, run)

    def run(
        self,
        messages: Sequence[Mapping[str, Any]],
        tools: Sequence[Any] | None = None,
        variables: Mapping[str, Any] | None = None,
        around_generation: tuple[str, str] = ("", ""),
        run: Callable[..., str] | None = None,
    ) -> str:
        """Render messages that are already in the template's dialect, as transformers' `apply_chat_template` does."""
        from tok.chat import sandbox

        given = {
            "add_generation_prompt": False,
            "documents": None,
            "strftime_now": self.date.strftime,  # The time of day is always midnight.
            **self.named_tokens,
            **(self.options.template_var or {}),
            **(variables or {}),
            "messages": messages,
            "tools": None if tools is None else list(tools),  # Templates test `tools is not none`.
        }
        try:
            return (run or sandbox.run)(self.source, given, limits.template_seconds(len(messages)), around_generation)
        except Exception as error:  # A template can raise anything that Python can.
            kind = _TemplateTimeout if isinstance(error, TimeoutError) else TokError
            raise kind(f"The chat template of {self.tokenizer_name} failed: {error}") from None


@lru_cache(256)
def _reads_field(template: ChatTemplate, role: str, name: str) -> bool:
    roles = {"system": ("system", "user"), "user": ("user",)}.get(role, ("user", role))

    def render_with(fields: dict[str, Any]) -> str | None:
        messages = tuple(Message(each, "Hello", fields=fields if each == role else {}) for each in roles)
        try:
            return template.render(Conversation(messages))
        except TokError:
            return None

    outputs = {render_with({}), render_with({name: "Quince"}), render_with({name: False})}
    return len(outputs) > 1


def foreign_markers(template: ChatTemplate, tokenizer: Tokenizer) -> list[str]:
    """Return the strings in the template's output that look like special tokens and are not added tokens."""
    exchange = tuple(Message(role, "Hello") for role in ("system", "user", "assistant", "user"))
    rendered = ""
    for messages in (exchange, exchange[1:]):  # Some templates refuse a system message.
        with suppress(TokError):
            rendered += template.render(Conversation(messages), prompt=True)
    between_added_tokens = split_at(tokenizer.backend.added_tokens, rendered)[::2]
    markers = [marker for text in between_added_tokens for marker in _CONTROL_MARKER.findall(text)]
    return list(dict.fromkeys(markers))


@blamed_on("chat_template")
@explain_os_errors()
def read_template(path: str) -> str:
    """Read a template from a Jinja file, or from a JSON file that holds one, such as `chat_template.json`."""
    from tok.chat import sandbox

    try:
        template = permitted(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise TokError(f"The chat template {path} is not UTF-8 (byte {error.start}).") from None
    try:
        stored = json.loads(template)
    except ValueError as error:
        if path.lower().endswith(".json"):
            raise TokError(f"{path} is not valid JSON: {error}.") from None
    else:
        settings = stored if isinstance(stored, dict) else {"chat_template": stored}
        config = Config.read({"chat_template": settings.get("chat_template")}, {}, {})
        template = config.chat_template or ""
    if "{{" not in template and "{%" not in template:
        raise TokError(f"{path} holds no chat template. Give a Jinja file, or a JSON file with a `chat_template`.")
    sandbox.check(template)
    return template


def with_template(tokenizer: Tokenizer, options: ChatOptions) -> Tokenizer:
    """Return the tokenizer with the template that the options name. Raise if chats need one and there is none."""
    if options.chat_template is not None:
        tokenizer = copy(tokenizer)
        tokenizer.config = replace(tokenizer.config, chat_template=read_template(options.chat_template))
    if options.chat and not tokenizer.config.chat_template:
        advice = Wording(
            f"Choose an instruction-tuned model's tokenizer, such as smollm2, or give one with {opt('chat_template')}."
        )
        raise OptionError("chat", f"cannot work: {tokenizer.name} has no chat template. {quoted(advice)}")
    return tokenizer
