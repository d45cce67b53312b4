"""What the commands print: a module for each kind of result."""
