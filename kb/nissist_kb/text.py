"""The text of a file that a person saved."""

from pathlib import Path

from bs4.dammit import UnicodeDammit


def text_of(file: Path) -> str:
    return UnicodeDammit(file.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
