"""A tokenizer's own chat template, with the messages' text told from the template's."""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from tok.base.errors import OptionError, TokError, blamed_on, explain_os_errors
from tok.base.paths import permitted
from tok.options.exporting import ChatOptions
from tok.tokenizer import config as configs
from tok.tokenizer.families.family import split_at
from tok.tokenizer.tokenizer import Tokenizer

Message = Mapping[str, Any]
Spans = list[tuple[int, int]]
Render = Callable[..., str]

_OPEN, _CLOSE = "\ufdd0", "\ufdd1"  # noncharacters, which no real text holds
_MARKER = re.compile(r"<[|｜][^\s<>]{1,60}>|<<?/?[A-Za-z_]{1,60}[|]?>>?|\[/?[A-Z_]{3,60}\]")


class Chat(NamedTuple):
    text: str
    ids: list[int]
    contents: Spans  # the characters that came from messages


def apply_template(tokenizer: Tokenizer, messages: Sequence[Message], *, add_generation_prompt: bool) -> Chat:
    render = partial(renderer(tokenizer), add_generation_prompt=add_generation_prompt)
    text = render(messages)
    contents = _marked_contents(render, messages, text) or _found_contents(messages, text)
    return Chat(text, encode(tokenizer, text, contents), contents)


def foreign_markers(tokenizer: Tokenizer) -> list[str]:
    """What the template prints that looks like a marker, and that is no added token."""
    exchange = [{"role": role, "content": "Hello"} for role in ("system", "user", "assistant", "user")]
    render, printed = partial(renderer(tokenizer), add_generation_prompt=True), ""
    for messages in (exchange, exchange[1:]):  # some templates refuse a system message
        with suppress(TokError):
            printed += render(messages)
    between = split_at(tokenizer.family.added, printed)[::2]
    return list(dict.fromkeys(marker for part in between for marker in _MARKER.findall(part)))


@blamed_on("chat_template")
@explain_os_errors()
def read_template(path: str) -> str:
    from tok.tokenizer.chats import sandbox

    try:
        template = permitted(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise TokError(f"The chat template {path} is not UTF-8 (byte {error.start}).") from None
    sandbox.check(template)
    return template


def with_template(tokenizer: Tokenizer, options: ChatOptions) -> Tokenizer:
    """The tokenizer as a verb with these options uses it."""
    if options.chat_template is not None:
        tokenizer = copy(tokenizer)
        tokenizer.config = replace(tokenizer.config, chat_template=read_template(options.chat_template))
    if options.chat and not tokenizer.config.chat_template:
        advice = "Choose an instruction-tuned model's tokenizer, such as smollm2, or give one with --chat-template."
        raise OptionError("chat", f"cannot work: {tokenizer.name} has no chat template. {advice}")
    return tokenizer


def template_of(tokenizer: Tokenizer) -> str:
    if not tokenizer.config.chat_template:
        raise TokError(f"{tokenizer.name} has no chat template. Instruction-tuned models have one: try smollm2.")
    return tokenizer.config.chat_template


def tagged_spans(tokenizer: Tokenizer, messages: Sequence[Message], tools: Any, text: str) -> Spans:
    """The characters inside the template's own `generation` tags."""
    from tok.tokenizer.chats import sandbox

    if not sandbox.has_generation_tags(template_of(tokenizer)):
        return []
    return _between_marks(renderer(tokenizer, marks_tags=True)(messages, tools=tools), text) or []


def _between_marks(marked: str, text: str) -> Spans | None:
    parts = re.split(f"[{_OPEN}{_CLOSE}]", marked)
    if "".join(parts) != text or len(parts) % 2 == 0:
        return None
    return list(pairwise(accumulate(map(len, parts), initial=0)))[1::2]  # outside and inside by turns


def renderer(tokenizer: Tokenizer, *, marks_tags: bool = False) -> Render:
    from tok.tokenizer.chats import sandbox

    source, roles = template_of(tokenizer), {role: getattr(tokenizer.config, role) or "" for role in configs.ALL_ROLES}

    def render(messages: Sequence[Message], *, tools: Any = None, add_generation_prompt: bool = False) -> str:
        # Templates test `tools is not none`, which an undefined name passes.
        given = {"add_generation_prompt": add_generation_prompt, "tools": tools, "documents": None, **roles}
        try:
            return sandbox.run(source, (_OPEN, _CLOSE) if marks_tags else ("", ""), messages=messages, **given)
        except Exception as error:  # a template can raise anything that Python can
            raise TokError(f"The chat template of {tokenizer.name} failed: {error}") from None

    return render


def _marked_contents(render: Render, messages: Sequence[Message], text: str) -> Spans:
    """Renders again with marks around each message. A mark in whitespace that is trimmed would change the text."""
    contents = [message["content"] for message in messages]

    def found(bounds: Spans) -> Spans | None:
        marked = [
            {**message, "content": f"{own[:start]}{_OPEN}{own[start:end]}{_CLOSE}{own[end:]}" if start < end else own}
            for message, own, (start, end) in zip(messages, contents, bounds, strict=True)
        ]
        return _between_marks(render(marked), text)

    if (whole := found([(0, len(own)) for own in contents])) is not None:
        return whole
    bounds = [(len(own) - len(own.lstrip()), len(own.rstrip())) for own in contents]
    if found(bounds) is None:
        return []

    def widest(index: int, choices: Spans) -> tuple[int, int]:
        """The first that leaves the text as it is. The last is known to."""

        def is_kept(choice: tuple[int, int]) -> bool:
            return found([*bounds[:index], choice, *bounds[index + 1 :]]) is not None

        return choices[bisect_left(choices, True, hi=len(choices) - 1, key=is_kept)]

    for index, own in enumerate(contents):
        start, end = bounds[index] if own.strip() else (0, 0)
        bounds[index] = start, end = widest(index, [(at, end) for at in range(start + 1)])
        bounds[index] = widest(index, [(start, at) for at in range(len(own), end - 1, -1)])
    return found(bounds) or []


def _found_contents(messages: Sequence[Message], text: str) -> Spans:
    """For a template that cuts messages up, so that the marks do not survive."""
    spans, at = [], 0
    for own in (message["content"] for message in messages):
        if own.strip() and (start := text.find(own.strip(), at)) >= 0:
            outer = start - len(own) + len(own.lstrip())
            is_whole = outer >= at and text.startswith(own, outer)
            start, at = (outer, outer + len(own)) if is_whole else (start, start + len(own.strip()))
            spans.append((start, at))
    return spans


def encode(tokenizer: Tokenizer, text: str, contents: Spans) -> list[int]:
    """The template's specials are special. A special's name inside a message is plain text."""
    specials, at = tokenizer.family.specials, 0
    segments: list[str | int] = [""]
    is_quoted = False
    for index, part in enumerate(split_at(specials, text)):
        in_message = any(start < at + len(part) and at < end for start, end in contents)
        if index % 2 and not in_message:
            segments += [specials[part], ""]
        else:
            segments[-1] = f"{segments[-1]}{part}"
            is_quoted |= bool(index % 2)
        at += len(part)
    if not is_quoted:
        return tokenizer.encode(text, allow_special=True)
    return [i for segment in segments for i in ([segment] if isinstance(segment, int) else tokenizer.encode(segment))]
