"""What the first bytes of a file show: that it is binary, or that it is text which needs `--encoding`."""

import codecs
import re

from tok.base.messages import opt
from tok.pipeline.diagnostics import Unreadable

BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
PDF_MAGIC = b"%PDF-"  # a PDF need not have a NUL near its start
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x19\x1c-\x1f]")  # less whitespace, escape and the end mark of DOS


def is_binary(head: bytes, encoding: str, *, expects_text: bool) -> bool:
    """Whether a file is binary. Where text is expected a few NULs are allowed, since database exports leave them."""
    if head.startswith(PDF_MAGIC):
        return True
    if head.startswith(BYTE_ORDER_MARKS):
        return False
    if b"\0" in head:
        return not expects_text or _has_many_controls(head)
    # A short binary file may have no NUL.
    return not expects_text and _decoded(head, encoding) is None and _has_many_controls(head)


def refuse_wide_text(head: bytes, *, expects_text: bool) -> None:
    """Refuse UTF-32, and UTF-16 with no byte-order mark, which would pass for binary or for text with NULs."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        raise Unreadable(f"it is UTF-32. Say so with {opt('encoding', 'utf-32')}.")
    if b"\0" not in head or head.startswith(BYTE_ORDER_MARKS):
        return
    encoding = next((each for each in ("utf-32-le", "utf-32-be") if _is_text(head, each)), None)
    if not encoding and (guess := _utf16_by_nuls(head)) and (expects_text or _is_text(head, guess)):
        encoding = guess
    if encoding:
        name = encoding[:-3].upper()
        raise Unreadable(f"it looks like {name} with no byte-order mark. Say so with {opt('encoding', encoding)}.")


def _utf16_by_nuls(head: bytes) -> str | None:
    """Return the kind of UTF-16 that the bytes look like, if any. Its spaces and Latin letters each have a NUL."""
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) <= max(2, len(head) // 100, 10 * min(even, odd)):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _is_text(head: bytes, encoding: str) -> bool:
    """Whether bytes decode with no control characters, which an array of small numbers would have."""
    text = _decoded(head, encoding)
    return bool(text and not _CONTROL.search(text))


def _decoded(head: bytes, encoding: str) -> str | None:
    try:
        return codecs.getincrementaldecoder(encoding)().decode(head)  # which lets the last character be cut short
    except UnicodeError:
        return None


def _has_many_controls(head: bytes) -> bool:
    return len(_CONTROL.findall(head.decode("latin-1"))) > len(head) // 20  # random bytes have twice as many
