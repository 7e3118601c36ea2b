"""Node vectors by message passing."""
