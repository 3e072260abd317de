"""The tokens, such as BOS and EOS, that other libraries put around a text. Tok itself adds nothing unless asked."""

from typing import NamedTuple

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json import spec as specs


class Wrapping(NamedTuple):
    """The ids that go before and after one text."""

    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()

    @classmethod
    def of(cls, backend: Backend, config: Config) -> "Wrapping":
        """Read the wrapping from a `tokenizer.json`'s post-processor, or for any other file from the settings."""
        if isinstance(backend, TokenizersBackend):
            return cls._of_post_processor(backend.spec.get("post_processor"))
        flags = {flag: bool(config.settings.get(flag)) for flag in ("add_bos_token", "add_eos_token")}
        return cls._of_flags(backend, config, **flags)

    @classmethod
    def _of_flags(cls, backend: Backend, config: Config, *, add_bos_token: bool, add_eos_token: bool) -> "Wrapping":
        before = (backend.vocab[config.bos_token],) if add_bos_token and config.bos_token else ()
        after = (backend.vocab[config.eos_token],) if add_eos_token and config.eos_token else ()
        return cls(before, after)

    @classmethod
    def _of_post_processor(cls, post_processor: specs.Step | None) -> "Wrapping":
        before: list[int] = []
        after: list[int] = []
        for step in specs.steps(post_processor):
            step_before, step_after = _ids_added_by(step)
            before = step_before + before
            after = after + step_after
        return cls(tuple(before), tuple(after))

    def __str__(self) -> str:
        return " ".join(map(str, (*self.before, "TEXT", *self.after)))

    @property
    def flags(self) -> dict[str, bool]:
        """The nearest settings for a file that can only switch BOS and EOS on or off."""
        return {"add_bos_token": bool(self.before), "add_eos_token": bool(self.after)}

    def changes_as_flags(self, backend: Backend, config: Config) -> list[str]:
        """Return a sentence on how `flags` would wrap a text differently, or nothing if they would not."""
        written = self._of_flags(backend, config, **self.flags)
        if written == self:
            return []
        return [f"only its BOS and EOS can be put around a text there. For example, {self} would become {written}."]

    def applied_to(self, backend: TokenizersBackend) -> TokenizersBackend:
        """Return the backend with a post-processor that adds these ids."""
        if not (self.before or self.after):
            return backend
        ids = (*self.before, *self.after)
        tokens = {str(token_id): (backend.token_strings[token_id] or "", token_id) for token_id in ids}
        first = str(self).replace("TEXT", "A")
        second = str(self).replace("TEXT", "B")
        if backend.model_type == "WordPiece":  # BERT has one [CLS] for a pair of texts.
            second = second[second.index("B") :]
        post_processor = building.template_processor(first, f"{first} {second}", tokens)
        return TokenizersBackend.of(backend.spec | {"post_processor": post_processor})


def _ids_added_by(step: specs.Step) -> tuple[list[int], list[int]]:
    """Return the ids that one step of a post-processor puts before and after a text."""
    if "cls" in step:  # This is BertProcessing or RobertaProcessing.
        return [step["cls"][1]], [step["sep"][1]]
    if "special_tokens" not in step:
        return [], []
    runs: list[list[int]] = [[]]
    for item in step["single"]:
        if token := item.get("SpecialToken"):
            runs[-1] += step["special_tokens"][token["id"]]["ids"]
        else:
            runs.append([])
    return runs[0], runs[-1]
