"""`mavscout map`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from mavscout.cli.options import ConfigFile, Force, Out, Settings


def map_sequence(
    sequence: Annotated[Path, Argument(help="A recording's folder or bag, a video, or a folder of images.")],
    poses: Annotated[str | None, Option(metavar="SOURCE", help="The mapper's poses: given, slam or mono.")] = None,
    intrinsics: Annotated[str | None, Option(metavar="FX,FY,CX,CY", help="Of the depth images, or of a video.")] = None,
    depth_scale: Annotated[float | None, Option(metavar="UNITS_PER_METRE", help="Of the depth images.")] = None,
    out: Out = None,
    force: Force = False,
    config: ConfigFile = None,
    settings: Settings = None,
) -> None:
    """Map an RGB-D recording or a plain video, for `mavscout query`."""
    from mavscout.cli.progress import deferred_interrupt, progress, reporting_saved_errors

    with reporting_saved_errors(), deferred_interrupt() as interrupt:
        from mavscout.core.settings import assign, gather
        from mavscout.report.figures import recording_lines
        from mavscout.runs import RecordingConfig, map_recording

        data = gather(config, settings or [], {"poses": poses})
        for key, value in (("intrinsics", intrinsics), ("depth_scale", depth_scale)):
            if value is not None:
                assign(data, f"sequence.{key}", value)
        parsed = RecordingConfig.parse(data)
        with progress() as show:

            def watch(done: int, total: int) -> None:
                show(f"{done} of {total} frames", done / total)

            folder, result = map_recording(
                sequence, parsed, out, force=force, watch=watch, interrupt=interrupt, inputs=[config] if config else []
            )
    print(*recording_lines(result), f"Report: {folder / 'report.html'}", sep="\n")
    if result["status"] == "interrupted":
        raise Exit(130)
