"""Finding the runbook for a text: by keyword, by meaning and by name."""
