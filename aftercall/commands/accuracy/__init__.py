"""How right the verdicts are on labelled calls, and why one came out as it did."""
