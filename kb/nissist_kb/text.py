"""The text of a file that a person saved."""

from pathlib import Path


def text_of(file: Path) -> str:
    return decoded(file.read_bytes())


def decoded(content: bytes) -> str:
    """UTF-8, or what Windows tools write: UTF-16 with its mark, or Windows-1252."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        from bs4.dammit import UnicodeDammit  # a tenth of a second to import

        return UnicodeDammit(content, user_encodings=["windows-1252"]).unicode_markup or ""
