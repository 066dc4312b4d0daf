"""A parser in a fresh process: from the Hub where mrkit is not installed, and beside the package."""

import json
import subprocess
import sys

import pytest

from mrkit import load_parser
from pointer_parser.remote_code import checkpoint_code
from support.hub import Hub, Repository
from support.servers import serving

pytestmark = pytest.mark.slow

TASK = "example/sql"
TEXTS = ["show trails rated easy", "which are the trails that pass a cave"]

WITHOUT_MRKIT = f"""
import json, pickle, sys
OURS = ["mrkit", "mr_forms", "mr_corpora", "pointer_parser", "penman", "sqlglot", "lark", "text_to_num"]
sys.modules.update(dict.fromkeys(OURS))
import huggingface_hub.utils._http
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoProcessor, pipeline

# Failed requests are tried again, after ever longer waits.
huggingface_hub.utils._http.time.sleep = lambda seconds: None

def by_pipeline(name):
    parser = pickle.loads(pickle.dumps(pipeline("semantic-parsing", model=name, trust_remote_code=True)))
    return [parse["form"] for parse in parser({TEXTS}, task="{TASK}")]

def by_generate(name, auto_class=AutoModel):
    parts = [kind.from_pretrained(name, trust_remote_code=True) for kind in (auto_class, AutoProcessor)]
    model, processor = pickle.loads(pickle.dumps(parts))
    model.save_pretrained("again"), processor.save_pretrained("again")
    inputs = processor({TEXTS}, task="{TASK}", return_tensors="pt")
    return processor.batch_decode(model.generate(**inputs), inputs)

def by_map(name):
    from datasets import Dataset

    parser = pipeline("semantic-parsing", model=name, trust_remote_code=True)
    rows = Dataset.from_dict(dict(text={TEXTS}))
    return list(rows.map(lambda row: parser(row["text"], task="{TASK}"), num_proc=2)["form"])

for line in sys.stdin:
    try:
        print(json.dumps(eval(line), default=repr), flush=True)
    except Exception as error:
        print(json.dumps(f"Failed: {{error}}"), flush=True)
"""


@pytest.fixture
def hub(monkeypatch, tmp_path):
    hub = Hub()
    with serving(hub.handler) as address:
        settings = {"HF_ENDPOINT": address, "HF_HOME": tmp_path / "home", "HF_MODULES_CACHE": tmp_path / "code"}
        for name, value in (settings | {"HF_HUB_DISABLE_XET": 1, "HF_HUB_OFFLINE": 0}).items():
            monkeypatch.setenv(name, str(value))
        yield hub


@pytest.fixture
def ask(hub):
    """Evaluates a line in one process without mrkit, since starting one takes long."""
    command = [sys.executable, "-c", WITHOUT_MRKIT]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(line):
            print(line, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def test_without_mrkit(trained, hub, ask, tmp_path):
    forms = [parse["form"] for parse in load_parser(trained)(TEXTS, task=TASK)]
    files = {path.name: path.read_bytes() for path in trained.iterdir() if path.is_file()}

    def publish(name):
        hub.repositories["model", name] = Repository(False, files)
        return name

    assert ask(f"by_pipeline('{publish('user/parser')}')") == forms
    assert len(hub.requests) <= 25
    assert "trust_remote_code" in ask("AutoProcessor.from_pretrained('user/parser', trust_remote_code=False)")
    assert ask("by_generate('user/parser')") == ask("by_generate('user/parser', AutoModelForSeq2SeqLM)") == forms
    assert {path.name: path.read_text(encoding="utf-8") for path in tmp_path.glob("again/*.py")} == checkpoint_code()

    for index, breaks_at in enumerate(["modeling_pointer.py", "model.safetensors", "tokenizer.json"]):
        name, hub.breaks_at = publish(f"user/parser{index}"), breaks_at
        assert ask(f"by_pipeline('{name}')").startswith("Failed")
        hub.breaks_at, hub.is_broken = None, False
        assert ask(f"by_pipeline('{name}')") == forms

    hub.requests.clear()
    assert ask("by_pipeline('again')") == ask(f"by_map({str(trained)!r})") == forms and not hub.requests


BESIDE = """
import sys
hooks = list(sys.meta_path)
import mrkit, pointer_parser
assert sys.meta_path == hooks and not {"torch", "transformers"} & sys.modules.keys()
import pointer_parser.model
from transformers import AutoModel
print(type(AutoModel.from_pretrained(sys.argv[1])).__module__)
"""


def test_the_package_installs_no_hook_and_its_model_registers_itself(trained):
    assert subprocess.check_output([sys.executable, "-c", BESIDE, trained]) == b"pointer_parser.model.modeling\n"
