"""Take secrets out of what the engineer types, before any of it reaches the record."""

from dataclasses import replace

from nissist_kb.masking import find_secrets, is_secret_name
from nissist_kernel.agents.quoting import fill
from nissist_kernel.loop import commands as do
from nissist_kernel.record.record import Record
from nissist_kernel.safety.secrets import Vault


def is_secret(name: str, value: str) -> bool:
    return is_secret_name(name) or bool(find_secrets(value))


def without_secrets(command: do.Command, vault: Vault, record: Record) -> do.Command:
    """Prose is masked. A value or a piece of code gets a named reference, which is resolved when it runs."""
    match command:
        case do.Report() | do.Note() | do.Ask() | do.Resolve():
            return replace(command, text=vault.mask(command.text))
        case do.Done():
            return replace(command, outcome=vault.mask(command.outcome), output=vault.mask(command.output))
        case do.Fill(values):
            hidden = {k: vault.hide(k, v) for k, v in values.items() if is_secret(k, v)}
            return do.Fill(values | hidden)
        case do.Edit(code):
            step = record.steps[-1]
            spans = enumerate(find_secrets(code), 1)
            references = [(a, b, vault.hide(f"step{step.number}_secret{n}", code[a:b])) for n, (a, b) in spans]
            return do.Edit(fill(step.language, code, references))
    return command
