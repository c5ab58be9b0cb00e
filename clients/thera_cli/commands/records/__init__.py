"""Commands that write or read match records."""
