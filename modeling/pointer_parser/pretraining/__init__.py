"""Making the base: `python -m pointer_parser.pretraining FOLDER`."""
