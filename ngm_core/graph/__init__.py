"""Names and relations: found per chunk, merged over the corpus, then looked up in every sentence."""
