"""`mavscout view`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument

from mavscout.cli.options import ConfigFile, Settings
from mavscout.cli.viewers import Host, Port, open_page


def view(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of a run or of a mapped recording.")],
    host: Host = None,
    port: Port = None,
    config: ConfigFile = None,
    settings: Settings = None,
) -> None:
    """Look at a result in the browser, ask it, and play it again."""
    from mavscout.core.settings import gather
    from mavscout.viewer.replay.player import replay
    from mavscout.viewer.replay.saved_run import SavedRun

    result = SavedRun(folder, gather(config, settings or [], {}))
    with suppress(KeyboardInterrupt), open_page(folder.resolve().name, host, port) as page:
        print("Press Ctrl-C to stop.", file=sys.stderr)
        replay(page, result, stop=lambda: False)
