"""What is kept in Redis: the tables, their indexes, and the work that falls due with time."""
