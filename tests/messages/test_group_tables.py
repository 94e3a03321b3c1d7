"""What the tables of groups say that their figures are measured against."""

import pytest
from helpers.samples import judge, loans


@pytest.mark.parametrize("cutoff", [None, 0.2])
def test_only_the_approval_ratio_is_against_the_reference(cutoff):
    text = judge(loans(2000), by="region", reference="east", cutoff=cutoff).summary(section="by-region")
    assert "observed / expected" in text
    assert "Against east" not in text
    assert ("Approval ratios are to east." in text) == (cutoff is not None)
