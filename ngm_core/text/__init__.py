"""Words, sentences, languages and BM25."""
