"""What stands between a caller and a compiled loop: ufuncs, threads, the floating-point mode."""
