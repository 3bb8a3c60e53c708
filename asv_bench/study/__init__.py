"""How often the answers are right: ``python -m asv_bench.study``."""
