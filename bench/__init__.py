"""Thera beside its peers, in one run on loopback: `make bench`. See docs/performance.md."""
