"""An incident as events, and the forms that it is stored in."""
