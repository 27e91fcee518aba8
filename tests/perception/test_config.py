from mavscout.perception.config import PerceptionConfig


def test_a_preset_takes_effect_over_a_saved_config_and_yields_to_single_keys():
    default, paper = PerceptionConfig(), PerceptionConfig(preset="paper")
    assert (paper.proposals, paper.similarity) == ("sam", "cosine")
    assert PerceptionConfig.parse(default.model_dump() | {"preset": "paper"}) == paper
    assert PerceptionConfig.parse(paper.model_dump() | {"preset": "default"}) == default
    assert PerceptionConfig.parse(paper.model_dump()) == paper
    assert PerceptionConfig(preset="paper", proposals="graph") == paper.model_copy(update={"proposals": "graph"})
