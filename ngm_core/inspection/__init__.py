"""Looking at an index without a question: browsing and exporting."""
