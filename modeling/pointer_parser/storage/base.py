"""The base: the pretrained parser that is installed with mrkit."""

from __future__ import annotations

from pathlib import Path

from mr_forms import MrkitError

# It may stand wherever a parser's folder does.
BASE = "base"
REMEDY = "Install mrkit again. To train without it, add --base none."
# For the card of every parser that holds its weights.
CREDIT = """\
mrkit's base is all-MiniLM-L6-v2 (Apache 2.0), trained on MASSIVE (FitzGerald et al. 2022) and Restaurants-8k (Coope et
al. 2020), both CC BY 4.0; CLINC150 (Larson et al. 2019), CC BY 3.0; Seal-Tools (Wu et al. 2024), Apache 2.0; and TOPv2
(Chen et al. 2020) and SGD with SGD-X (Rastogi et al. 2020; Lee et al. 2022), both CC BY-SA 4.0.
All of those allow commercial use. The last two are share-alike, so treat weights that come from the base as
CC BY-SA 4.0: whoever passes them on keeps this credit and that licence. Running or serving them asks for neither, and
the licence is not on your rows or your program. `mrkit train --base none` makes a parser without those weights."""


def base_folder() -> Path:
    """A wheel has it inside this package, and a clone beside it."""
    package = Path(__file__).parents[1]
    folder = package.parent / BASE if package.parent.name == "modeling" else package / BASE
    if not (folder / "config.json").is_file():
        raise MrkitError(f"mrkit's base is missing from {folder}. {REMEDY}")
    return folder
