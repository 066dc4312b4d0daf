"""The processor and `generate`, alone and under Seq2SeqTrainer."""

from pathlib import Path

import pytest
import torch
from datasets import Dataset
from transformers import (
    AutoModel,
    AutoModelForSeq2SeqLM,
    AutoProcessor,
    DataCollatorForSeq2Seq,
    GenerationConfig,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    pipeline,
)

from mr_corpora.source import parse_source
from pointer_parser import PointerParser, PointerProcessor
from pointer_parser.model import SemanticParsingPipeline

TASK = "example/sql"
ROWS = parse_source(TASK).rows("test")[:10]
TEXTS, TARGETS = [row.utterance for row in ROWS], [row.target for row in ROWS]


@pytest.fixture(scope="module")
def model(trained):
    return AutoModel.from_pretrained(trained)


@pytest.fixture(scope="module")
def processor(trained):
    return AutoProcessor.from_pretrained(trained)


@pytest.fixture(scope="module")
def parser(trained):
    return pipeline("semantic-parsing", model=trained)


@pytest.fixture
def inputs(processor):
    return processor(TEXTS, task=TASK, return_tensors="pt")


def forms_of(parses):
    return [parse["form"] for parse in parses]


def test_generate_gives_the_pipelines_forms(model, processor, parser):
    texts = [*TEXTS, "  Show  trails in\tZoë's [SEP] park \0 ", "quiz me on q 9 z", "show trails " * 200]
    inputs = processor(texts, task=TASK, return_tensors="pt", padding=True, truncation=True).to("cpu")
    outputs = model.generate(**inputs)
    assert (type(model), type(processor)) == (PointerParser, PointerProcessor)
    assert outputs.dtype == torch.long and len(outputs) == len(texts)
    forms = forms_of(parser(texts, task=TASK))
    assert processor.batch_decode(outputs, inputs, skip_special_tokens=True) == forms
    assert processor.batch_decode(outputs.numpy(), texts, task=TASK) == forms
    assert processor.decode(outputs[0], texts[0], TASK) == forms[0]


def test_each_row_gets_as_many_sequences_as_are_asked_for(model, processor, parser, inputs):
    forms = processor.batch_decode(model.generate(**inputs, num_beams=4, num_return_sequences=3), inputs)
    assert len(forms) == 3 * len(TEXTS) and forms[::3] == forms_of(parser(TEXTS, task=TASK))
    assert forms[1] == parser(TEXTS[0], task=TASK, n_best=2)["alternatives"][1]["form"]
    assert len(model.generate(**inputs, num_return_sequences=64, max_new_tokens=1)) == 64 * len(TEXTS)


def test_options_outrank_a_generation_config_and_that_the_models_own(trained, processor):
    inputs = processor(TEXTS, task="example/funql", return_tensors="pt")
    model = AutoModel.from_pretrained(trained)
    model.generation_config.max_new_tokens = 3
    config = GenerationConfig(max_length=2, num_beams=2, num_return_sequences=2)
    assert model.generate(**inputs).shape == (10, 3)
    assert model.generate(**inputs, generation_config=config).shape == (20, 2)
    assert model.generate(**inputs, generation_config=config, max_new_tokens=1).shape == (20, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"do_sample": True}, "does not sample"),
        ({"no_repeat_ngram_size": 2}, "no option 'no_repeat_ngram_size'"),
        ({"num_beams": 1000}, "from 1 to 64"),
        ({"max_new_tokens": 0}, "above 0"),
    ],
)
def test_what_the_search_cannot_do_is_refused(model, inputs, options, message):
    with pytest.raises(ValueError, match=message):
        model.generate(**inputs, **options)


def test_targets_become_labels_and_come_back(model, processor):
    inputs = processor(TEXTS, text_target=TARGETS, task=TASK, return_tensors="pt")
    with torch.no_grad():
        assert 0 < model(**inputs).loss < 1
    assert processor.batch_decode(inputs["labels"], inputs) == TARGETS
    one = processor("show huts", text_target="SELECT hut.beds FROM hut", task=TASK)
    assert "UNK" in processor.decode(one["labels"], one)


def test_ids_with_the_wrong_inputs_are_refused(processor):
    labels = processor("show trails in juniper park", "answer(parkid('juniper'))", "example/funql")["labels"]
    for inputs, message in [(None, "give those too"), (TEXTS[:3], "cannot come from"), (["hi"], "not the action ids")]:
        with pytest.raises(ValueError, match=message):
            processor.batch_decode([labels], inputs, "example/funql")


@pytest.mark.parametrize("config", [None, GenerationConfig(num_return_sequences=1)], ids=["default", "own config"])
def test_seq2seq_trainer_predicts_forms_in_every_batch(trained, processor, parser, config):

    rows = Dataset.from_dict({"utterance": TEXTS, "target": TARGETS})
    rows = rows.map(lambda batch: processor(batch["utterance"], batch["target"], TASK), batched=True)
    seen = {}

    def compute_metrics(output):
        seen["forms"] = processor.batch_decode(output.predictions, rows)
        assert processor.batch_decode(output.predictions, output.inputs, TASK) == seen["forms"]
        assert processor.batch_decode(output.label_ids, rows) == TARGETS
        return {"right": sum(map(str.__eq__, seen["forms"], TARGETS))}

    arguments = Seq2SeqTrainingArguments(
        "out",
        per_device_eval_batch_size=4,
        use_cpu=True,
        predict_with_generate=True,
        include_for_metrics=["inputs"],
        generation_config=config,
    )
    model = AutoModelForSeq2SeqLM.from_pretrained(trained)
    collator = DataCollatorForSeq2Seq(processor, model, pad_to_multiple_of=8)
    trainer = Seq2SeqTrainer(model, arguments, collator, eval_dataset=rows, compute_metrics=compute_metrics)
    assert trainer.evaluate()["eval_right"] >= 5
    assert seen["forms"] == forms_of(parser(TEXTS, task=TASK))
    assert model.generation_config.num_beams == 4 and model.generation_config.max_length > 20


def test_a_pipeline_is_found_by_its_model_and_saved_whole(trained, model, processor):
    found = pipeline(model=trained, trust_remote_code=True)
    in_memory = pipeline("semantic-parsing", model=model, tokenizer=processor.tokenizer)
    assert type(found) is type(in_memory) is SemanticParsingPipeline
    found.save_pretrained("again")
    assert [path.name for path in Path("again").glob("*.py")] == ["modeling_pointer.py"]
    assert pipeline(model="again")(TEXTS[0], task=TASK) == in_memory(TEXTS[0], task=TASK)


def test_a_processor_that_is_saved_alone_loads_again(processor):
    processor.save_pretrained("alone")
    assert AutoProcessor.from_pretrained("alone")(TEXTS, TARGETS, TASK) == processor(TEXTS, TARGETS, TASK)
