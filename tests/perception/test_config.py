from mavscout.perception.config import PerceptionConfig
from mavscout.perception.vocabulary import WORDS, is_kind_of


def test_a_preset_takes_effect_over_a_saved_config_and_yields_to_single_keys():
    default, paper = PerceptionConfig(), PerceptionConfig(preset="paper")
    assert (paper.proposals, paper.similarity) == ("sam", "cosine")
    assert PerceptionConfig.parse(default.model_dump() | {"preset": "paper"}) == paper
    assert PerceptionConfig.parse(paper.model_dump() | {"preset": "default"}) == default
    assert PerceptionConfig.parse(paper.model_dump()) == paper
    assert PerceptionConfig(preset="paper", proposals="graph") == paper.model_copy(update={"proposals": "graph"})


def test_kinds_go_by_words_and_not_by_letters():
    kinds = {query: [word for word in WORDS if is_kind_of(word, query)] for query in ("Chair", "tool", "pet", "lock")}
    assert kinds == {"Chair": ["armchair", "office chair"], "tool": [], "pet": [], "lock": []}
