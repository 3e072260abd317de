"""The names that data sets give to the speakers of a conversation."""

from tok.options.chats import ROLES

RESULT_ROLES = ("tool", "ipython")
CALLING_ROLES = ("function_call", "tool_call")  # whose content is the JSON of a call
_ALIASES = {
    **dict.fromkeys(("human", "prompter"), "user"),
    **dict.fromkeys(("gpt", "model", "chatgpt", *CALLING_ROLES), "assistant"),
    **dict.fromkeys(("observation", "environment", "function", "function_response", "tool_response"), "tool"),
}


def usual_role(name: str) -> str | None:
    """Return the one of `ROLES` that a role's name stands for, if Tok knows it."""
    name = name.strip().lower()
    return name if name in ROLES else _ALIASES.get(name)
