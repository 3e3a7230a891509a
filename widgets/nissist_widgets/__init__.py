"""Cards, charts and controls, made from plain view data and callbacks."""
