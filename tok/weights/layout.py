"""Which of a model's tensors have a row for each token, and whether those rows belong to a tokenizer."""

import re
from collections.abc import Collection

from tok.base.errors import OptionError, listed
from tok.base.units import counted
from tok.tokenizer.tokenizer import Tokenizer
from tok.weights.safetensors import Tensor

OUTPUT_MATRIX = re.compile(
    r"(^|\.)(\w*lm_head(\.\w+)?|head|output|output_layer|output_projection|embed_out|unembed\w*|proj_out|ff_out"
    r"|predictions\.decoder|vocab_projector|^decoder|lm_loss)\.weight$"
)
INPUT_MATRIX = re.compile(
    r"(^|\.)(wte|shared|embed|emb|embed_in|embed_tokens|tokens_embed|(\w+_)?embeddings?)\.weight$"
)
# A layer's own tensors, and the tables of what is not text. Some have the same names, or the same shape.
UNRELATED = re.compile(
    r"\.\d+\.|^\d+\.|audio|speech|codec|vision|visual|image|patch|position|pos_emb|wpe|type_emb|per_layer|(^|\.)mtp"
)
# These have a row for each token all the same: Gemma's second table, and the copies for multi-token prediction.
_FURTHER_MATRIX = re.compile(r"\.(embed_tokens_per_layer|\d+\.embed_tokens|shared_head\.head)\.weight$")

_FIT_ADVICE = "Give the tokenizer that the model was trained with."


def fits(tokenizer: Tokenizer, rows: int) -> bool:
    """Say whether an embedding matrix with this many rows can belong to the tokenizer.

    A matrix is padded to a round size, and may have no rows for the last added tokens, as in Gemma 3 1B.
    """
    size = tokenizer.vocab_size
    added = set(tokenizer.backend.added_tokens.values())
    return added.issuperset(range(rows, size)) and rows <= 1.03 * size + 128


def check_fit(tokenizer: Tokenizer, matrix_name: str, rows: int, own: Tokenizer | None) -> None:
    """Refuse a matrix of another vocabulary. `own` is the model's tokenizer, since two can be of one size."""
    if not fits(tokenizer, rows):
        raise misfit(f"{matrix_name} has {rows:,} rows, and {tokenizer.name} has {tokenizer.vocab_size:,} tokens")
    if own:
        added = {*own.backend.added_tokens.values(), *tokenizer.backend.added_tokens.values()}
        pairs = enumerate(zip(own.backend.token_bytes, tokenizer.backend.token_bytes, strict=False))
        if differing := sum(theirs != ours and token_id not in added for token_id, (theirs, ours) in pairs):
            raise misfit(f"its own tokenizer and {tokenizer.name} differ at {counted(differing, 'id')}")


def misfit(problem: str) -> OptionError:
    return OptionError("model", f"does not fit the vocabulary: {problem}. {_FIT_ADVICE}")


def unsure(problem: str) -> OptionError:
    advice = "Adapt the tokenizer alone, and carry the weights over by its id_map.json"
    return OptionError("model", f"has a layout that Tok cannot be sure of: {problem}. {advice}.")


def input_matrix(tensors: Collection[Tensor], tokenizer: Tokenizer) -> Tensor:
    """Return the embeddings of the tokenizer's tokens. If no matrix fits, return the likeliest, for `check_fit`."""
    matrices = [tensor for tensor in tensors if _is_named_matrix(tensor)]
    fitting = [matrix for matrix in matrices if fits(tokenizer, matrix.shape[0])]
    if len({matrix.shape[0] for matrix in fitting}) > 1:
        sizes = listed((f"{matrix.name} has {matrix.shape[0]:,} rows" for matrix in fitting), 4)
        raise unsure(f"its matrices differ in size, as {sizes}")
    inputs = [matrix for matrix in matrices if INPUT_MATRIX.search(matrix.name)]
    if not inputs:
        raise unsure("none of its tensors has the name of an embedding matrix")
    return max(inputs, key=lambda matrix: (matrix in fitting, matrix.shape[0]))


def token_tensors(tensors: Collection[Tensor], rows: int, other_sizes: Collection[int]) -> list[Tensor]:
    """Return every matrix and bias that has a row for each token, and refuse a tensor that might have.

    `other_sizes` are those that the configuration gives to other things, such as a layer's width.
    """
    found = []
    for tensor in tensors:
        if rows not in tensor.shape:
            continue
        is_matrix = _is_named_matrix(tensor) or _FURTHER_MATRIX.search(tensor.name)
        if (is_matrix and tensor.shape[0] == rows) or _is_output_bias(tensor, rows):
            found.append(tensor)
        elif not (UNRELATED.search(tensor.name) and rows in other_sizes):
            raise unsure(f"{tensor.name} is as long as the vocabulary, and is no matrix or bias that Tok knows")
    return found


def _is_named_matrix(tensor: Tensor) -> bool:
    if len(tensor.shape) != 2 or UNRELATED.search(tensor.name):
        return False
    return bool(INPUT_MATRIX.search(tensor.name) or OUTPUT_MATRIX.search(tensor.name))


def _is_output_bias(tensor: Tensor, rows: int) -> bool:
    has_shape = tensor.shape in ((rows,), (1, rows))  # The second is that of BART's final_logits_bias.
    return has_shape and tensor.name.endswith("bias") and not UNRELATED.search(tensor.name)
