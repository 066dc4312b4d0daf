"""SPARQL's names and literals, each in its normal form."""

from __future__ import annotations

import re
from decimal import Context, Decimal
from enum import Enum, auto
from urllib.parse import urljoin

from mr_forms.formalisms.sparql.syntax import RDF, Node
from mr_forms.tree import Tree, is_number, value

_XSD = "http://www.w3.org/2001/XMLSchema#"
_NUMBER_TYPES = {f"<{_XSD}{name}>": name for name in ("integer", "decimal", "double", "float")}
# What the public endpoints declare for every query, so that queries written for them do not.
_USUAL_PREFIXES = {
    "rdf": RDF,
    "xsd": _XSD,
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "dct": "http://purl.org/dc/terms/",
    "dbo": "http://dbpedia.org/ontology/",
    "dbp": "http://dbpedia.org/property/",
    "dbr": "http://dbpedia.org/resource/",
    "dbc": "http://dbpedia.org/resource/Category:",
    "yago": "http://dbpedia.org/class/yago/",
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
    "p": "http://www.wikidata.org/prop/",
    "ps": "http://www.wikidata.org/prop/statement/",
    "pq": "http://www.wikidata.org/prop/qualifier/",
}
_SCHEME = re.compile(r"[A-Za-z][-+.A-Za-z0-9]*:")


class Use(Enum):
    """What is done with a number, which decides how much of its text can change the answer."""

    COMPARED = auto()  # its value
    SUMMED = auto()  # in a sum or product that is compared: also whether it is a float, which rounds
    TERM = auto()  # matched, returned or divided: also its datatype
    TEXT = auto()  # every character


class Terms:
    """Normalises the names and literals of one query, given its PREFIX and BASE lines."""

    def __init__(self, declarations: Node) -> None:
        self.base = ""
        self.prefixes = dict(_USUAL_PREFIXES)
        for line in declarations.parts:
            address = self._resolve(line.parts[-1].text[1:-1])
            if line.type == "base":
                self.base = address
            else:
                self.prefixes[line.parts[0].text[:-1]] = address

    def _resolve(self, reference: str) -> str:
        scheme = _SCHEME.match(self.base)
        if _SCHEME.match(reference) or not scheme:
            return reference if _SCHEME.match(reference) else self.base + reference
        # `urljoin` resolves only under the schemes that it knows, and drops a final `#` or `?`.
        ending = reference[-1] if reference.endswith(("#", "?")) else ""
        try:
            joined = urljoin("http:" + self.base[scheme.end() :].partition("#")[0], reference)
        except ValueError:  # a stray bracket in the host's name
            return self.base + reference
        return scheme[0] + joined.removeprefix("http:").removesuffix(ending) + ending

    def name(self, node: Node) -> Tree:
        """An address in angle brackets. A name whose prefix is unknown stays as it is."""
        if node.type == "A":
            return value(f"<{RDF}type>", "name")
        if node.type == "IRI":
            return value(f"<{self._resolve(node.text[1:-1])}>", "name")
        written = node.text.replace("\\", "")
        prefix, colon, local = written.partition(":")
        return value(f"<{self.prefixes[prefix]}{local}>" if colon and prefix in self.prefixes else written, "name")

    def constant(self, node: Node, use: Use = Use.TERM) -> Tree:
        match node.type:
            case "STRING":
                return value(node.text, f"<{_XSD}string>")
            case "BOOLEAN":
                return value(node.text.lower(), f"<{_XSD}boolean>")
            case "INTEGER" | "FRACTION" | "SIGNED":
                return _number(node.text, _kind(node.text), use)
            case "tagged":
                return value(node.parts[0].text, node.parts[1].text.lower())
            case "typed":
                return _typed(node.parts[0].text, self.name(node.parts[1]).label, use)
        return self.name(node)


def _kind(number: str) -> str:
    return "double" if "e" in number.lower() else "decimal" if "." in number else "integer"


def _typed(text: str, datatype: str, use: Use) -> Tree:
    kind = _NUMBER_TYPES.get(datatype)
    if (
        kind
        and text.isascii()
        and is_number(text)
        and (kind in ("double", "float") or _kind(text) in ("integer", kind))
    ):
        return _number(text, kind, use)
    return value(text, datatype)


def _number(text: str, kind: str, use: Use) -> Tree:
    if use is Use.TEXT:
        return value(text, kind)
    digits = repr(float(text)) if kind in ("double", "float") else text
    amount = Decimal(digits).normalize(Context(prec=len(digits)))
    # A float has so few digits that 0.1 as a float is not equal to 0.1.
    is_plain = (use is Use.COMPARED and kind != "float") or (use is Use.SUMMED and kind in ("integer", "decimal"))
    return value(str(amount) if amount else "0", "number" if is_plain else kind)
