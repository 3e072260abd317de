"""Opening tokenizer files and folders, and converting a tokenizer to the files of another library."""
