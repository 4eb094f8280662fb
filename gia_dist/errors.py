"""Failures that a user can mend. Each is shown as one message, without a traceback."""


class GiaError(Exception):
    """The job could not be done; the message gives the cause and the mend."""


class InputError(GiaError, ValueError):
    """A run or a manifest cannot be read as it stands."""


class SettingError(GiaError, ValueError):
    """A setting is unknown, or its value is not allowed."""


class ClusterError(GiaError):
    """The Dask cluster is absent, unfit for the job, or lost a task for good."""


class SimulatorError(GiaError):
    """A simulator failed, stalled, or did not play the spins that it was asked for."""


def missing_extra(feature: str, extra: str) -> GiaError:
    return GiaError(
        f"{feature} needs the '{extra}' extra. In the gia-dist checkout, run: "
        f'pip install ".[{extra}]"'
    )
