"""transformers' side: the configuration, the network, the processor and the pipeline.

Importing it registers them, so that transformers loads any parser with these classes, and runs no code of its folder.
This file is no part of a parser's remote code, which must not stand in for another parser's.
"""

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from pointer_parser.model.configuration import PointerParserConfig
from pointer_parser.model.modeling import PointerParser
from pointer_parser.model.pipeline import SemanticParsingPipeline
from pointer_parser.model.processing import PointerProcessor
from pointer_parser.runtime.task import CHECKPOINT_TYPE, PIPELINE_TASK

__all__ = ["PointerParser", "PointerParserConfig", "PointerProcessor", "SemanticParsingPipeline"]

AutoConfig.register(CHECKPOINT_TYPE, PointerParserConfig, exist_ok=True)
for _auto_class in (AutoModel, AutoModelForSeq2SeqLM):
    _auto_class.register(PointerParserConfig, PointerParser, exist_ok=True)
AutoProcessor.register(PointerParserConfig, PointerProcessor, exist_ok=True)
# Not by `register_pipeline`, after which saving a pipeline would put a stray copy of pipeline.py in the folder.
PIPELINE_REGISTRY.supported_tasks[PIPELINE_TASK] = {"impl": SemanticParsingPipeline, "pt": (AutoModelForSeq2SeqLM,)}
