"""Class lists, teams and grades, for `thera admin`. No call of the protocol reaches them."""
