"""What the client and an agent say to each other."""

from collections.abc import Mapping
from typing import NamedTuple

from mrfast.executors.shipment import Shipment
from mrfast.model.tasks import Attempt, AttemptId, JobSpec, RunInfo

# A long poll ends this often, which shows each side that the other is there.
POLL_SECONDS = 0.5
LEASE_SECONDS = 10.0
CHUNK_SIZE = 4 << 20


class Offer(NamedTuple):
    """The job, with what a host must be able to see."""

    spec: JobSpec  # its memory is for the whole host, or 0 for the host to choose
    shipment: Shipment
    preload: list[str]
    scratch: str | None
    code: Mapping[str, bytes]  # the user's modules, by their paths below a search path
    package_parent: str
    inputs: list[tuple[str, int]]  # paths and sizes
    remote_inputs: list[str]  # one for each store
    shares_parts_folder: bool
    home: str | None  # a front end's folder


class Welcome(NamedTuple):
    scratch: str
    slots: int
    names: tuple[str, ...]


class Refused(NamedTuple):
    problem: str


class Put(NamedTuple):
    """Part of a file or a folder from the client's scratch."""

    name: str  # below the host's scratch
    data: bytes = b""
    modified: int | None = None  # given with the last part
    mode: int = 0
    link: str | None = None


class Inputs(NamedTuple):
    """The runs of the reduce attempts that follow, and each scratch folder's host."""

    runs: tuple[RunInfo, ...]
    addresses: Mapping[str, str]


class Begin(NamedTuple):
    slot: int
    attempt: Attempt


class Cancel(NamedTuple):
    attempt: AttemptId


class Remove(NamedTuple):
    attempt: AttemptId


Order = Put | Inputs | Begin | Cancel | Remove
