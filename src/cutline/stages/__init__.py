"""The wiring: which measures, decisions and findings make up each kind of run."""
