"""A disposable copy of the tables in Postgres."""
