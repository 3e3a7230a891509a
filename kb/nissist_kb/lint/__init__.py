"""Holding guides to written quality criteria, and showing how one was understood."""

from nissist_kb.lint.drawing import draw
from nissist_kb.lint.findings import RULES, Finding
from nissist_kb.lint.folder import lint_guides

__all__ = ["RULES", "Finding", "draw", "lint_guides"]
