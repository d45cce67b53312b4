"""What each command does. The command line and the web both call these."""
