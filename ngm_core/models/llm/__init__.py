"""Language models: one interface, and three back ends."""
