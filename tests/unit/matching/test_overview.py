from ngm_core.matching.retrieval.overview import is_broad


def test_which_questions_are_broad():
    assert all(map(is_broad, ["What are the main themes?", "summarise the documents", "主なテーマは何ですか？"]))
    assert not any(
        map(is_broad, ["What is the theme of Macbeth?", "What is the main span?", "Who wrote the theme song?"])
    )


def test_one_document_is_not_the_whole_corpus(bridges):
    assert bridges.search("Summarize the reports").broad and bridges.search("Summarize the document collection").broad
    assert not bridges.search("Summarize the report").broad
    assert bridges.search("Summarize the report", where={"title": "Great Western Railway"}).broad
