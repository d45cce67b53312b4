"""Learning: from reviews to rules, and the gate that a rule must pass."""
