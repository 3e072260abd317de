"""Shows one finding of a tokenizer's check as a notice."""

from tok.analysis.check.findings import Finding
from tok.app.widgets import show
from tok.base.messages import Wording, quoted

# These are the headings of the findings whose codes would not do as headings.
_TOPICS = {
    "few-documents": "Tokens from few documents",
    "id-gaps": "Gaps in the ids",
    "llama-cpp": "llama.cpp",
    "normalises": "Normalisation",
    "secret-like": "Possible secrets",
    "special-in-text": "Special tokens in text",
    "uint16": "Size of an id",
    "under-trained": "Under-trained tokens",
    "unreachable": "Unreachable tokens",
    "unused": "Unused tokens",
}


def notice(finding: Finding) -> None:
    topic = _TOPICS.get(finding.code, finding.code.replace("-", " ").capitalize())
    message = Wording(f"{finding.message}\n{quoted(finding.advice)}".strip())
    show.notice(finding.severity, message, topic)  # type: ignore[arg-type]
