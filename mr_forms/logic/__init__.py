"""Logical forms as SQL: each notation becomes one logic, whose predicates are declared over a database."""
