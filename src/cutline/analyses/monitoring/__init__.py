"""New rows against a baseline. `compute` runs these in turn.

- What is compared: `in_use` freezes each model's rule, and `ambiguity` refuses rows that read in two ways.
- The checks: `model_tests` picks them, from `two_sample_tests` and `groups`. `common_range` and `open_cases` keep
  them fair where outcomes are missing.
- What follows from an alarm: `next_steps`, each with its `command`.
- The money: `forecast` before outcomes and `bridge` after, both on the same `bands` of the score.
"""
