"""`mavscout run`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from mavscout.cli.options import ConfigFile, Force, Out, Scale, Settings, Target, Up, print_findings, print_table

if TYPE_CHECKING:
    from mavscout.evaluation.recorder import Recorder


def run(
    scene: Annotated[
        str | None, Argument(help="A scene's file, or home or office, as in home:7. [default: home]")
    ] = None,
    query: Annotated[str | None, Option(metavar="TEXT", help='What to look for, as in "bed".')] = None,
    target: Target = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="findanything, frontier, random or module:Class.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Seeds the agent and the noise. [default: 0]")] = None,
    duration: Annotated[float | None, Option(metavar="S", help="The longest flight. [default: 600]")] = None,
    sim: Annotated[
        str | None, Option(metavar="NAME", help="builtin (the default), pybullet, gazebo or habitat.")
    ] = None,
    poses: Annotated[str | None, Option(metavar="SOURCE", help="The mapper's poses: truth.")] = None,
    up: Up = None,
    scale: Scale = None,
    record: Annotated[bool, Option("--record", help="Also save the frames, for `mavscout map`.")] = False,
    out: Out = None,
    force: Force = False,
    config: ConfigFile = None,
    settings: Settings = None,
) -> None:
    """Fly one episode, score it, and write its folder."""
    from mavscout.cli.progress import deferred_interrupt, progress

    with deferred_interrupt() as interrupt:
        from mavscout import runs
        from mavscout.config import RunConfig, gather

        options: dict[str, Any] = {"scene": scene, "query": query, "target": target, "agent": agent, "seed": seed}
        options |= {"duration": duration, "sim": sim, "poses": poses, "up": up, "scale": scale}
        parsed = RunConfig.parse(gather(config, settings or [], options))
        with progress() as show:

            def watch(recorder: "Recorder") -> None:
                share = recorder.scorer.latest["completeness_observable"] or 0
                show(
                    f"{recorder.time:4.0f} s flown, {share:4.0%} mapped, {len(recorder.findings.standing)} found", share
                )

            folder, result = runs.run(parsed, out, force=force, record=record, watch=watch, interrupt=interrupt)
    _summarise(result)
    print(f"Report: {folder / 'report.html'}")
    if result["status"] == "interrupted":
        raise Exit(130)


def _summarise(result: dict[str, Any]) -> None:
    from mavscout.report import figures

    print(figures.setup_line(result), figures.flight_line(result), sep="\n")
    print_table(figures.run_rows(result))
    for line in figures.remarks(result):
        print(line)
    if query := result["run"]["query"]:
        print_findings(query, result["findings"])
