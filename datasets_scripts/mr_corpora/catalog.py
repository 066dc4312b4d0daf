"""The corpora. To add one, pin its files in `pinned.toml` and describe it here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from mr_corpora import example, geo_splits, readers, sgd
from mr_corpora.fetch import Files
from mr_corpora.own_copies import own_files
from mr_corpora.rows import Row
from mr_corpora.splits import DEV, SPLITS, TEST, TRAIN

Reader = Callable[[Files, str], Iterable[Row]]


@dataclass(frozen=True)
class Licence:
    name: str
    # Its identifier on the Hub.
    tag: str
    allows_sharing: bool = True


@dataclass(frozen=True)
class Config:
    mr: str
    read: Reader
    # Rows in train, dev and test: None where no such split is published, 0 where the number is not known.
    sizes: tuple[int | None, int | None, int | None]
    # The user has to supply the files.
    own_copy: bool = False
    # Where it differs from the corpus's.
    licence: Licence | None = None
    # Reads a split's utterances that no form expresses.
    out_of_scope: Callable[[Files, str], list[str]] | None = None

    @property
    def splits(self) -> list[str]:
        return [split for split, size in zip(SPLITS, self.sizes, strict=True) if size is not None]


@dataclass(frozen=True)
class Corpus:
    description: str
    citation: str
    licence: Licence
    configs: Mapping[str, Config]
    # Without one, the corpus's name stands for its configs that are named after their formalism.
    default: str | None = None


MIT = Licence("MIT", "mit")
CC_BY_SA = Licence("CC BY-SA 4.0", "cc-by-sa-4.0")
CC_BY = Licence("CC BY 4.0", "cc-by-4.0")
NOT_STATED = Licence("not stated", "unknown", allows_sharing=False)
LDC = Licence("LDC user agreement", "other", allows_sharing=False)

_ZELLE = "Zelle and Mooney 1996, Learning to Parse Database Queries Using Inductive Logic Programming"
_UNIMER = "Guo et al. 2020, Benchmarking Meaning Representations in Neural Semantic Parsing"
_XSEMPLR = (
    "Zhang et al. 2023, XSemPLR: Cross-Lingual Semantic Parsing in Multiple Natural Languages and Meaning "
    "Representations"
)
_SHORT = {TRAIN: "train", DEV: "dev", TEST: "test"}
_CLINC_KEYS = {TRAIN: "train", DEV: "val", TEST: "test"}
_EIGHT = ["basketball", "blocks", "calendar", "housing", "publications", "recipes", "restaurants", "socialnetwork"]
_GEO_SPLITS = {"template": "template_1.json", "tmcd": "tmcd_1.json", "length": "length.json"}
# The SQL and lambda files word a few questions differently, so those splits lack them.
_GEO_SIZES = {
    "sql": {"template": (435, 110, 329), "tmcd": (437, 109, 328), "length": (436, 110, 328)},
    "lambda": {"template": (436, 108, 331), "tmcd": (437, 110, 328), "length": (438, 109, 328)},
    "prolog": {"template": (438, 110, 332), "tmcd": (440, 110, 330), "length": (440, 110, 330)},
    "funql": {"template": (438, 110, 332), "tmcd": (440, 110, 330), "length": (440, 110, 330)},
}
_CFQ_SPLITS = ["question_complexity", "question_pattern", "query_complexity", "query_pattern", "random"]


def _tsv(name: str, **exceptions: str) -> Reader:
    return lambda files, split: readers.tab_separated(files.pinned(exceptions.get(split, name).format(_SHORT[split])))


def _example(mr: str) -> Reader:
    return lambda files, split: example.rows(mr, split)


def _geoquery() -> dict[str, Config]:
    standard = {
        "sql": Config("sql", _tsv("geo_sql_question_based_{}.tsv"), (598, None, 279)),
        "lambda": Config("lambda", _tsv("geo_lambda_calculus_{}.tsv"), (600, None, 280)),
        "prolog": Config("prolog", _tsv("geo_prolog_{}_fixed.tsv"), (600, None, 280)),
        "funql": Config("funql", _tsv("geo_funql_{}.tsv"), (600, None, 280)),
    }
    resplit = {
        f"{mr}-{name}": Config(mr, partial(geo_splits.resplit, config.read, id_file), _GEO_SIZES[mr][name])
        for mr, config in standard.items()
        for name, id_file in _GEO_SPLITS.items()
    }
    return standard | resplit


def _nlmaps_resplit(files: Files, split: str) -> list[Row]:
    part = "test" if split == TRAIN else "dev"
    rows = list(readers.line_aligned(files.pinned(f"nlmaps.v2.{part}.en"), files.pinned(f"nlmaps.v2.{part}.mrl")))
    return rows if split == TRAIN else rows[split == TEST :: 2]


def _nlmaps_official(files: Files, split: str) -> Iterable[Row]:
    origin = "NLMaps v2 from www.cl.uni-heidelberg.de/statnlpgroup/nlmaps"
    utterances = own_files(files, f"nlmaps.v2.{_SHORT[split]}.en", origin)[0]
    return readers.line_aligned(utterances, utterances.with_suffix(".mrl"))


def _top_name(split: str) -> str:
    return "eval.tsv" if split == DEV else f"{split}.tsv"


def _top_official(files: Files, split: str) -> Iterable[Row]:
    return readers.top_rows(own_files(files, _top_name(split), "the archive published with Gupta et al. 2018")[0])


def _topv2(domain: str, sizes: tuple[int, int, int], train: str = "train", dev: str = "eval") -> Config:
    parts = {TRAIN: train, DEV: dev, TEST: "test"}
    return Config("top", lambda files, split: readers.topv2_rows(files.pinned(f"{domain}_{parts[split]}.tsv")), sizes)


def _clinc(files: Files, split: str) -> list[Row]:
    """An intent is written as a TOP tree without slots."""
    path = files.pinned("data_full.json")
    pairs = readers.clinc_pairs(path, _CLINC_KEYS[split])
    return [Row(utterance, f"[IN:{intent.upper()} ]", str(path)) for utterance, intent in pairs]


def _clinc_out_of_scope(files: Files, split: str) -> list[str]:
    pairs = readers.clinc_pairs(files.pinned("data_full.json"), f"oos_{_CLINC_KEYS[split]}")
    return [utterance for utterance, _ in pairs]


def _massive(locale: str, train_rows: int | None = None) -> Config:
    def read(files: Files, split: str) -> Iterable[Row]:
        return readers.massive_rows(files.pinned(f"{locale}_{_SHORT[split]}.jsonl"))

    return Config("json", read, (train_rows, 2033, 2974))


def _restaurants(files: Files, split: str) -> Iterable[Row]:
    return readers.restaurant_rows(files.pinned(f"restaurant8k/{'train_0' if split == TRAIN else split}.json"))


def _seal_tools(files: Files, split: str) -> Iterable[Row]:
    names = ["dev"] if split == DEV else ["test_in_domain", "test_out_domain"]
    return (row for name in names for row in readers.seal_rows(files.pinned(f"{name}.jsonl")))


def _xsemplr(language: str, notation: str) -> Reader:
    return lambda files, split: readers.xsemplr_rows(files.pinned(f"{_SHORT[split]}.json"), language, notation)


def _overnight(domains: list[str]) -> Reader:
    return lambda files, split: (
        row for name in domains for row in readers.lisp_examples(files.pinned(f"{name}.paraphrases.{split}.examples"))
    )


def _little_prince(files: Files, split: str) -> list[Row]:
    if split != DEV:
        return readers.amr_rows(files.pinned(f"amr-bank-struct-v1.6-{'training' if split == TRAIN else split}.txt"))
    elsewhere = {row.columns["id"] for other in (TRAIN, TEST) for row in _little_prince(files, other)}
    return [
        row for row in readers.amr_rows(files.pinned("amr-bank-struct-v1.6.txt")) if row.columns["id"] not in elsewhere
    ]


def _bio(files: Files, split: str) -> list[Row]:
    return readers.amr_rows(files.pinned(f"amr-release-{_SHORT[split]}-bio.txt"))


def _ldc(files: Files, split: str) -> list[Row]:
    pattern = f"*amrs-{'training' if split == TRAIN else _SHORT[split]}*.txt"
    paths = own_files(files, pattern, "LDC2017T10 from the Linguistic Data Consortium")
    return [row for path in paths for row in readers.amr_rows(path)]


def _cfq_official(name: str) -> Config:
    origin = "https://storage.googleapis.com/cfq_dataset/cfq1.1.tar.gz"

    def read(files: Files, split: str) -> Iterable[Row]:
        indices = own_files(files, f"{name}.json", origin)[0]
        return readers.cfq_official(own_files(files, "dataset.json", origin)[0], indices, _SHORT[split])

    return Config("sparql", read, (0, 0, 0), own_copy=True)


CORPORA = {
    "example": Corpus(
        "Synthetic questions about hiking trails, generated by mrkit in four formalisms.",
        "mrkit's synthetic example corpus",
        MIT,
        {mr: Config(mr, _example(mr), example.SIZES) for mr in ("sql", "lambda", "prolog", "funql")},
    ),
    "atis": Corpus(
        "Questions about flights, in four formalisms.",
        f"Price 1990, Evaluation of Spoken Language Systems: the ATIS Domain; {_UNIMER}",
        Licence("LDC; forms MIT", "other", allows_sharing=False),
        {
            "sql": Config(
                "sql",
                _tsv("atis_sql_question_based_{}.tsv", test="atis_sql_question_based_test_fixed.tsv"),
                (4379, 491, 448),
            ),
            "lambda": Config("lambda", _tsv("atis_lambda_{}.tsv"), (4473, 497, 448)),
            "prolog": Config("prolog", _tsv("atis_prolog_{}.tsv"), (4473, 497, 448)),
            "funql": Config("funql", _tsv("atis_funql_{}.tsv"), (4465, 497, 448)),
        },
    ),
    "geoquery": Corpus(
        "Questions about the geography of the United States, in four formalisms.",
        f"{_ZELLE}; {_UNIMER}; "
        "for the template, TMCD and length splits, Qiu et al. 2022, Improving Compositional Generalization with Latent "
        "Structure and Data Augmentation",
        Licence("GPL 2.0; forms MIT", "gpl-2.0"),
        _geoquery(),
    ),
    "jobs": Corpus(
        "Questions about job postings, in four formalisms.",
        "Tang and Mooney 2001, Using Multiple Clause Constructors in Inductive Logic Programming for Semantic Parsing; "
        + _UNIMER,
        MIT,
        {
            "sql": Config("sql", _tsv("job_sql_{}.tsv"), (500, None, 140)),
            "lambda": Config("lambda", _tsv("job_lambda_{}.tsv"), (500, None, 140)),
            "prolog": Config("prolog", _tsv("job_prolog_{}.tsv"), (500, None, 140)),
            "funql": Config("funql", _tsv("job_funql_{}_fixed.tsv"), (500, None, 140)),
        },
    ),
    "nlmaps": Corpus(
        "Questions to OpenStreetMap (NLMaps v2). The default config re-splits the official test and dev files.",
        "Lawrence and Riezler 2018, Improving a Neural Semantic Parser by Counterfactual Learning from Human Bandit "
        "Feedback",
        Licence("CC BY-NC-SA 4.0", "cc-by-nc-sa-4.0"),
        {
            "resplit": Config("nlmaps", _nlmaps_resplit, (10594, 922, 921)),
            "official": Config("nlmaps", _nlmaps_official, (16172, 1843, 10594), own_copy=True),
        },
        default="resplit",
    ),
    "top": Corpus(
        "Requests about navigation and events, as nested intents and slots, without the unsupported ones.",
        "Gupta et al. 2018, Semantic Parsing for Task Oriented Dialog using Hierarchical Representations",
        Licence("CC BY-SA", "cc"),
        {
            "mirror": Config(
                "top", lambda files, split: readers.top_rows(files.pinned(_top_name(split))), (28414, 4032, 8241)
            ),
            "official": Config("top", _top_official, (28414, 4032, 8241), own_copy=True),
        },
        default="mirror",
    ),
    "topv2": Corpus(
        "Requests in eight domains, as nested intents and slots. Two also come at 25 rows per intent and slot.",
        "Chen et al. 2020, Low-Resource Domain Adaptation for Compositional Task-Oriented Semantic Parsing",
        CC_BY_SA,
        {
            "weather": _topv2("weather", (23054, 2667, 5682)),
            "weather-25spis": _topv2("weather", (176, 147, 5682), "train_25spis", "valid_25spis"),
            "reminder": _topv2("reminder", (17840, 2526, 5767)),
            "reminder-25spis": _topv2("reminder", (493, 337, 5767), "train_25spis", "valid_25spis"),
            "alarm": _topv2("alarm", (20430, 2935, 7123)),
            "event": _topv2("event", (9170, 1336, 2654)),
            "messaging": _topv2("messaging", (10018, 1536, 3048)),
            "music": _topv2("music", (11563, 1573, 4184)),
            "navigation": _topv2("navigation", (20998, 2971, 6075)),
            "timer": _topv2("timer", (11524, 1616, 4252)),
        },
        default="weather",
    ),
    "clinc": Corpus(
        "Requests to an assistant, each with one of 150 intents (CLINC150).",
        "Larson et al. 2019, An Evaluation Dataset for Intent Classification and Out-of-Scope Prediction",
        Licence("CC BY 3.0", "cc-by-3.0"),
        {"full": Config("top", _clinc, (15000, 3000, 4500), out_of_scope=_clinc_out_of_scope)},
        default="full",
    ),
    "massive": Corpus(
        "Requests to an assistant, as JSON calls of 60 tools, in English, German and Swahili.",
        "FitzGerald et al. 2022, MASSIVE: A 1M-Example Multilingual Natural Language Understanding Dataset with 51 "
        "Typologically-Diverse Languages",
        CC_BY,
        {"en": _massive("en-US", 11514), "de": _massive("de-DE"), "sw": _massive("sw-KE")},
        default="en",
    ),
    "sgd": Corpus(
        "The turns of the Schema-Guided Dialogue corpus that state an intent, as JSON calls to 45 services.",
        "Rastogi et al. 2020, Towards Scalable Multi-Domain Conversational Agents: The Schema-Guided Dialogue Dataset; "
        "Lee et al. 2022, SGD-X: A Benchmark for Robust Generalization in Schema-Guided Dialogue Systems",
        CC_BY_SA,
        {"requests": Config("json", sgd.sgd_rows, (0, 0, 0), own_copy=True)},
        default="requests",
    ),
    "polyai": Corpus(
        "What callers say when they book a table (Restaurants-8k), as JSON calls.",
        "Coope et al. 2020, Span-ConveRT: Few-shot Span Extraction for Dialog with Pretrained Conversational "
        "Representations",
        CC_BY,
        {"restaurants": Config("json", _restaurants, (8198, None, 3731))},
        default="restaurants",
    ),
    "seal-tools": Corpus(
        "Requests that a model wrote for thousands of tools, each with a list of JSON calls.",
        "Wu et al. 2024, Seal-Tools: Self-Instruct Tool Learning Dataset for Agent Tuning and Detailed Benchmark",
        Licence("Apache 2.0", "apache-2.0"),
        {"requests": Config("json", _seal_tools, (None, 700, 1354))},
        default="requests",
    ),
    "mtop": Corpus(
        "The same requests in six languages, as nested intents and slots that keep only the slots' words.",
        f"Li et al. 2021, MTOP: A Comprehensive Multilingual Task-Oriented Semantic Parsing Benchmark; {_XSEMPLR}",
        CC_BY_SA,
        {
            language: Config("top", _xsemplr(language, "slot_intent"), (None, 859, 1237))
            for language in ("en", "de", "fr", "es", "hi", "th")
        },
        default="en",
    ),
    "mgeoquery": Corpus(
        "GeoQuery's questions in eight languages and four formalisms.",
        f"{_ZELLE}; for the translations, Jones et al. 2012, Lu and Ng 2011, and Susanto and Lu 2017; {_XSEMPLR}",
        Licence("GPL 2.0", "gpl-2.0"),
        {
            f"{mr}-{language}": Config(mr, _xsemplr(language, mr), (548, 49, 277))
            for mr in ("funql", "sql", "lambda", "prolog")
            for language in ("en", "de", "el", "fa", "id", "sv", "th", "zh")
        },
        default="funql-en",
    ),
    "overnight": Corpus(
        "Paraphrased questions in eight domains, or eleven, in lambda DCS.",
        "Wang, Berant and Liang 2015, Building a Semantic Parser Overnight",
        CC_BY_SA,
        {
            "eight": Config("overnight", _overnight(_EIGHT), (10942, None, 2740)),
            "eleven": Config(
                "overnight", _overnight([*_EIGHT, "calendarplus", "geo880", "regex"]), (20874, None, 5224)
            ),
        },
        default="eight",
    ),
    "amr": Corpus(
        "Sentences as Abstract Meaning Representation graphs: The Little Prince 1.6, Bio 0.8 or LDC2017T10.",
        "Banarescu et al. 2013, Abstract Meaning Representation for Sembanking",
        NOT_STATED,
        {
            "little-prince": Config("amr", _little_prince, (1274, 145, 143)),
            "bio": Config("amr", _bio, (None, 500, 500)),
            "ldc2017t10": Config("amr", _ldc, (36521, 1368, 1371), own_copy=True, licence=LDC),
        },
        default="little-prince",
    ),
    "cfq": Corpus(
        "Questions to Freebase in SPARQL, split to test compositional generalisation.",
        "Keysers et al. 2020, Measuring Compositional Generalization: A Comprehensive Method on Realistic Data",
        CC_BY,
        {
            "mcd1": Config(
                "sparql",
                lambda files, split: readers.cfq_mirror(files.pinned("cfq_data.zip"), _SHORT[split]),
                (95743, 11968, 11968),
            ),
            **{name: _cfq_official(name) for name in ("mcd2", "mcd3")},
            **{name.replace("_", "-"): _cfq_official(f"{name}_split") for name in _CFQ_SPLITS},
        },
        default="mcd1",
    ),
}
