"""Maps the repository's folders to import names; everything else is in pyproject.toml."""

from setuptools import find_packages, setup

FOLDERS = {
    "mr_forms": "mr_forms",
    "mr_corpora": "datasets_scripts/mr_corpora",
    "metric_iss": "metric_iss",
    "pointer_parser": "modeling/pointer_parser",
    "mr_demo": "spaces/mr_demo",
    "mrkit": "mrkit",
}
PACKAGES = [
    package
    for name, folder in FOLDERS.items()
    for package in [name, *(f"{name}.{child}" for child in find_packages(folder))]
]
# What `evaluate.load` reads. They have no __init__.py, so they are not found with the others.
METRIC_FOLDERS = ["metric_iss.iss", "mr_forms.scoring.form_match"]
# The pretrained parser, which a wheel holds inside the package.
BASE = {"pointer_parser.base": "modeling/base"}

setup(
    package_dir=FOLDERS | BASE,
    packages=[*PACKAGES, *METRIC_FOLDERS, *BASE],
)
