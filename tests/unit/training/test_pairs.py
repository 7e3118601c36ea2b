from ngm_core.gnn.subgraphs import around
from ngm_core.training.gine.pairs import anchors, held_out


def test_training_never_sees_a_held_out_name(towns_index):
    view = towns_index.published.view()
    training, validation = (anchors(view, 500, each) for each in (False, True))
    assert held_out(validation).all() and not held_out(training).any()
    seen, hidden = (around(view.graph, nodes, held_out).nodes for nodes in (training, validation))
    assert not {row.tobytes() for row in seen} & {row.tobytes() for row in hidden[: len(validation)]}
