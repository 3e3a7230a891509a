"""From the notebook that an incident left to a postmortem that can be shared."""
