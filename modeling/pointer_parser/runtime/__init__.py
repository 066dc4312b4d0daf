"""All that a parse needs. It imports only the standard library, numpy and tokenizers, and is saved with a parser."""
