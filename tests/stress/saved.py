"""Every kind of file that psiz writes, and a disk that fills while it does."""

import resource
import signal
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import psiz

SAMPLES = Path(__file__).parent.parent / "formats" / "version-1"


def checkpoint(folder):
    from psiz.fitting.optimize.checkpoint import Checkpoint

    return Checkpoint(folder, "example")


def _resave(load, sample, **options):
    return lambda: partial(load(SAMPLES / sample).save, **options)


def _checkpoint_saver():
    state = checkpoint(SAMPLES.with_name("version-2") / "checkpoint").load("0")
    return lambda path: checkpoint(path).save("0", state, is_last=True)


@cache
def _result():
    return psiz.preference.experiment(psiz.preference.simulate(20, 60), evaluation="none")


def _docket():
    return psiz.trials.load(SAMPLES / "docket.hdf5")


LOADERS = {
    "trials": psiz.trials.load,
    "catalog": psiz.catalog.load,
    "fit": lambda path: psiz.load(path),
    "checkpoint": lambda path: checkpoint(path).load("0"),
    "preference model": lambda path: psiz.preference.load(path),
}

# Each makes a function that saves to a path, over an earlier save.
SAVERS = {
    "trials": _resave(LOADERS["trials"], "rank.hdf5"),
    "catalog": _resave(LOADERS["catalog"], "catalog.hdf5"),
    "fit": _resave(LOADERS["fit"], "joint-fit.hdf5", overwrite=True),
    "checkpoint": _checkpoint_saver,
    "preference model": _resave(LOADERS["preference model"], "preference-svm.hdf5", overwrite=True),
    "table": lambda: partial(psiz.export.write_csv, psiz.generators.to_sheet(_docket())),
    "timeline": lambda: partial(psiz.generators.write_timeline, _docket()),
    "report": lambda: partial(_result().page().save, overwrite=True),
    "folder": lambda: partial(_result().save, overwrite=True),
}


def contents(folder):
    """The bytes of each file, hidden ones too."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def disk_with_room_for(n_byte):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_byte, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def die_while_saving(kind, path, n_byte):
    """End the process, with no clean-up, once a file reaches this size."""
    save = SAVERS[kind]()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    print("saving", flush=True)
    with disk_with_room_for(n_byte):
        save(Path(path))
