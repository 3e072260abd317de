"""How results are shown, on the command line, by `print` and in a notebook.

Each result has a module here that is named after its class. The module's `describe` yields blocks, which `text.py` and
`notebook.py` lay out, so whatever it yields appears in all three places. Its `headline` is the line in its repr.
Its `charts`, if it has one, serves `.plot()`.
"""
