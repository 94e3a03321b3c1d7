"""The demo: 30,000 card holders, three out-of-fold scores, and assumed economics. See NOTICE.md for the data."""

from pathlib import Path
from typing import Any

DATA = Path(__file__).with_name("cards.parquet")
SETTINGS: dict[str, Any] = {
    "outcome": "default",
    "score": ["pd_logit", "pd_gbm", "pd_balanced"],
    "payoff": "lending(exposure=balance,margin=15%,lgd=50%)",
    "inputs": "credit_limit,months_late,balance,education",
}
ABOUT = (
    "30,000 card holders in Taiwan (I-Cheng Yeh, UCI Machine Learning Repository, CC BY 4.0), scored out of fold "
    "by logistic regression (pd_logit), gradient boosting (pd_gbm) and the regression with balanced class weights "
    "(pd_balanced). The 15% margin and the 50% loss on the balance are assumptions."
)


def as_csv() -> str:
    import polars as pl

    return pl.read_parquet(DATA.read_bytes()).write_csv()
