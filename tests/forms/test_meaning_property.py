"""In every formalism, each token that carries meaning counts, and no way of spelling a form does."""

import random
import re

import pytest

from mr_forms import formalism_names, get_formalism
from mr_forms.scoring.matching import same_meaning

# «a¦b» is a choice of spellings, ⟦joint‖a‖b⟧ is parts in any order, and §1 is a variable or an alias.
# In the first spelling every token carries meaning, and no two tokens can change places.
SQL = (
    "«SELECT¦select» «DISTINCT¦distinct» §1.name, «MAX¦max»(§2.crew) / 2.0 FROM port «¦AS »§1 "
    "LEFT JOIN boat §2 ON §1.id < §2.home «WHERE¦where» "
    "⟦ AND ‖§2.length > «5¦5.0»‖§1.land LIKE 'Eire'‖§2.sunk IS NULL⟧ "
    "GROUP BY §1.name ORDER BY §1.name «DESC¦desc» LIMIT 3«¦;»"
)
PATTERNS = {
    "funql": [
        "answer(«intersection¦INTERSECTION»(⟦, ‖over(«2.5¦25e-1», all)"
        "‖in(port(«'cork'¦\"cork\"¦cork», '5'))‖fast(boat())⟧))"
    ],
    "lambda": [
        "(«lambda¦LAMBDA» $§1« e¦:e» («and¦AND» ⟦ ‖(boat:<e,t> $§1)‖(< (crew $§1) «5¦5.0»:_i)"
        '‖(exists $§2 (near $§1 $§2 «cork¦"cork"»:_ci))⟧))'
    ],
    "prolog": ["answer(V§1,(⟦,‖near(V§1,V§2,«5¦5.0»)‖const(V§2,port(«cork¦'cork'»))‖\\+ named(V§1,'7')⟧))«¦.»"],
    "sql": [SQL],
    "sql-strict": [SQL],
    "top": ["[«IN¦in»:SAIL «¦go to »⟦ ‖[SL:TO Old Head ]‖[SL:WITH [IN:CREW [SL:OF Ines ] ] ]⟧ ]"],
    "overnight": [
        '(call SW.filter ((lambda §1 (call SW.get (var §1) (string «crew¦"crew"»))) en.boat.ada) '
        "(number «5¦5.0» en.km) (date 2031 1 -1))"
    ],
    "nlmaps": ["query(nwr(⟦,‖keyval('shop','bakery')‖keyval('name','7')⟧),qtype(least(topx(«5¦5.0»))))"],
    "amr": [
        '(§1 / want-01 ⟦ ‖«:ARG0¦:arg0» (§2 / crew :quant «5¦5.0» :wiki "Q7")‖:ARG1 (§3 / sail-01 :agent §2 :poss §1)'
        "‖:time (§4 / day :topic-of §3 :mod §4)⟧)"
    ],
    "sparql": [
        "«SELECT¦select» «DISTINCT¦distinct» ?§1 «¦WHERE »{ ⟦ . ‖?§1 :home ?§2‖?§2 :name «\"Cork\"¦'Cork'»@ga"
        "‖?§1 :crew ?§3⟧ «OPTIONAL¦optional» { ?§2 :twin ?§3 } "
        "FILTER(?§3 > «5.5¦5.50») } ORDER BY «DESC¦desc»(?§3) LIMIT 3"
    ],
    "term": [
        "[boats.find(«'cork'¦\"cork\"¦r'cork'», «5¦5.0¦0x5», ⟦, ‖at=(1.5, -2)‖by={⟦, ‖'a': «True¦true»‖'b': ['7', 8]⟧}"
        "‖sort=price⟧«¦,»), wait(None)]",
        "get-route(⟦, ‖from=home()‖day=2031-01-02‖stops=«5¦5.0»⟧)",
    ],
    "sexpr": [
        "(COUNT («AND¦and» ⟦ ‖(ARGMAX sea.boat sea.size)‖(JOIN (R sea.home) m.01)"
        "‖(lt sea.crew «5.5¦5.50»^^xsd:float)⟧))",
        '(let (x§1 (Now 3L)) (^(Event) Meet ⟦ ‖:at (after x§1 «5¦5.0¦#(Number 5)»)‖:who #(Name "Ines")⟧))',
    ],
    "json": ['{⟦, ‖"name": "«sail¦s\\u0061il»"‖"arguments": {⟦, ‖"crew": «5¦5.0¦50e-1»‖"via": ["7", 8, null]⟧}⟧}'],
    "text": ["sail to Cork"],
}
EVERY_PATTERN = [(mr, pattern) for mr, patterns in PATTERNS.items() for pattern in patterns]


def spell(pattern, chance=None):
    """The first spelling, or a random one."""

    def choose(match):
        spellings = match[1].split("¦")
        return chance.choice(spellings) if chance else spellings[0]

    def order(match):
        joint, *parts = match[1].split("‖")
        return joint.join(chance.sample(parts, len(parts)) if chance else parts)

    form = re.sub("«(.*?)»", choose, pattern)
    while "⟦" in form:
        form = re.sub("⟦([^⟦]*?)⟧", order, form)
    numbers = chance.sample(range(10), 10) if chance else range(10)
    return re.sub(r"§(\d)", lambda match: f"v{numbers[int(match[1])]}", form)


def mutations(tokens, chance):
    """Each token dropped, changed, and swapped with a few others."""
    places = [place for place, token in enumerate(tokens) if token != " "]
    for place in places:
        before, token, after = tokens[:place], tokens[place], tokens[place + 1 :]
        yield [*before, *after]
        for letter in re.finditer(r"[^\W_]", token):
            other = ("98" if letter[0].isdigit() else "zq").replace(letter[0], "")[0]
            yield [*before, token[: letter.start()] + other + token[letter.end() :], *after]
        for other in chance.sample(places, 3):
            if tokens[other] != token:
                yield [*before, tokens[other], *after]
                swapped = list(tokens)
                swapped[place], swapped[other] = tokens[other], token
                yield swapped


def test_every_formalism_has_a_pattern():
    assert set(PATTERNS) == set(formalism_names())


@pytest.mark.parametrize(("mr", "pattern"), EVERY_PATTERN, ids=[mr for mr, _ in EVERY_PATTERN])
def test_no_spelling_matters(mr, pattern):
    formalism, chance = get_formalism(mr), random.Random(0)
    form = spell(pattern)
    for _ in range(30):
        respelled = spell(pattern, chance)
        spaced = formalism.notation.tidy(respelled).replace(" ", chance.choice([" ", "  ", "\n\t"]))
        for other in (respelled, spaced):
            assert formalism.reads(other) and same_meaning(formalism, form, other), other


@pytest.mark.parametrize(("mr", "pattern"), EVERY_PATTERN, ids=[mr for mr, _ in EVERY_PATTERN])
def test_every_token_matters(mr, pattern):
    formalism, form = get_formalism(mr), spell(pattern)
    mutants = map(formalism.notation.join, mutations(formalism.notation.split(form), random.Random(0)))
    well_formed = [mutant for mutant in mutants if formalism.reads(mutant)]
    assert len(well_formed) > 10
    assert [mutant for mutant in well_formed if same_meaning(formalism, form, mutant)] == []
