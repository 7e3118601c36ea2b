"""Text documents and slides from office suites."""
