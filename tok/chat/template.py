"""A tokenizer's chat template, set up for one job."""

import datetime
import json
import re
from collections.abc import Mapping, Sequence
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
from tok.chat.dialect import Dialect, find_dialect
from tok.options.chats import RESERVED_VARIABLES, ChatOptions
from tok.pipeline.conversation import Conversation, Message
from tok.tokenizer.backends.backend import split_at
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer import Tokenizer

_MARKER = re.compile(r"<[|｜][^\s<>]{1,60}>|<<?/?[A-Za-z_]{1,60}[|]?>>?|\[/?[A-Z_]{3,60}\]")


@dataclass(frozen=True, eq=False)
class ChatTemplate:
    """It holds no vocabulary, so is cheap to keep and to send to a worker."""

    tokenizer_name: str
    source: str
    named_tokens: Mapping[str, str]  # such as bos_token
    special_tokens: tuple[str, ...]
    options: ChatOptions
    date: datetime.date

    @classmethod
    def of(cls, tokenizer: Tokenizer, options: ChatOptions | None = None) -> "ChatTemplate":
        if not (source := tokenizer.config.chat_template):
            raise TokError(f"{tokenizer.name} has no chat template. Instruction-tuned models have one: try smollm2.")
        options = options or ChatOptions(chat=True)
        date = datetime.date.fromisoformat(options.template_date) if options.template_date else datetime.date.today()
        specials = tuple(filter(None, tokenizer.backend.special_tokens))
        return cls(tokenizer.name, source, tokenizer.config.special_tokens_map, specials, options, date)

    @cached_property
    def variables(self) -> frozenset[str]:
        """The names that it reads."""
        from tok.chat import sandbox

        return sandbox.variables_of(self.source)

    @property
    def prints_date(self) -> bool:
        return "strftime_now" in self.variables

    @property
    def fingerprint(self) -> str:
        """Of all that decides what it prints."""
        options = {each.name: getattr(self.options, each.name) for each in ChatOptions.declared()}
        date = self.date.isoformat() if self.prints_date else None
        return digest(self.source, self.named_tokens, self.special_tokens, options | {"template_date": date})

    @cached_property
    def special_pattern(self) -> re.Pattern[str]:
        longest_first = sorted(self.special_tokens, key=len, reverse=True)
        return re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    @cached_property
    def dialect(self) -> Dialect:
        def attempt(conversation: Conversation, dialect: Dialect) -> str | None:
            with suppress(TokError):
                return self.run(dialect.messages(conversation), conversation.tools or None)
            return None

        reasons_in_content = "<think>" in self.source and "reasoning_content" not in self.source
        return find_dialect(attempt, reasons_in_content=reasons_in_content)

    def warnings(self) -> list[str]:
        if unread := [name for name in self.options.template_var or {} if name not in self.variables]:
            given = Wording(opt("template_var", listed(unread)))
            return [Wording(f"The chat template of {self.tokenizer_name} does not read {quoted(given)}.")]
        return []

    def reads_field(self, role: str, name: str) -> bool:
        """Whether such a field of a message changes what it prints."""
        return name in self.source and _reads_field(self, role, name)

    def render(self, conversation: Conversation, *, prompt: bool = False, tag_marks: tuple[str, str] = ("", "")) -> str:
        """With `prompt` the text ends where the assistant is to go on. `tag_marks` go around `generation` blocks."""
        if reserved := conversation.variables.keys() & RESERVED_VARIABLES:
            raise TokError(f"`chat_template_kwargs` sets {min(reserved)!r}, which Tok must set itself.")
        variables = {**conversation.variables, "add_generation_prompt": prompt}
        messages, tools = self.dialect.messages(conversation), self.dialect.tools(conversation)
        return self.run(messages, tools, variables, tag_marks)

    def run(
        self,
        messages: Sequence[Mapping[str, Any]],
        tools: Sequence[Any] | None = None,
        variables: Mapping[str, Any] | None = None,
        tag_marks: tuple[str, str] = ("", ""),
    ) -> str:
        """On messages that are in the template's own form, as transformers' `apply_chat_template` takes them."""
        from tok.chat import sandbox

        given = {
            "add_generation_prompt": False,
            "documents": None,
            "strftime_now": self._strftime,
            **self.named_tokens,
            **(self.options.template_var or {}),
            **(variables or {}),
            "messages": messages,
            "tools": None if tools is None else list(tools),  # templates test `tools is not none`
        }
        try:
            return sandbox.run(self.source, given, limits.template_seconds(len(messages)), tag_marks)
        except Exception as error:  # a template can raise anything that Python can
            raise TokError(f"The chat template of {self.tokenizer_name} failed: {error}") from None

    def _strftime(self, layout: str) -> str:
        return self.date.strftime(layout)  # the time of day is midnight


@lru_cache(256)
def _reads_field(template: ChatTemplate, role: str, name: str) -> bool:
    def printed(fields: dict[str, Any]) -> str | None:
        roles = {"system": ("system", "user"), "user": ("user",)}.get(role, ("user", role))
        messages = tuple(Message(each, "Hello", fields=fields if each == role else {}) for each in roles)
        with suppress(TokError):
            return template.render(Conversation(messages))
        return None

    return len({printed({}), printed({name: "Quince"}), printed({name: False})}) > 1


def foreign_markers(tokenizer: Tokenizer) -> list[str]:
    """What the template prints that looks like a marker, and that is no added token."""
    template, printed = ChatTemplate.of(tokenizer), ""
    exchange = tuple(Message(role, "Hello") for role in ("system", "user", "assistant", "user"))
    for messages in (exchange, exchange[1:]):  # some templates refuse a system message
        with suppress(TokError):
            printed += template.render(Conversation(messages), prompt=True)
    between = split_at(tokenizer.backend.added_tokens, printed)[::2]
    return list(dict.fromkeys(marker for part in between for marker in _MARKER.findall(part)))


@blamed_on("chat_template")
@explain_os_errors()
def read_template(path: str) -> str:
    """From a Jinja file, or from a JSON file that holds one, as `chat_template.json` does."""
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
        template = Config.read({"chat_template": settings.get("chat_template")}, {}, {}).chat_template or ""
    if "{{" not in template and "{%" not in template:
        raise TokError(f"{path} holds no chat template. Give a Jinja file, or a JSON file with a `chat_template`.")
    sandbox.check(template)
    return template


def with_template(tokenizer: Tokenizer, options: ChatOptions) -> Tokenizer:
    """The tokenizer as a verb with these options uses it."""
    if options.chat_template is not None:
        tokenizer = copy(tokenizer)
        tokenizer.config = replace(tokenizer.config, chat_template=read_template(options.chat_template))
    if options.chat and not tokenizer.config.chat_template:
        advice = Wording(
            f"Choose an instruction-tuned model's tokenizer, such as smollm2, or give one with {opt('chat_template')}."
        )
        raise OptionError("chat", f"cannot work: {tokenizer.name} has no chat template. {quoted(advice)}")
    return tokenizer
