"""Test guides against incidents with known answers, or against the record of a past one."""
