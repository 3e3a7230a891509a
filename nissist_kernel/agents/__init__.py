"""The paper's agents: each is one decision, made by rules."""
