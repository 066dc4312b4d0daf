"""Which SQL statements are equivalent. In a case, `{one|other}` gives the two ways to write it."""

import re

import pytest

from mr_forms import get_formalism
from mr_forms.scoring.matching import same_meaning

CHOICE = re.compile(r"\{(.*?)(?<!\|)\|(?!\|)(.*?)\}")


def are_equivalent(case):
    dialect, _, text = case.rpartition(" » ")
    formalism = get_formalism("sql", dialect or None)
    one, other = (CHOICE.sub(side, text) for side in (r"\1", r"\2"))
    assert one != other and formalism.parse(one) and formalism.parse(other)
    return same_meaning(formalism, one, other)


SAME = """
{select A from T; -- all|SELECT a /* one */ FROM `t`}
{(SELECT a FROM t)|SELECT ALL a FROM t}
SELECT a FROM t WHERE {(a = 1 AND (b = 2 OR (c = 3))) AND d|d AND (c = 3 OR b = 2) AND a = 1}
SELECT a FROM t WHERE {a BETWEEN 1 AND 2 AND b = 3|b = 3 AND (a BETWEEN (1) AND 2)}
SELECT a FROM t WHERE {a != 1 AND b == 2|a <> 1 AND b = 2}
SELECT a FROM t WHERE {NOT a IN (1) AND NOT (b IS NULL)|a NOT IN (1) AND b NOTNULL}
SELECT {((a - b) + (c * d))|a - b + c * d}, {-(a)|-a}, {(a || b) || c|a || b || c} FROM t
SELECT COUNT({DISTINCT(a)|DISTINCT a}), {IFNULL|coalesce}(a, 0), {(a)::INTEGER|CAST(a AS int)} FROM t
SELECT {x.a AS first, x.*|a, *} FROM t {AS x|}
SELECT {t.a|q.a} FROM t {|q} {INNER|} JOIN u ON {t|q}.b = u.b LEFT {OUTER|} JOIN v USING (c)
SELECT a FROM t{,| JOIN} u
SELECT {b.n|n} FROM (SELECT COUNT(*) AS n FROM t) {AS b|}
SELECT {n|m} FROM (SELECT * FROM (SELECT COUNT(*) AS {n|m} FROM t)), u
WITH {w|v}({x|y}) AS (SELECT a FROM t) SELECT {w.x|y} FROM {w|v}
WITH RECURSIVE {w|v} AS (SELECT 1 AS {i|j} UNION ALL SELECT {i|j} + 1 FROM {w|v}) SELECT {i|j} FROM {w|v}
SELECT a FROM t WHERE {a IN (SELECT x.a FROM u x) AND b IN (SELECT 1)|b IN (SELECT 1) AND a IN (SELECT a FROM u)}
SELECT a FROM t {x|y} WHERE EXISTS (SELECT 1 FROM t {y|x} WHERE {x.a = y.b|y.a = b})
SELECT a, COUNT(*) {AS n|} FROM t GROUP BY {a|1} HAVING {n|COUNT(*)} > 1 ORDER BY {n|2} DESC
SELECT MAX(tons) AS {tons|most} FROM t WHERE tons > 2 HAVING MIN(tons) > 1 ORDER BY {tons|most}
SELECT a AS {b|c} FROM t WHERE b > 2
SELECT a, MAX(c) AS {b|d} FROM t WHERE b > 2
SELECT lower(a) AS {a|b} FROM t GROUP BY a
SELECT a AS {x|y} FROM t UNION {DISTINCT|} SELECT b {AS z|} FROM u ORDER BY {x|y}
SELECT COUNT(*) AS {'all ships'|"count"} FROM t ORDER BY {"all ships"|count}
SELECT a FROM t ORDER BY a {ASC NULLS FIRST|}, b DESC {NULLS LAST|}
postgres » SELECT a FROM t ORDER BY a {NULLS LAST|}, b DESC {NULLS FIRST|}
SELECT a FROM t {LIMIT 1, 2|LIMIT 2 OFFSET 1}
postgres » SELECT a FROM t {FETCH FIRST 2 ROWS ONLY|LIMIT 2}
SELECT a FROM t WHERE a > {5|5.0} AND b IN ({1e1|10}) AND c BETWEEN {-.5|-0.50} AND d * {2|2.0}
SELECT SUM(a) + {1|1.0}, a * {100.0|100.00} / b FROM t
SELECT a FROM t WHERE b = {"x"|'x'} AND {"max b"|`MAX B`} > 1
SELECT {x'0A'|X'0a'}, {"a"|a} FROM t
postgres » SELECT {"a"|A} FROM t
snowflake » SELECT {"A"|a} FROM t
mysql » SELECT {`A`|a} FROM t WHERE {b || c|c OR b}
postgres » {(SELECT 1 UNION SELECT 2) EXCEPT (SELECT 3)|SELECT 1 UNION SELECT 2 EXCEPT SELECT 3}
postgres » SELECT DISTINCT ON ({x.a|a}) b FROM t {x|}
postgres » SELECT {c ILIKE 'x' AND d > now() - INTERVAL '1 day'|d > now() - INTERVAL '1 day' AND c ILIKE 'x'}
postgres » SELECT EXTRACT(YEAR FROM {x.d|d}) {AS year|} FROM t {x|} WHERE {(a::date = b) AND c|c AND a::date = b}
tsql » SELECT TOP 3 {[x].[a]|a} FROM t {x|} WHERE {a = 1 AND b = 2|b = 2 AND a = 1}
mysql » SELECT DATE_ADD({x.d|d}, INTERVAL 1 DAY), DATEDIFF({x.a|a}, {x.b|b}) FROM t {x|}
SELECT {j|k}.value FROM t {x|}, json_each({x|t}.tags) AS {j|k}
SELECT value FROM t, json_each({t.|}tags)
SELECT COUNT(*) {AS n|} FROM t GROUP BY a HAVING CAST({n|COUNT(*)} AS REAL) / 2 > 1 ORDER BY ABS({n|COUNT(*)})
SELECT a FROM t WHERE {NOT a LIKE 'x' ESCAPE '!'|a NOT LIKE 'x' ESCAPE '!'} AND a IS {NOT DISTINCT FROM|} b
oracle » SELECT {/*+ ORDERED */|} a FROM t, u WHERE t.a = u.a ( + )
UPDATE t SET a = 1 WHERE {b = 2 AND c = 3|t.c = 3 AND b = 2}
"""

DIFFERENT = """
SELECT a FROM t ORDER BY a {|NULLS LAST}
SELECT a FROM t ORDER BY a DESC {|NULLS FIRST}
postgres » SELECT a FROM t ORDER BY a {|NULLS FIRST}
SELECT RANK() OVER (ORDER BY a {NULLS FIRST|NULLS LAST}) FROM t
SELECT a / {2|2.0} FROM t
SELECT a FROM t WHERE (a + {1|1.0}) / b > 1
SELECT a || {1|1.0} FROM t
SELECT CAST({1|1.0} AS TEXT)
SELECT a FROM t WHERE a LIKE {1|1.0}
SELECT x / 2 FROM (SELECT a * {1|1.0} AS x FROM t)
SELECT a * {1|1.0} AS x FROM t ORDER BY x / 2
SELECT *, a FROM t ORDER BY {1|1.0}
SELECT a FROM t WHERE a = {9007199254740993|9007199254740993.0}
postgres » SELECT {1.5|1.50} || 'm'
SELECT a FROM t WHERE a = {5|'5'}
SELECT CAST(a AS {TEXT|STRING}) FROM t
SELECT CAST(a AS {REAL|NUMERIC}) FROM t
SELECT CAST(a AS DECIMAL(9, {2|3})) FROM t
postgres » SELECT CAST(a AS {REAL|FLOAT}) FROM t
SELECT {CAST('2001-02-03' AS DATE)|'2001-02-03'}
SELECT CAST('2001-02-03 10:00' AS {DATE|TIMESTAMP})
SELECT {LOG(a)|LN(a)} FROM t
mysql » SELECT {LENGTH|CHAR_LENGTH}(a) FROM t
SELECT TRIM({LEADING|TRAILING} 'x' FROM a) FROM t
SELECT DATE(a, {'+1 day'|'-1 day'}, {'start of month'|'start of year'}) FROM t
SELECT STRFTIME({'%m'|'%M'}, a) FROM t
SELECT {COUNT(a)|COUNT(DISTINCT a)} FROM t
SELECT {DISTINCT|} a FROM t
SELECT {random|random()} FROM t
SELECT {`null`|null} FROM t
SELECT {`current_date`|current_date} FROM t
SELECT {`*`|*} FROM t
SELECT {+a|a} FROM t
SELECT {-'1'|-1}
SELECT {x'41'|'41'}
tsql » SELECT {N'é'|'é'}
SELECT {a - (b - c)|a - b - c} FROM t
SELECT {a * (b / c)|a * b / c} FROM t
SELECT {(a + b) || c|a + b || c} FROM t
SELECT {(a = b) < c|a = b < c} FROM t
SELECT a FROM t WHERE {(a OR b) AND c|a OR b AND c}
SELECT a FROM t WHERE {NOT (a AND b)|NOT a AND b}
SELECT a FROM t WHERE {NOT a NOT IN (1)|a NOT IN (1)}
SELECT a FROM t WHERE {a BETWEEN b AND c AND d|a BETWEEN b AND d AND c}
SELECT a FROM t WHERE {a = ? AND b = ?|b = ? AND a = ?}
SELECT a FROM t WHERE a IN {((SELECT b FROM u))|(SELECT b FROM u)}
SELECT a FROM t WHERE a LIKE 'x!%' {ESCAPE '!'|}
SELECT a FROM t WHERE a = 'x' COLLATE {NOCASE|BINARY}
SELECT a FROM t WHERE a > {ALL|ANY} (SELECT b FROM u)
SELECT * FROM t {LEFT|} JOIN u ON t.a = u.a
SELECT * FROM t {NATURAL|} JOIN u
SELECT * FROM t JOIN u {USING (a)|ON a}
SELECT a FROM t {UNION ALL|UNION} SELECT a FROM u
postgres » {(SELECT 1 UNION SELECT 2)|SELECT 1 UNION SELECT 2} INTERSECT SELECT 3
postgres » SELECT 1 EXCEPT {(SELECT 2 EXCEPT SELECT 3)|SELECT 2 EXCEPT SELECT 3}
postgres » SELECT 1 UNION {(SELECT 2 LIMIT 1)|SELECT 2 LIMIT 1}
SELECT a FROM t {LIMIT 1, 2|LIMIT 1 OFFSET 2}
tsql » SELECT TOP 5 {PERCENT|} a FROM t
tsql » SELECT TOP 5 {WITH TIES|} a FROM t ORDER BY a
SELECT SUM(a) OVER (ORDER BY b {ROWS|RANGE} 1 PRECEDING) FROM t
SELECT SUM(a) OVER (ORDER BY b ROWS BETWEEN 2 PRECEDING AND 1 {PRECEDING|FOLLOWING}) FROM t
postgres » SELECT {"Name"|Name} FROM t
snowflake » SELECT {"a"|a} FROM t
clickhouse » SELECT {A|a} FROM t
sqlite » SELECT a FROM t WHERE b = {"Cork"|"cork"}
SELECT a FROM t WHERE {"b"|'b'} > 1
SELECT {x|y}.a FROM t x, t y WHERE x.b < y.b
SELECT {t.a|a} FROM t, u
SELECT a FROM t WHERE EXISTS (SELECT 1 FROM u WHERE {t.b|b} = 1)
SELECT a FROM t x WHERE EXISTS (SELECT 1 FROM u {x|y} WHERE x.b = 1)
SELECT t.a FROM t {x|}
SELECT a AS {b|c} FROM t ORDER BY b
SELECT a AS {b|c} FROM t WHERE {b|c} > 2
SELECT a + 1 AS {x|y}, b + 1 AS {y|x} FROM t WHERE x > 2
SELECT lower(a) AS {a|b} FROM t GROUP BY {a|b}
SELECT x FROM (SELECT a AS {x|y}, b AS {y|x} FROM t)
SELECT * FROM (SELECT a AS {x|y}, b AS {y|x} FROM t) NATURAL JOIN u
SELECT * FROM (SELECT a AS {x|y}, b AS {y|x} FROM t) s JOIN u USING (x)
SELECT 1 FROM (SELECT a AS {x|y}, b AS {y|x} FROM t) WHERE EXISTS (SELECT 1 FROM u WHERE x = 1)
WITH {t|w} AS (SELECT 1 AS a) SELECT a FROM t
WITH v AS (SELECT a FROM w), {w|x} AS (SELECT 1 AS a) SELECT a FROM v
SELECT RANDOM() AS r, a FROM t ORDER BY {r|RANDOM()}
SELECT a FROM t WHERE {a AND b QUALIFY c AND d|d AND b QUALIFY c AND a}
INSERT INTO t ({a, b|b, a}) VALUES (1, 2)
SELECT CAST(a AS {TEXT|STRING}), CAST(b AS {STRING|TEXT}) FROM t
SELECT {+(a = b)|+a = b} FROM t
SELECT {+a - -b|-a - +b} FROM t
SELECT {a <> (b IS NOT c)|a <> b IS NOT c} FROM t
SELECT {0x0A|x'0A'}
SELECT a, b AS {a|c} FROM t ORDER BY a
postgres » SELECT a FROM t WHERE {a NOT LIKE|NOT a LIKE} ANY (SELECT b FROM u)
postgres » SELECT a FROM t FETCH FIRST 2 ROWS {ONLY|WITH TIES}
mysql » SELECT * FROM t{,| JOIN} u RIGHT JOIN v ON a = b
mysql » SELECT DATE_FORMAT(a, {'%i'|'%m'}), DATE_FORMAT(b, {'%m'|'%i'}) FROM t
INSERT OR {IGNORE|REPLACE} INTO t VALUES (1)
"""


@pytest.mark.parametrize("case", SAME.strip().splitlines())
def test_spellings_of_one_meaning(case):
    assert are_equivalent(case)


@pytest.mark.parametrize("case", DIFFERENT.strip().splitlines())
def test_what_can_change_an_answer_counts(case):
    assert not are_equivalent(case)


@pytest.mark.parametrize(("opening", "depth"), [("abs(", 140), ("(SELECT ", 100), ("(", 140), ("(1 + ", 140)])
def test_a_deep_statement_has_a_meaning(opening, depth):
    assert not are_equivalent("SELECT " + opening * depth + "{1|2}" + ")" * depth)


def test_a_long_statement_has_a_meaning():
    tests = [f"c{number} ILIKE 'x'" for number in range(2000)]
    assert are_equivalent(f"SELECT a FROM t WHERE {{{' AND '.join(tests)}|{' AND '.join(reversed(tests))}}}")
