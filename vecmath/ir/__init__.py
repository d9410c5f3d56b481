"""Indexed expressions, and the one emitter of loops over them, for recurrences and graphs."""
