"""All fitting, and the decision to adopt its result."""
