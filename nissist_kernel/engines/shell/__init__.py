"""Bash and PowerShell steps."""

from nissist_kernel.engines.shell.bash import BashEngine
from nissist_kernel.engines.shell.powershell import PowerShellEngine

__all__ = ["BashEngine", "PowerShellEngine"]
