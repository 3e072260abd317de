"""The rules that decide which tokenizers the fast path can serve, with a module for each model type.

Each rule lists what is known to be safe. A key, flag or step that is not listed leaves the work to the library.
`test_mutated_files.py` and `test_word_path.py` in `tests/tokenizer/` check the lists against that library's results.
"""
