"""The operator's means to put things right: replay, rebuild and erase."""
