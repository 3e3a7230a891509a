"""Put values into code so that they stay values, wherever they land."""

from collections.abc import Callable, Sequence

from nissist_kernel.agents.quoting import bash, kql, others
from nissist_kernel.agents.quoting.hole import Hole, Unquotable

__all__ = ["Unquotable", "fill"]

_QUOTERS: dict[str, Callable[[Hole], str]] = {
    "kusto": kql.quote,
    "bash": bash.quote,
    "python": others.quote_python,
    "powershell": others.quote_powershell,
    "sql": others.quote_sql,
}


def fill(language: str, code: str, values: Sequence[tuple[int, int, str]]) -> str:
    """Replace each (start, end) of the code with its value. Raises Unquotable for one that cannot stay a value."""
    ordered = sorted(set(values))
    # Placeholders such as <name> are syntax of their own, so the context is read with a plain word in their place.
    outline = code
    for start, end, _ in ordered:
        outline = outline[:start] + "x" * (end - start) + outline[end:]
    quote = _QUOTERS.get(language, others.quote_unknown)
    pieces, position = [], 0
    for start, end, value in ordered:
        hole = Hole(outline, start, end, code[start:end], value)
        if start < position:
            raise hole.refuse("it overlaps another value")
        pieces += [code[position:start], quote(hole)]
        position = end
    return "".join(pieces) + code[position:]
