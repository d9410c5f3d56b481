"""One file for each kernel file that needs numbers."""
