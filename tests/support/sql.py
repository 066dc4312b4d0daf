"""A small database, and queries on it that between them use most of SQLite's grammar."""

SCHEMA = """
CREATE TABLE ship (id INT, name TEXT, tons INT, crew INT, port INT, built TEXT);
CREATE TABLE port (id INT, town TEXT, depth REAL, berths INT);
INSERT INTO ship VALUES
    (1, 'Tern', 7, 2, 1, '2001-03-04'), (2, 'Auk', 12, 5, 1, '1999-11-30'), (3, 'tern', NULL, 3, 2, NULL),
    (4, 'Gull_2', 5, NULL, 3, '2010-07-01'), (5, NULL, 12, 8, NULL, '2001-01-15'), (6, 'Skua', 31, 4, 2, '1987-05-09');
INSERT INTO port VALUES (1, 'Cork', 4.5, 3), (2, 'Bergen', 11, 7), (3, 'Vigo', NULL, 2), (4, 'Auk', 9, NULL);
"""

QUERIES = [
    "SELECT name, tons FROM ship WHERE tons BETWEEN 6 AND 20 AND crew > 2 ORDER BY tons DESC, name LIMIT 3 OFFSET 1",
    "SELECT DISTINCT s.name FROM ship AS s JOIN port AS p ON s.port = p.id WHERE p.town = 'Cork' OR p.depth >= 10.5",
    "SELECT town, COUNT(*) AS n FROM port LEFT JOIN ship ON port.id = ship.port GROUP BY town HAVING n > 1 ORDER BY n",
    "SELECT name FROM ship WHERE port IN (SELECT id FROM port WHERE depth < 10) AND name NOT LIKE 'G%'",
    "SELECT name FROM ship WHERE tons NOT IN (5, 7) UNION ALL SELECT town FROM port EXCEPT SELECT 'Vigo' ORDER BY 1",
    "SELECT CASE WHEN tons > 10 THEN 'big' WHEN tons IS NULL THEN 'unknown' ELSE 'small' END AS size FROM ship",
    "SELECT CAST(SUM(tons) AS REAL) / COUNT(DISTINCT port), MAX(tons) - MIN(crew) * 2 FROM ship",
    "WITH big AS (SELECT port, SUM(tons) AS load FROM ship GROUP BY port) SELECT load FROM big WHERE load > 15",
    "SELECT p.town FROM port p WHERE NOT EXISTS (SELECT 1 FROM ship s WHERE s.port = p.id AND s.crew IS NOT NULL)",
    "SELECT name, RANK() OVER (PARTITION BY port ORDER BY tons DESC NULLS FIRST) FROM ship",
    "SELECT SUM(tons) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM ship",
    "SELECT t.top FROM (SELECT MAX(tons) AS top, MIN(tons) AS least FROM ship GROUP BY port) AS t WHERE t.least <> 5",
    "SELECT name || '-' || tons, tons / 2, -crew + 1, (tons + crew) % 4 FROM ship WHERE NOT (crew = 2 OR tons <= 5)",
    "SELECT * FROM ship INNER JOIN port USING (id) WHERE name = 'tern' COLLATE NOCASE",
    "SELECT SUBSTR(name, 1, 2), STRFTIME('%Y', built), COALESCE(crew, 0), ROUND(tons * 1.5, 1) FROM ship",
    "SELECT ship.*, berths FROM ship, port WHERE port.id = ship.port AND name LIKE '%!_%' ESCAPE '!'",
    "SELECT id FROM ship WHERE tons > (SELECT AVG(tons) FROM ship) INTERSECT SELECT berths - 1 FROM port",
    "SELECT CASE port WHEN 1 THEN crew ELSE 0 END, COUNT(*) FILTER (WHERE tons > 6) FROM ship GROUP BY 1, id % 2",
    "UPDATE ship SET crew = crew + 1, name = 'Puffin' WHERE id = 2",
    "DELETE FROM ship WHERE tons < 10 AND port IS NOT NULL",
    "INSERT INTO port (id, town) VALUES (5, 'Oban'), (6, 'Leith')",
]
