"""Named corpora, tokenizers, exports, measurements and jobs, as plain folders and versioned JSON under TOK_HOME."""
