"""A language model as a witness: it is asked typed questions, and what it says is checked before it counts."""
