"""A real `aftercall serve` in a real Chromium. As a package, these tests share one of each."""
