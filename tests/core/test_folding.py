import polars as pl
from hypothesis import given, settings, strategies as st

from nextstop.core.places.folding import fold, folded

LETTERS = "aAzZ09 \t-_.,'&éÉßœØłİıςΣёЁйラーメンﾊﾞー서울مَطْعَم东\u200b\u2019\u0301²…"


@settings(derandomize=True, max_examples=30)
@given(st.lists(st.text(LETTERS, max_size=12), min_size=20, max_size=20))
def test_one_name_is_folded_as_a_column_of_them_is(names):
    assert [fold(name) for name in names] == folded(pl.Series(names)).to_list()
