"""Check a guide's branches against a result."""
