import inspect

import ngm_core
from ngm_core import Index


def test_public_signatures_can_be_read():
    """Tool wrappers and mocks read them, which evaluates the annotations."""
    exported = [getattr(ngm_core, name) for name in ngm_core.__all__]
    methods = [method for _, method in inspect.getmembers(Index, inspect.isfunction)]
    signatures = {each.__name__: inspect.signature(each) for each in filter(inspect.isfunction, exported + methods)}
    assert "engine" in signatures["delete"].parameters
    assert "select_passages" in signatures
