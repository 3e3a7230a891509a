"""Whether a check found the very message that its guide is about."""

import re
from collections.abc import Sequence

from nissist_kb.nodes import Node, Runbook
from nissist_kernel.engines.result import Result

_FILTER = re.compile(r"""(?<![!\w])(?:has|has_any|contains|grep(?: -[iEF]+)*) ?\(?((?:\s*["'][^"'\n]+["'],?)+)""")
_PHRASE = re.compile(r"""[^"'|,]{8,}""")  # anything shorter, such as "error", is in every log
_ROWS_READ = 200


def found_symptom(runbook: Runbook, findings: Sequence[tuple[Node, Result]]) -> str:
    """The evidence, if a check filters for a message that the guide gives as its symptom, and the message is there."""
    symptoms = f"{runbook.title} {runbook.summary}".casefold()
    for node, result in findings:
        sought = [phrase for found in _FILTER.findall(node.action.code or "") for phrase in _PHRASE.findall(found)]
        shown = "\n".join([result.text, *(table.head(_ROWS_READ).to_csv(header=False) for table in result.tables)])
        for phrase in sought:
            if phrase.casefold() in symptoms and phrase.casefold() in shown.casefold():
                return f"“{node.intent}” found “{phrase}”, which is what this guide is for"
    return ""
