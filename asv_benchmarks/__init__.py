"""Benchmarks: `cases` declares them once, `suite` gives them to asv, `compare` races the peers."""
