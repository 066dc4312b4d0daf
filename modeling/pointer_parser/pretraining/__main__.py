import argparse
import gc
import logging

from pointer_parser.pretraining.run import pretrain

if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description="Make mrkit's base. A run that is stopped goes on where it was.")
    arguments.add_argument("folder", help="A new or empty folder, or that of a stopped run.")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("mrkit").setLevel(logging.INFO)
    # The rows are millions of objects, which Python would otherwise search for garbage again and again.
    gc.set_threshold(200_000, 50, 1000)
    pretrain(arguments.parse_args().folder)
