"""Commands for those who run or enter a contest."""
