"""transformers' side of the chat export: `chats_peer.py CHATS TOKENIZER`, in the environment of the tests' oracles.

It prints a digest of the ids, which is less work than writing them.
"""

import hashlib
import sys
from array import array
from itertools import islice
from pathlib import Path

import orjson
from transformers import AutoTokenizer

if __name__ == "__main__":
    tokenizer, digest = AutoTokenizer.from_pretrained(sys.argv[2]), hashlib.sha256()
    with Path(sys.argv[1]).open("rb") as lines:
        while batch := [orjson.loads(line)["messages"] for line in islice(lines, 1000)]:
            for ids in tokenizer.apply_chat_template(batch, return_dict=False):
                digest.update(array("H", ids))
    print(digest.hexdigest())
