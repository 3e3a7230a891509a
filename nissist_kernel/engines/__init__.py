"""Run a step's code."""
