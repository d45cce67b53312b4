"""Works out who answered and how the call went."""
