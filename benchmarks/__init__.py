"""Makes the tables of docs/benchmarks.md."""
