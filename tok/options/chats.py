"""The options of the verbs that put conversations through a chat template."""

import datetime
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tok.base.errors import OptionError, TokError, listed
from tok.base.messages import opt
from tok.options.declaration import OptionGroup, option

ROLES = ("system", "developer", "user", "assistant", "tool", "ipython")
RESERVED_VARIABLES = frozenset(
    ("messages", "tools", "add_generation_prompt", "continue_final_message", "chat_template")
)


def _date(given: Any) -> str:
    try:
        return datetime.date.fromisoformat(str(given).strip()).isoformat()
    except ValueError:
        raise TokError(f"{given!r} is not a date. Write it like 2026-01-31.") from None


@dataclass(frozen=True)
class ChatOptions(OptionGroup):
    heading = "Chats"

    chat: bool = option(False, "Put each conversation through the chat template.", label="Apply the chat template")
    chat_template: str | None = option(
        None,
        "A Jinja template, or a JSON file that holds one.",
        label="Chat template file",
        parse=os.fspath,
        metavar="FILE",
        unset="the tokenizer's",
    )
    train_on: str = option(
        "all",
        "Which of the assistant's turns the model is trained on. Turns that a row marks as untrained stay out.",
        label="Replies to train on",
        choices=("all", "last"),
    )
    role: Mapping[str, str] | None = option(
        None,
        "What a role that Tok does not know stands for, such as bot=assistant.",
        label="Roles",
        metavar="NAME=ROLE",
    )
    template_var: Mapping[str, object] | None = option(
        None,
        "A variable for the template, as JSON or text. A row's chat_template_kwargs wins.",
        label="Template variables",
        metavar="KEY=VALUE",
    )
    template_date: str | None = option(
        None, "The date that the template sees.", parse=_date, metavar="YYYY-MM-DD", unset="the day the job starts"
    )
    allow_omissions: bool = option(
        False,
        "Go on where the template leaves out the tools, a message or reasoning, and count those rows.",
        label="Allow the template to leave things out",
    )

    def validate(self) -> None:
        if not self.chat and (given := self.changed()):
            raise OptionError(next(iter(given)), f"is for conversations, so it needs {opt('chat', True)}.")
        for name, role in (self.role or {}).items():
            if role not in (*ROLES, name):
                raise OptionError(
                    "role",
                    f"maps {name!r} to {role!r}, which is none of {listed(ROLES)}. "
                    f"For a role that the template knows by itself, write {name}={name}.",
                )
        if reserved := RESERVED_VARIABLES & (self.template_var or {}).keys():
            raise OptionError("template_var", f"cannot set {min(reserved)!r}, which Tok sets itself.")
        try:
            json.dumps(self.template_var)
        except (TypeError, ValueError) as error:
            raise OptionError("template_var", f"takes values that JSON can hold: {error}.") from None
