"""Fused pointwise and reduction graphs: `fuse`, `Graph`, and the functions built on them."""
