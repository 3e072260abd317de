"""Parses token ids as programs print them: alone, or in a list, a tensor, an array or a tokenizer's dict."""

import re

from tok.base.errors import TokError, excerpt

_IDS_OF_A_DICT = re.compile(r"""(?s)['"](?:input_|token_)?ids['"]\s*:(.*?)(?=['"]\w+['"]\s*:|\}|\Z)""")
_TENSOR_ATTRIBUTE = r"""\b(?:device|dtype|shape|size)\s*=\s*(?:'[^']*'|"[^"]*"|\([\d, ]*\)|[\w.:]+)"""
_TENSOR_TYPE = r"\b(?:(?:torch|tf|np|numpy)\.)?(?:(?:[tT]ensor|[aA]rray|u?int\d+)(?=\()|Tensor:)"
_WRAPPING = re.compile(
    rf"{_TENSOR_ATTRIBUTE}|{_TENSOR_TYPE}|\b(?:numpy|(?:input_)?ids)\s*=|<(?=tf\.)|(?<=\))>|[,;\[\]()]"
)


def id_words(typed: str) -> list[str]:
    """Return the words that stand where ids should. Only known wrapping is removed, so a caller can refuse the rest."""
    if "{" in typed:
        values = _IDS_OF_A_DICT.findall(typed)
        if not values:
            raise TokError("This dict has no 'input_ids'. Paste just the list of ids.")
        typed = " ".join(values)
    words = _WRAPPING.sub(" ", typed).split()
    if "..." in words:
        raise TokError("These ids were printed with some left out (...). Print them whole, with .tolist().")
    return words


def parse_ids(typed: str) -> list[int]:
    words = id_words(typed)
    if invalid := [word for word in words if not re.fullmatch(r"-?[0-9]{1,18}", word)]:
        raise TokError(f"{excerpt(invalid[0])} is not a token id. Ids are whole numbers, between spaces or commas.")
    return list(map(int, words))
