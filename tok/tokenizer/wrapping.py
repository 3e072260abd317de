"""The tokens, such as BOS and EOS, that other libraries put around a text. Tok itself adds nothing unasked."""

from typing import NamedTuple

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer_json import spec as specs


class Wrapping(NamedTuple):
    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()

    @classmethod
    def of(cls, backend: Backend, config: Config) -> "Wrapping":
        """A tokenizer.json says it in its post-processor, and any other file leaves it to the settings."""
        if isinstance(backend, TokenizersBackend):
            return cls._of_processor(backend.spec.get("post_processor"))
        flags = {flag: bool(config.settings.get(flag)) for flag in ("add_bos_token", "add_eos_token")}
        return cls.of_flags(backend, config, **flags)

    @classmethod
    def of_flags(cls, backend: Backend, config: Config, *, add_bos_token: bool, add_eos_token: bool) -> "Wrapping":
        before = (backend.vocab[config.bos_token],) if add_bos_token and config.bos_token else ()
        after = (backend.vocab[config.eos_token],) if add_eos_token and config.eos_token else ()
        return cls(before, after)

    @classmethod
    def _of_processor(cls, processor: specs.Spec | None) -> "Wrapping":
        before: list[int] = []
        after: list[int] = []
        for step in specs.steps(processor):
            if "cls" in step:  # BERT's and RoBERTa's
                before, after = [step["cls"][1], *before], [*after, step["sep"][1]]
            elif "special_tokens" in step:
                sides: list[list[int]] = [[]]
                for item in step["single"]:
                    if mark := item.get("SpecialToken"):
                        sides[-1] += step["special_tokens"][mark["id"]]["ids"]
                    else:
                        sides.append([])
                before, after = [*sides[0], *before], [*after, *sides[-1]]
        return cls(tuple(before), tuple(after))

    def __str__(self) -> str:
        return " ".join(map(str, (*self.before, "TEXT", *self.after)))

    @property
    def flags(self) -> dict[str, bool]:
        """As near as a file can say it that knows only BOS and EOS."""
        return {"add_bos_token": bool(self.before), "add_eos_token": bool(self.after)}

    def changes_as_flags(self, backend: Backend, config: Config) -> list[str]:
        """Why the flags would wrap a text otherwise, if they would."""
        if (written := self.of_flags(backend, config, **self.flags)) == self:
            return []
        return [f"only its BOS and EOS can be put around a text there. For example, {self} would become {written}."]

    def applied_to(self, backend: TokenizersBackend) -> TokenizersBackend:
        if not (self.before or self.after):
            return backend
        marks = {str(i): (backend.token_strings[i] or "", i) for i in (*self.before, *self.after)}
        first, second = (str(self).replace("TEXT", text) for text in "AB")
        if backend.model_type == "WordPiece":  # BERT has one [CLS] for a pair of texts
            second = second[second.index("B") :]
        processor = specs.template_processor(first, f"{first} {second}", marks)
        return TokenizersBackend.of(backend.spec | {"post_processor": processor})
