"""Ids as programs print them: bare, or in a list, a tensor, an array or a tokenizer's dict."""

import re

from tok.base.errors import TokError, excerpt

_IDS_OF_A_DICT = re.compile(r"""(?s)['"](?:input_|token_)?ids['"]\s*:(.*?)(?=['"]\w+['"]\s*:|\}|\Z)""")
_SETTING = r"""\b(?:device|dtype|shape|size)\s*=\s*(?:'[^']*'|"[^"]*"|\([\d, ]*\)|[\w.:]+)"""
_TYPE = r"\b(?:(?:torch|tf|np|numpy)\.)?(?:(?:[tT]ensor|[aA]rray|u?int\d+)(?=\()|Tensor:)"
_WRAPPING = re.compile(rf"{_SETTING}|{_TYPE}|\b(?:numpy|(?:input_)?ids)\s*=|<(?=tf\.)|(?<=\))>|[,;\[\]()]")


def id_words(typed: str) -> list[str]:
    """What is left where the ids stand. Only known wrapping is taken off, so anything else is there to be refused."""
    if "{" in typed:
        if not (values := _IDS_OF_A_DICT.findall(typed)):
            raise TokError("This dict has no 'input_ids'. Paste just the list of ids.")
        typed = " ".join(values)
    words = _WRAPPING.sub(" ", typed).split()
    if "..." in words:
        raise TokError("These ids were printed with some left out (...). Print them whole, with .tolist().")
    return words


def parse_ids(typed: str) -> list[int]:
    words = id_words(typed)
    if strangers := [word for word in words if not re.fullmatch(r"-?[0-9]{1,18}", word)]:
        raise TokError(f"{excerpt(strangers[0])} is not a token id. Ids are whole numbers, between spaces or commas.")
    return list(map(int, words))
