from ngm_core.gnn.subgraphs import around
from ngm_core.store.published import Published
from ngm_core.training.gine.pairs import anchors, held_out


def test_training_never_sees_a_held_out_name(towns_index):
    snapshot = Published(towns_index.path).latest()[1]
    outcome, validation = (anchors(snapshot, 500, each) for each in (False, True))
    assert held_out(validation).all() and not held_out(outcome).any()
    seen, hidden = (around(snapshot, nodes, held_out).nodes for nodes in (outcome, validation))
    assert not {row.tobytes() for row in seen} & {row.tobytes() for row in hidden[: len(validation)]}
