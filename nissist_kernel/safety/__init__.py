"""What may run, and with whose consent."""
