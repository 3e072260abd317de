"""What a MODEL argument stands for."""

from tok.api.load import load
from tok.base.errors import TokError
from tok.tokenizer.tokenizer import Tokenizer
from tok.weights.model import Model, open_model


def tokenizer_of(model: str) -> Tokenizer | None:
    try:
        return load(model)
    except TokError:  # weights often come without a tokenizer
        return None


def model_to_adapt(model: str | None, tokenizer: Tokenizer, given_as: object) -> Model | None:
    """Open the model, if one is named. Where the tokenizer was `given_as` the same name, it is the model's own."""
    if model is None:
        return None
    own = None if given_as == model else tokenizer_of(model)
    return open_model(model, tokenizer, own)
