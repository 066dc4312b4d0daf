"""Which SQL is well formed, and how double quotes are read."""

import pytest

from mr_forms import FormError, get_formalism, parse

BROKEN = """
SELECT a FROM t WHERE a BETWEEN 3 9
SELECT a FROM t WHERE b ILIKE 'x' AND a::int NOT BETWEEN 3 9
SELECT a FROM t GROUP BY a WHERE b = 1
SELECT a FROM t LIMIT 1 ORDER BY a
SELECT a FROM t WHERE b = 1 JOIN u ON c = d
SELECT a FROM t ORDER BY a ASC DESC
SELECT a FROM t WHERE year 2020
SELECT a FROM t WHERE a IN 1
SELECT a FROM t WHERE a = *
SELECT a FROM t WHERE ()
SELECT a FROM t WHERE a > > 1
SELECT a FROM t WHERE (a b)
SELECT a FROM t LEFT INNER JOIN u ON a = b
SELECT a FROM t UNION b
SELECT * AS a FROM t
SELECT DISTINCT FROM t
SELECT a FROM . t
SELECT (a AS INT) FROM t
SELECT a FROM t WHERE b NOT IS NULL
SELECT a FROM t LIMIT
SELECT CASE WHEN a b END FROM t
SELECT SUM(a) OVER (ROWS 1 PRECEDING AND CURRENT ROW) FROM t
INSERT INTO t VALUES (1) (2)
SELECT SUM(a) OVER (ROWS BETWEEN 1 AND 2) FROM t
"""

BROKEN_IN_MOST_DIALECTS = """
SELECT a FROM t WHERE b = 'x' 'y'
SELECT a FROM t WHERE b = 1 AND text 'y'
SELECT a FROM t?
SELECT 5km FROM t
SELECT MAX(SELECT a FROM t)
SELECT a FROM t WHERE EXISTS (a = 1)
SELECT a FROM t WHERE a IN (FROM u)
SELECT a FROM t ORDER BY a UNION SELECT b FROM u
SELECT a FROM t JOIN u USING ()
SELECT COUNT(*) FILTER (a > 1) FROM t
WITH w (SELECT 1) SELECT * FROM w
UPDATE t SET a + 1
DELETE t WHERE a = 1
INSERT t VALUES (1)
INSERT INTO t (a b) VALUES (1)
"""

# SQLite reads none of these.
OF_OTHER_DIALECTS = """
 » SELECT a FROM t WHERE a > ALL (SELECT b FROM u) AND c ILIKE 'x%' AND d::date > DATE '2001-02-03'
 » SELECT col FROM table WHERE index = 1
 » SELECT EXTRACT(YEAR FROM d), SUBSTRING(a FROM 1 FOR 2), LEFT(a, 1), POSITION('x' IN a) FROM t
 » (SELECT a FROM t ORDER BY a LIMIT 1) UNION (SELECT b FROM u) ORDER BY 1 OFFSET 1
 » SELECT a FROM t GROUP BY GROUPING SETS ((a), ()) FETCH FIRST 3 ROWS ONLY
 » SELECT a FROM t LIMIT ALL
 » SELECT * EXCEPT (a), ARRAY(SELECT 1), s.f(b), ARRAY_AGG(c IGNORE NULLS) FROM d.s.t, (VALUES (1)) AS v(x)
 » SELECT SUM(a) OVER (ORDER BY d RANGE BETWEEN INTERVAL '1' DAY PRECEDING AND CURRENT ROW) FROM t
 » WITH w AS ((SELECT 1) INTERSECT ALL (SELECT 2)) SELECT * FROM w JOIN t JOIN u ON a = b ON c = d
 » UPDATE t x JOIN u ON x.a = u.a SET b = 1
 » INSERT INTO t (SELECT * FROM u)
postgres » SELECT DISTINCT ON (a) a, b ->> 'k', c[1] FROM t, LATERAL unnest(d) AS u(x) WHERE e ~* 'x' FOR UPDATE
postgres » SELECT percentile_cont(.5) WITHIN GROUP (ORDER BY a), now() AT TIME ZONE 'utc' - INTERVAL '1 day' FROM t
postgres » INSERT INTO t VALUES (1) ON CONFLICT ON CONSTRAINT k DO UPDATE SET a = excluded.a RETURNING *
mysql » SELECT GROUP_CONCAT(a ORDER BY b SEPARATOR '-'), 'x' 'y', a DIV 2 FROM t USE INDEX (i) GROUP BY a WITH ROLLUP
mysql » UPDATE t JOIN u ON t.a = u.a SET t.b = DATE_ADD(u.b, INTERVAL -1 DAY)
tsql » SELECT TOP (5) WITH TIES n = a FROM t WITH (NOLOCK) CROSS APPLY f(a) x ORDER BY a
tsql » SELECT a FROM t UNION SELECT b FROM u ORDER BY 1 OFFSET 1 ROWS FETCH NEXT 2 ROWS ONLY
oracle » SELECT a FROM t, u WHERE t.a = u.a (+) START WITH a = 1 CONNECT BY PRIOR a = b
bigquery » SELECT * EXCEPT (a), CAST(b AS ARRAY<INT64>) FROM `p.d.t`, UNNEST(c) WITH OFFSET QUALIFY RANK() OVER () = 1
snowflake » SELECT v:a.b::string FROM t, LATERAL FLATTEN(input => v) f
spark » SELECT x FROM t LATERAL VIEW explode(a) u AS x
"""


@pytest.mark.parametrize("mr", ["sql", "sql:sqlite", "sql:postgres", "sql:mysql"])
@pytest.mark.parametrize("form", BROKEN.strip().splitlines())
def test_nothing_is_mended(form, mr):
    assert not get_formalism(mr).reads(form)


@pytest.mark.parametrize("form", BROKEN_IN_MOST_DIALECTS.strip().splitlines())
def test_what_few_dialects_allow_needs_one_named(form):
    assert not get_formalism("sql").reads(form)


@pytest.mark.parametrize("case", OF_OTHER_DIALECTS.strip("\n").splitlines())
def test_a_dialects_own_syntax_is_read(case):
    dialect, form = case.split(" » ")
    assert get_formalism("sql", dialect or None).parse(form)


def test_a_join_needs_a_condition_where_the_dialect_says_so():
    assert parse("SELECT a FROM t JOIN u", "sql:mysql")
    assert parse("SELECT a FROM t NATURAL LEFT JOIN u CROSS JOIN v JOIN w USING (a)", "sql:postgres")
    with pytest.raises(FormError, match="has no ON or USING"):
        parse("SELECT a FROM t JOIN u", "sql:postgres")


def test_the_message_points_at_the_fault():
    form = "SELECT a FROM t GROUP BY a WHERE b = 1"
    with pytest.raises(FormError, match="WHERE belongs before GROUP BY") as caught:
        parse(form, "sql")
    assert caught.value.position == form.index("WHERE")


def test_sqlite_reads_on_past_what_most_dialects_have():
    form = "SELECT a::int FROM t WHERE b ILIKE 'x' AND c > ALL (SELECT 5km FROM u)"
    with pytest.raises(FormError, match="unexpected 'km'") as caught:
        parse(form, "sql")
    assert caught.value.position == form.index("km")


@pytest.mark.parametrize("mr", ["sql", "sql:postgres"])
@pytest.mark.parametrize(("opening", "closing"), [("NOT ", ""), ("- ", ""), ("CASE WHEN a THEN ", " END")])
def test_depth_without_brackets_is_refused_for_what_it_is(opening, closing, mr):
    with pytest.raises(FormError, match="nested more deeply"):
        parse(f"SELECT {opening * 8000}1{closing * 8000}", mr)


@pytest.mark.parametrize("mr", ["sql", "sql:postgres"])
@pytest.mark.parametrize("value", ["‘Cork’", "“Cork”", "‘New Ross’", "'Cork’", "‘Cork'", "„Cork“", "“5”"])
def test_curly_quotes_are_named(value, mr):
    with pytest.raises(FormError, match="curly quote"):
        parse(f"SELECT a FROM t WHERE b = {value}", mr)


def test_curly_quotes_are_text_in_strings_names_and_comments():
    assert parse("SELECT `a’s` FROM t WHERE b = 'O’Hare' AND c = \"“x”\" -- it’s fine", "sql")


def strings_in(form):
    return [leaf.label for leaf in parse(form, "sql").walk() if leaf.is_value and leaf.type != "number"]


@pytest.mark.parametrize(
    ("form", "strings"),
    [
        ('SELECT "a b", MAX("c") FROM t WHERE "d" = "x" GROUP BY "e" ORDER BY "f"', ["x"]),
        ('SELECT 1 FROM t WHERE "a" IN ("x", "y") AND "b" BETWEEN "p" AND "q"', ["x", "y", "p", "q"]),
        ('SELECT 1 FROM t WHERE "2010" IS NULL AND 5 < "b" AND c > "d" * 2 AND "e" > "f"', []),
        ('SELECT 1 FROM t WHERE LOWER("a") LIKE LOWER("X") AND b > DATE("now")', ["X", "now"]),
        ('SELECT STRFTIME("%Y", "a"), "b" || ", " || "c", COALESCE("d", "none") FROM t', ["%Y", ", ", "none"]),
        ('SELECT CASE "a" WHEN "x" THEN "y" ELSE "z" END, IIF("b" > 1, "p", "q") FROM t', ["x", "y", "z", "p", "q"]),
        ('SELECT 1 FROM t JOIN u ON "a" = "b" AND "c" = "x"', ["x"]),
        ('SELECT "a" FROM t WHERE b = "a"', []),
        ('UPDATE t SET "a" = "x"', ["x"]),
        ('INSERT INTO t ("a") VALUES ("x")', ["x"]),
    ],
)
def test_double_quotes_make_a_string_only_where_a_value_stands(form, strings):
    assert strings_in(form) == strings


def test_a_quoted_column_makes_a_condition():
    sql = get_formalism("sql")
    template = sql.template(sql.parse('SELECT a FROM t WHERE "Home Port" = "Cork"'))
    assert list(sql.conditions(template)) == ["home port = <string>"]
