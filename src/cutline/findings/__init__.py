"""The traps that a reader must know of, and the verdict, in plain words.

To add a finding, write one function under `@finding` in the module for its subject.
"""

from cutline.findings.registry import RULES, review

__all__ = ["RULES", "review"]
