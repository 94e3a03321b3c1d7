"""Pools of like instalment loans, from an engine."""

import narwhals as nw
import polars as pl

from cutline.core.buckets import UNLABELLED
from cutline.core.loan import Loan
from cutline.core.loan_pools import LoanPools, pool_keys, summed
from cutline.core.row_values import COUNT, WEIGHT
from cutline.engines.engine import sums
from cutline.engines.groupings import Coding
from cutline.engines.payoffs import INSTALMENTS
from cutline.engines.scan import Scan


def pooled_loans(scan: Scan, loan: Loan, bands: Coding) -> LoanPools:
    keys = {f"pool{n}": key for n, key in enumerate(pool_keys(loan, scan.loan, INSTALMENTS))}
    terms = summed(loan, scan.loan, scan.multiplier(COUNT), scan.multiplier(WEIGHT))
    rows = bands.added(scan.engine, scan.rows.filter(nw.col("event") != UNLABELLED)).with_columns(**keys)
    by = ["group", "event", *keys]
    found = scan.engine.totals(rows, by, sums(terms), "Pooling like loans").sort(by)
    totals = {name: found[name].cast(pl.Float64).to_numpy() for name in terms}
    return LoanPools(found["group"].to_numpy(), found["event"].to_numpy() == 1, totals)
