"""Flying what a sweep still lacks, and writing its outputs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from mavscout.core.errors import InputError
from mavscout.core.words import label_of
from mavscout.sweep.earlier import REMARK, as_flown_earlier
from mavscout.sweep.flight import FlightResult, check_loadable, fly_rows
from mavscout.sweep.local import local_pool, worker_count
from mavscout.sweep.outputs import Report, write_outputs
from mavscout.sweep.paths import score_paths
from mavscout.sweep.plan import Flight, plan
from mavscout.sweep.scenes import PreparedScene, prepare
from mavscout.sweep.spec import Sweep
from mavscout.sweep.store import FAILED, Record, Store, config_file
from mavscout.sweep.worker import Call, Pool


class Progress(NamedTuple):
    done: int
    total: int
    news: str


def run_sweep(
    sweep: Sweep,
    out: Path | str,
    *,
    workers: int | None = None,
    ray: str | None = None,
    watch: Callable[[Progress], None] = lambda progress: None,
    interrupt: Event | None = None,
) -> Report:
    """Fly what `out` lacks or holds as failed, here or on the Ray cluster at an address, and write the outputs.

    Setting `interrupt` abandons the flights in the air; the outputs are made from those that have landed. So
    they are before an error of the sweep's own, such as a lost cluster, is raised.
    """
    store, flights, stop = Store(Path(out)), plan(sweep), interrupt or Event()
    paths = score_paths(sweep, flights)
    with store.locked():
        records = _read(store, flights)
        due = [flight for flight in flights if records.get(flight.name, {"status": FAILED})["status"] == FAILED]
        done = len(flights) - len(due)

        def tell(news: str) -> None:
            watch(Progress(done, len(flights), news))

        if due:
            if others := len(store.names() - {flight.name for flight in flights}):
                tell(f"{others} earlier flights in {store.folder} do not count: their keys, scene or code differ")
            opening, where = _pool(sweep, workers, ray, len(due), stop)
            with opening as pool:
                scenes = _prepare(sweep, due, pool, tell)
                tell(f"{len(due)} to fly on {where}")
                try:
                    for flight, record in _fly(sweep, due, scenes, pool, store):
                        records[flight.name], done = record, done + 1
                        ending = ": ".join(filter(None, [record["status"], record.get("error")]))
                        swept = "".join(f", {path}={value}" for path, value in flight.setup.variant.items())
                        tell(f"{flight.setup.title}{swept}, seed {flight.seed}: {ending}")
                except Exception:
                    with suppress(InputError, OSError):  # nothing has landed, or the disk is full
                        write_outputs(store.folder, sweep, flights, records, paths)
                    raise
        return write_outputs(store.folder, sweep, flights, records, paths)


def report_sweep(sweep: Sweep, out: Path | str) -> Report:
    """Write the outputs from the flights that have finished, even while others are being flown.

    If today's code has flown none, they are made from those of other code, and say so.
    """
    store = Store(Path(out))
    flights = plan(sweep)
    paths = score_paths(sweep, flights)
    if records := _read(store, flights):
        return write_outputs(store.folder, sweep, flights, records, paths)
    flights = as_flown_earlier(store, flights)
    return write_outputs(store.folder, sweep, flights, _read(store, flights), paths, [REMARK])


def _read(store: Store, flights: Sequence[Flight]) -> dict[str, Record]:
    return {flight.name: record for flight in flights if (record := store.read(flight.name))}


def _pool(
    sweep: Sweep, workers: int | None, ray: str | None, flights: int, stop: Event
) -> tuple[AbstractContextManager[Pool], str]:
    if ray is None:
        count = worker_count(workers, flights)
        return local_pool(count, stop), f"{count} worker{'s' * (count > 1)}"
    try:
        from mavscout.sweep.cluster import ray_pool
    except ModuleNotFoundError:
        raise InputError('--ray needs the extra `ray`: pip install ".[ray]"') from None
    return ray_pool(ray, workers, sweep.agents, stop), f"Ray at {ray}"


def _fly(
    sweep: Sweep, flights: Sequence[Flight], scenes: dict[str, PreparedScene], pool: Pool, store: Store
) -> Iterator[tuple[Flight, Record]]:
    def call(flight: Flight) -> Call:
        prepared = scenes[flight.setup.source.digest]
        return Call(fly_rows, prepared.packed, (flight.configs(prepared.starts.get(flight.seed)), sweep.timeout))

    for number, reply in pool.map(map(call, flights)):
        flight = flights[number]
        prepared = scenes[flight.setup.source.digest]
        configs = flight.configs(prepared.starts.get(flight.seed))
        record, files = reply.value or FlightResult({"error": reply.error}, {})
        if error := record.get("error"):
            record = _failure(flight, prepared, error)
        files |= {config_file(row): config.to_yaml().encode() for row, config in enumerate(configs)}
        store.save(flight.name, record, files, reply.log + (f"\nFailed: {error}\n" if error else ""))
        yield flight, record


def _prepare(
    sweep: Sweep, flights: Sequence[Flight], pool: Pool, tell: Callable[[str], None]
) -> dict[str, PreparedScene]:
    """Every scene, before any flight: what is wrong with one is wrong with the input."""
    setups = {flight.setup.source.digest: flight.setup for flight in flights}
    asked = [ask.target or sweep.fixed.get("target") or ask.query for ask in sweep.queries]
    targets = sorted({target for target in asked if target})
    seeds = sorted({flight.seed for flight in flights}) if sweep.draws_starts else []
    perceptions = list(dict.fromkeys(flight.setup.configs[0].perception for flight in flights))
    calls = [Call(prepare, setup.source.packed, (setup.configs[0], targets, seeds)) for setup in setups.values()]
    scenes, keys = {}, list(setups)
    for number, reply in pool.map([*calls, Call(check_loadable, b"", (sweep.agents, perceptions))]):
        setup = setups[keys[number]] if number < len(keys) else None
        if reply.error:
            what = setup.scene if setup else "the agents and models"
            raise InputError(reply.error if reply.bad_input else f"cannot prepare {what}: {reply.error}")
        if setup:
            scenes[setup.source.digest] = reply.value
            whys = {target: reply.value.unscored.get(label_of(target)) for target in targets}
            unscored = [f'"{target}" will not be scored: {why}' for target, why in whys.items() if why]
            for warning in (*setup.source.warnings, *unscored):
                tell(f"{setup.scene}: {warning}")
    return scenes


def _failure(flight: Flight, prepared: PreparedScene, error: str) -> Record:
    targets = [config.scored for config in flight.setup.configs]
    reasons = [target and prepared.unscored.get(label_of(target)) for target in targets]
    rows: list[dict[str, Any]] = [{"unscored": reason} if reason else {} for reason in reasons]
    return {"status": FAILED, "error": error, "rows": rows}
