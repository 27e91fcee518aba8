"""`mavscout run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from mavscout.cli.options import ConfigFile, Force, Out, Scale, Settings, Target, Up, print_findings, print_table
from mavscout.cli.viewers import Host, Port, Viewers

if TYPE_CHECKING:
    from mavscout.episode import Episode


def run(
    scene: Annotated[
        str | None, Argument(help="A scene's file, or home or office, as in home:7. [default: home]")
    ] = None,
    query: Annotated[
        list[str] | None, Option(metavar="TEXT", help='What to look for, as in "bed". Repeat it for several at once.')
    ] = None,
    then: Annotated[list[str] | None, Option(metavar="TEXT", help="What to look for once that is found.")] = None,
    until: Annotated[
        str | None, Option(metavar="WHEN", help="Stop when all is explored (the default), found or mapped.")
    ] = None,
    return_home: Annotated[bool, Option("--return-home", help="Be back at the start within the duration.")] = False,
    target: Target = None,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="scout (the default), findanything, frontier, random or module:Class.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Seeds the agent and the noise. [default: 0]")] = None,
    duration: Annotated[float | None, Option(metavar="S", help="The longest flight. [default: 600]")] = None,
    sim: Annotated[
        str | None, Option(metavar="NAME", help="builtin (the default), pybullet, gazebo or habitat.")
    ] = None,
    poses: Annotated[str | None, Option(metavar="SOURCE", help="truth (the default), drift or slam.")] = None,
    up: Up = None,
    scale: Scale = None,
    record: Annotated[bool, Option("--record", help="Also save the frames, for `mavscout map`.")] = False,
    view: Annotated[bool, Option("--view", help="Watch the flight in the browser, and redirect it.")] = False,
    speed: Annotated[
        float | None, Option(metavar="FACTOR", help="With --view: times real time. [default: as fast as it can]")
    ] = None,
    paused: Annotated[bool, Option("--paused", help="With --view: wait at the start.")] = False,
    host: Host = None,
    port: Port = None,
    video: Annotated[Path | None, Option(metavar="FILE", help="Film the flight: .mp4, .webm, .gif or .webp.")] = None,
    out: Out = None,
    force: Force = False,
    config: ConfigFile = None,
    settings: Settings = None,
) -> None:
    """Fly one episode, score it, and write its folder."""
    from mavscout.cli.progress import deferred_interrupt, progress, reporting_saved_errors

    with Viewers(view, speed, paused, host, port) as viewers:
        with reporting_saved_errors(), deferred_interrupt() as interrupt:
            from mavscout import runs
            from mavscout.config import RunConfig
            from mavscout.core.settings import assign, gather

            first, also = (query[0], query[1:]) if query else (None, [])
            options: dict[str, Any] = {"scene": scene, "query": first, "target": target, "agent": agent, "seed": seed}
            options |= {"duration": duration, "sim": sim, "poses": poses, "up": up, "scale": scale}
            data = gather(config, settings or [], options)
            for key, value in {"also": also, "then": then, "until": until, "return_home": return_home}.items():
                if value or value == "":
                    assign(data, f"mission.{key}", value)
            parsed = RunConfig.parse(data)
            with viewers.watchers(parsed, video, force, interrupt) as watchers, progress() as show:

                def watch(episode: Episode) -> None:
                    share, found = episode.recorder.progress
                    show(f"{episode.recorder.time:4.0f} s flown, {share:4.0%} mapped, {found} found", share)
                    for watcher in watchers:
                        watcher(episode)

                saved = runs.run(
                    parsed,
                    out,
                    force=force,
                    record=record,
                    watch=watch,
                    interrupt=interrupt,
                    inputs=[config] if config else [],
                )
        _summarise(saved.result)
        print(f"Report: {saved.folder / 'report.html'}")
        viewers.show_result(saved)
    if saved.result["status"] == "interrupted":
        raise Exit(130)


def _summarise(result: dict[str, Any]) -> None:
    from mavscout.report import figures

    print(figures.setup_line(result), figures.flight_line(result), sep="\n")
    print_table(figures.run_rows(result))
    for line in figures.remarks(result):
        print(line)
    for query in result["queries"]:
        print_findings(query, [finding for finding in result["findings"] if finding["query"] == query])
