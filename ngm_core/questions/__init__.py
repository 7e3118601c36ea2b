"""A question before it is matched: its options, its terms and names, its history, and its labels."""
