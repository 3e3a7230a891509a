"""The ways in: the magic, the command line and Python."""
