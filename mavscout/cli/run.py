"""`mavscout run`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from mavscout.cli.options import ConfigFile, Scale, Settings, Target, Up, print_table


def run(
    scene: Annotated[str | None, Argument(help="A GLB file, or home or office, as in home:7. [default: home]")] = None,
    query: Annotated[str | None, Option(metavar="TEXT", help='What to look for, as in "bed".')] = None,
    target: Target = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="findanything (the default) or frontier.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Seeds the agent and the noise. [default: 0]")] = None,
    duration: Annotated[float | None, Option(metavar="S", help="The longest flight. [default: 600]")] = None,
    sim: Annotated[str | None, Option(metavar="NAME", help="The simulator: builtin.")] = None,
    poses: Annotated[str | None, Option(metavar="SOURCE", help="The mapper's poses: truth.")] = None,
    up: Up = None,
    scale: Scale = None,
    record: Annotated[bool, Option("--record", help="Also save the frames, for `mavscout map`.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run's folder. [default: a new one in runs/]")] = None,
    force: Annotated[bool, Option("--force", help="Overwrite a result in --out.")] = False,
    config: ConfigFile = None,
    settings: Settings = None,
) -> None:
    """Fly one episode, score it, and write its folder."""
    from mavscout.cli.progress import deferred_interrupt, flight_progress

    with deferred_interrupt() as interrupt:
        from mavscout import runs
        from mavscout.config import RunConfig, gather

        options: dict[str, Any] = {"scene": scene, "query": query, "target": target, "agent": agent, "seed": seed}
        options |= {"duration": duration, "sim": sim, "poses": poses, "up": up, "scale": scale}
        parsed = RunConfig.parse(gather(config, settings or [], options))
        with flight_progress() as watch:
            folder, result = runs.run(parsed, out, force=force, record=record, watch=watch, interrupt=interrupt)
    _summarise(result)
    print(f"Report: {folder / 'report.html'}")
    if result["status"] == "interrupted":
        raise Exit(130)


def _summarise(result: dict[str, Any]) -> None:
    from mavscout.report import figures

    print(figures.setup_line(result), figures.flight_line(result), sep="\n")
    print_table(figures.run_rows(result))
    for label, why in result["unscored"].items():
        print(f'"{label}" was not scored: {why}.')
    if query := result["run"]["query"]:
        print(f'Findings for "{query}":' if result["findings"] else f'Nothing was found for "{query}".')
    for number, finding in enumerate(result["findings"], 1):
        print(f"  {number}. {figures.finding_line(finding)}")
