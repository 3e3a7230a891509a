"""A result as a model is shown it: masked, bounded, and in labelled lines that a reply can cite."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nissist_kb.llm.guards import find_quote
from nissist_kb.llm.prompt import Reply, clipped
from nissist_kb.masking import is_secret_name
from nissist_kernel.record.digest import spell

if TYPE_CHECKING:
    import pandas as pd

    from nissist_kernel.engines.result import Result
    from nissist_kernel.record.record import StepRecord
    from nissist_kernel.safety.secrets import Vault

CHARACTERS = 16_000  # of rows and lines, for all the results in one request
MOST_RESULTS, MOST_LINES, MOST_COLUMNS, LONGEST_CELL, LONGEST_LINE = 12, 150, 24, 300, 600
COMMONEST = 5

Line = str | dict[str, str]  # printed text, or a row by column


class Citation(Reply):
    line: str
    column: str | None
    value: str


@dataclass(frozen=True)
class Exhibit:
    step: StepRecord
    lines: dict[str, Line]

    @property
    def text(self) -> str:
        return "\n".join(
            f"[{label}] {line if isinstance(line, str) else json.dumps(line, ensure_ascii=False)}"
            for label, line in self.lines.items()
        )

    def bears_out(self, cited: Citation) -> bool:
        line = self.lines.get(cited.line.strip("[] "))
        if isinstance(line, dict):
            cells = (cell for column, cell in line.items() if cited.column in (column, None))
            # A message may be cited by a part of it, but 5 is not in 157.
            return any(cell == cited.value or (" " in cell and find_quote(cited.value, cell)) for cell in cells)
        return line is not None and find_quote(cited.value, line) is not None


def exhibits(findings: Sequence[tuple[StepRecord, Result]], vault: Vault, budget: int = CHARACTERS) -> list[Exhibit]:
    """The latest few results, sharing one budget. What a small one leaves goes to the larger."""
    latest, shown = findings[-MOST_RESULTS:], list[Exhibit]()
    for step, result in sorted(latest, key=lambda pair: len(pair[1].text) // 20 + sum(t.size for t in pair[1].tables)):
        shown.append(Exhibit(step, _lines(step.number, result, vault, budget // (len(latest) - len(shown)))))
        budget -= len(shown[-1].text)
    return sorted(shown, key=lambda exhibit: exhibit.step.number)


def _lines(number: int, result: Result, vault: Vault, budget: int) -> dict[str, Line]:
    lines: dict[str, Line] = {}
    printed = result.text.strip("\n").splitlines() if result.text.strip() else []
    budget //= 2 if result.tables and printed else 1
    if result.tables:
        lines |= _table(result.tables[0], vault, budget)
        if len(result.tables) > 1:
            lines["others"] = f"{len(result.tables) - 1} more tables are left out"
    if printed or not result.tables:
        shown: dict[int, Line] = {n: clipped(vault.mask(printed[n]), LONGEST_LINE) for n in _ends(len(printed))}
        lines |= {"printed": f"{len(printed)} lines"} | _within(shown, len(printed), budget, "L")
    return {f"{number}.{label}": line for label, line in lines.items()}


def _table(table: pd.DataFrame, vault: Vault, budget: int) -> dict[str, Line]:
    kept = [at for at, name in enumerate(table.columns) if not is_secret_name(str(name))][:MOST_COLUMNS]
    names = [vault.mask(str(table.columns[at]))[:80] for at in kept]
    positions = _ends(len(table))
    rows: dict[int, Line] = {
        n: {name: "null" if value is None else _cell(value) for name, value in zip(names, row, strict=True)}
        for n, row in zip(positions, vault.mask_rows(table.iloc[positions, kept]), strict=False)
    }
    hidden = f"; {len(table.columns) - len(kept)} more columns are left out" if len(kept) < len(table.columns) else ""
    lines: dict[str, Line] = {"size": f"{len(table)} rows; the columns are {', '.join(names)}{hidden}"}
    lines |= _within(rows, len(table), budget, "")
    if len(table) > COMMONEST:
        for name, at in zip(names, kept, strict=True):
            lines[f"all.{name}"] = ", ".join(_figures(table.iloc[:, at], vault))
    return lines


def _figures(column: pd.Series, vault: Vault) -> Iterator[str]:
    """Of the whole column, since a model counts and adds badly, and may not see every row."""
    present = column.dropna()
    yield f"{len(column) - len(present)} null"
    if len(present) and column.dtype.kind in "iufMm":
        yield f"min {_cell(present.min())}, max {_cell(present.max())}"
    if len(present) and column.dtype.kind in "iuf":
        yield f"mean {present.mean():.6g}, median {_cell(present.median())}, sum {_cell(present.sum())}"
        yield f"{(present == 0).sum()} are 0"
    if column.dtype.kind in "Ob":
        counts = present.astype(str).value_counts()
        yield f"{len(counts)} distinct"
        yield from (f"{n} are “{vault.mask(str(value))[:60]}”" for value, n in counts.head(COMMONEST).items() if n > 1)


def _cell(value: object) -> str:
    return clipped(spell(value), LONGEST_CELL)


def _ends(count: int) -> list[int]:
    """Positions from both ends inwards."""
    pairs = ((n, count - 1 - n) for n in range(min(count, MOST_LINES // 2)))
    return list(dict.fromkeys(n for pair in pairs for n in pair))


def _within(lines: dict[int, Line], total: int, budget: int, prefix: str) -> dict[str, Line]:
    kept = []
    for n, line in lines.items():
        if (budget := budget - len(str(line)) - 8) < 0:
            break
        kept.append(n)
    labelled = {f"{prefix}{n + 1}": lines[n] for n in sorted(kept)}
    if len(kept) < total:
        labelled[f"{prefix}gap"] = f"{total - len(kept)} of the {total} are left out, from the middle"
    return labelled
