"""What an index or a result holds, in forms that compare."""

from ngm_core.inspection import browse


def ids(result):
    return [passage.doc_id for passage in result.passages]


def held(index):
    """Every document as (source, text), sorted."""
    entries = browse.list_documents(index.published.view(), 0, 10**6)
    return sorted((each.source, index.document(each.doc_id).text) for each in entries)


def arrays(index):
    (segment,) = index.info()["segments"]
    return {path.name: hash(path.read_bytes()) for path in (index.path / "snapshots" / segment).iterdir()}
