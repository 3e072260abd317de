"""Editing a vocabulary: renaming, cutting, pruning and extending it, with a class for each model type."""

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.vocabulary.bpe import BpeVocabulary
from tok.tokenizer.vocabulary.byte_level_bpe import ByteLevelBpeVocabulary
from tok.tokenizer.vocabulary.character_bpe import CharacterBpeVocabulary
from tok.tokenizer.vocabulary.editable import EditableVocabulary
from tok.tokenizer.vocabulary.json_file import JsonVocabulary
from tok.tokenizer.vocabulary.sentencepiece_model import SentencePieceVocabulary
from tok.tokenizer.vocabulary.unigram import UnigramVocabulary
from tok.tokenizer.vocabulary.wordpiece import WordPieceVocabulary

# The first class that handles a backend is used, so the more specific ones come first.
MODEL_TYPES = (
    ByteLevelBpeVocabulary,
    CharacterBpeVocabulary,
    BpeVocabulary,
    UnigramVocabulary,
    WordPieceVocabulary,
    JsonVocabulary,
    SentencePieceVocabulary,
    EditableVocabulary,
)


def vocabulary_of(backend: Backend) -> EditableVocabulary:
    """Return the editable vocabulary of the backend's model type."""
    model_type = next(model_type for model_type in MODEL_TYPES if model_type.handles(backend))
    return model_type(backend)
