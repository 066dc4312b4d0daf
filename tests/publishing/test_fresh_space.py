"""An assembled Space, built and started as the Hub does it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from gradio_client import Client

from support.forms import FIVE_FORMS


@pytest.mark.network
def test_it_starts_on_its_own_requirements(mrkit, trained):
    mrkit("publish", "space", "user/demo", "--model", trained, "--dry-run", "--output", "space")
    python = str(Path("fresh/bin/python").absolute())
    environment = {name: setting for name, setting in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "fresh"], check=True)
    install = ["--python", python, "install", "--quiet", "--no-compile", "--requirement", "space/requirements.txt"]
    subprocess.run([sys.executable, "-m", "pip", *install], env=environment, check=True)
    assert not list(Path("fresh").glob("lib/*/site-packages/torch"))

    with subprocess.Popen([python, "-u", "app.py"], cwd="space", env=environment, stdout=subprocess.PIPE) as app:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", app.stdout.readline().decode())[0]
            client = Client(address, verbose=False, analytics_enabled=False)
            parse = client.predict("show trails rated easy", "example/funql", api_name="/parse_json")
            assert parse["form"] == "answer(trail(rated(ratingid('easy'))))"
            # These have the readers with libraries or files of their own.
            forms = {"funql": FIVE_FORMS, "amr": ["(b / boat)"], "sparql": ["ASK { ?b a :Boat }"], "sql": ["SELECT 1"]}
            notations = {mr: {"mr": mr, "forms": listed} for mr, listed in forms.items()}
            assert client.predict(notations, k=2, api_name="/compare_json")["results"]["funql"]["iss"] == 2.0
            assert "joins" in client.predict("example/sql", api_name="/advise_json")["advice"]
        finally:
            app.terminate()
