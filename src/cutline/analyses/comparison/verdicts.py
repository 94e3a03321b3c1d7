"""How a challenger can stand against the champion."""

BETTER, WORSE, CANNOT_TELL, INFEASIBLE = "better", "worse", "cannot tell", "infeasible"
TRADE_OFF = "trade-off"
