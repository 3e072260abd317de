"""`tok convert`."""

from tok.cli.command import Output, command
from tok.cli.output import as_json
from tok.display.text import paragraphs
from tok.requests.vocabulary import ConvertRequest


@command(ConvertRequest)
def convert(request: ConvertRequest, json: bool) -> Output:
    """Import a tokenizer, or write it for another library.

    \b
      tok convert cl100k_base -o cl100k/
      tok convert original/tokenizer.model --preset llama3 --name llama
      tok convert mine --to tiktoken -o ranks/
    """
    from tok.api.convert import run, usage
    from tok.api.names import Destination

    destination = Destination(request.saving, str(request.tokenizer))
    tokenizer, files = run(request)
    folder = destination.write(files)
    if json:
        return as_json({"path": folder, "vocab_size": tokenizer.vocab_size, "kind": tokenizer.kind})
    saved = f"Saved a {tokenizer.kind} tokenizer of {tokenizer.vocab_size:,} tokens to {folder}"
    return paragraphs(saved, usage(tokenizer, files, folder))
