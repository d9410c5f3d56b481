"""Recurrences: equations in, one compiled loop over time out."""
