"""Public data sets and the benchmark tables built on them."""
