"""From a question to candidate passages: node matching, then evidence chains."""
