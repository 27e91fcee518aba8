import pytest

from mavscout.cli import main
from mavscout.sweep.plan import plan
from mavscout.sweep.spec import EXPERIMENTS, read_sweep
from tests.sweep.flat import write_flat, write_sweep


def read(tmp_path, text, *settings, **options):
    (file := tmp_path / "sweep.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_sweep(file, settings=settings, **options)


def names(file, *settings):
    return {flight.name for flight in plan(read_sweep(file, settings=settings))}


def test_lists_are_crossed_unless_the_key_takes_a_list(tmp_path):
    text = """
        scenes: [home:1, office]
        queries: [bed, {query: a place to wash, target: bathroom}]
        seeds: [4, 7]
        planner.beta: [0.2, 0.4]
        noise: {enabled: [false, true]}
        perception: {patches: [7, 9]}
    """
    flights = plan(read(tmp_path, text))
    configs = [config for flight in flights for config in flight.configs(None)]
    cells = {(c.scene, c.query, c.agent, c.seed, c.planner.beta, c.noise.enabled) for c in configs}
    assert len(cells) == len(configs) == 2**6 and len(flights) == 48
    assert {config.perception.patches for config in configs} == {(7, 9)}
    assert {config.scored for config in configs} == {"bed", "bathroom"}
    assert list(read(tmp_path, "perception: {patches: [[7, 9], [3, 4]]}").axes) == ["perception.patches"]


def test_the_command_line_overrides_the_file_and_that_the_config(tmp_path):
    (base := tmp_path / "base.yaml").write_text("scene: office\nduration: 5\nplanner: {beta: 0.5, candidates: 3}")
    text = "scenes: [home:1]\nseeds: 3\nplanner: {beta: [0.1, 0.2]}\nstart: {position: [1, 2, 1]}"
    sweep = read(tmp_path, text, "scene=home:9", "seed=3", "start=random", base=base, agents=["random", "frontier"])
    assert (sweep.scenes, sweep.seeds, sweep.agents) == (["home:9"], [3], ["frontier", "findanything", "random"])
    assert sweep.fixed == {"duration": 5, "planner.candidates": 3, "start": "random"}
    assert sweep.axes == {"planner.beta": [0.1, 0.2]} and not sweep.draws_starts


def test_targets_without_queries_share_a_flight(tmp_path):
    flights = plan(read(tmp_path, "targets: [bed, sofa]\nperception: {mode: none}"))
    assert [[config.target for config in flight.configs(None)] for flight in flights] == [["bed", "sofa"]] * 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(tmp_path, encoding):
    sweep = read(tmp_path, "---\r\nqueries:  # two\r\n- café\r\n- no\r\nseeds: 2\r\n".encode(encoding))
    assert [ask.query for ask in sweep.queries] == ["café", "no"] and sweep.seeds == [0, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("scenes: [a", "not valid YAML"),
        ("sceens: [home]", "did you mean 'scenes'"),
        ("planner: {betta: [1, 2]}", "did you mean 'beta'"),
        ("planner.beta: [0.2, 7]", "planner.beta: Input should be less than or equal to 1"),
        ("planner.beta: []", "at least 1 item"),
        ("agents: [fronteir]", "did you mean 'frontier'"),
        ("agents: frontier, random", "in brackets"),
        ("agents: [nowhere:Agent]", "No module named 'nowhere'"),
        ("agents: [json:dumps]", "is not an agent"),
        ("agents: [mine.py:Agent]", "names a file"),
        ("scenes: [home, lost.glb]", "no such scene"),
        ("scene: home\nscenes: [office]", "not both"),
        ("queries: [bed, ' ']", "the query is empty"),
        ("queries: [bed, bed]", "the same entry twice"),
        ("queries: [bed, ' bed']", "the same entry twice"),
        ("queries:\n- bed\n-", "an empty entry"),
        ("queries: [bed]\ntargets: [sofa]", "give `queries` or `targets`"),
        ("seeds: 0", "a count from 1"),
        ("seeds: [1.5]", "valid integer"),
        ("seeds: 1000000000000", "the limit of 100,000"),
        ("seeds: 60000", "120,000 rows, past the limit of 100,000"),
        (f"planner.candidates: {list(range(1, 200))}", "past the limit of 200"),
        ("duration: 1e9", "less than or equal to 86400"),
        ("robot: &a {camera: *a}", "unknown key 'camera'"),
    ],
)
def test_bad_input_gets_one_line_before_any_flight(tmp_path, capsys, text, cause):
    (file := tmp_path / "sweep.yaml").write_text(text)
    with pytest.raises(SystemExit, match=r"^2$"):
        main(["sweep", str(file), "--out", str(tmp_path / "out")])
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not (tmp_path / "out").exists()


def test_a_result_is_reused_only_while_its_config_and_scene_are_the_same(tmp_path):
    file = write_sweep(tmp_path)
    first = names(file)
    assert first == names(file, "timeout=9") and first < names(file, "seeds=3")
    assert first < names(file, "agents=[random, frontier, findanything]")
    assert not first & names(file, "planner.margin=0.12")
    assert not first & names(file, "queries=[bed]"), "the starts avoid other targets"
    write_flat(tmp_path)
    assert names(file) == first
    (tmp_path / "flat.json").write_text('{"start": {"position": [1, 1, 1]}}')
    assert not first & names(file)
    write_flat(tmp_path, bed=((3.3, 2.9, 0), (4.9, 3.9, 0.6)))
    assert not first & names(file)


def test_nor_after_an_own_agent_is_edited(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (module := tmp_path / "edited_agent.py").write_text("class Mine:\n    def act(self, frame): ...\n")
    file = write_sweep(tmp_path, agents=["frontier", "edited_agent:Mine"], seeds=1)
    first = names(file)
    module.write_text(module.read_text() + "    speed = 2\n")
    assert [name.split("-")[1] for name in first & names(file)] == ["frontier"]


@pytest.mark.parametrize("name", [file.stem for file in EXPERIMENTS.glob("*.yaml")])
def test_shipped_experiments_need_no_files(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(plan(read_sweep(name))) > 10


def test_the_papers_protocol():
    configs = [config for flight in plan(read_sweep("paper")) for config in flight.configs(None)]
    assert {(c.duration, c.noise.enabled, c.perception.mode) for c in configs} == {(600, True, "model")}
    assert {(c.query, c.agent, c.seed) for c in configs} == {
        (query, agent, seed)
        for query in ("bed", "bathroom")
        for agent in ("frontier", "findanything")
        for seed in range(10)
    }
