"""Compile a guide's "if ... then ..." prose into typed conditions."""
