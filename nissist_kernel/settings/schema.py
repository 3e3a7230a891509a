"""What can be set."""

import ipaddress
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, AwareDatetime, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

from nissist_kb.frozen import Frozen

LOGINS = ("cli", "device", "browser", "managed-identity", "service-principal")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_endpoint(url: str) -> str:
    """The URL without its last slash. Raises ValueError unless it is a plain https or loopback address."""
    parts = urlsplit(url)
    if "@" in parts.netloc or parts.query or parts.fragment or any(sign in url for sign in ";\\ \t\r\n"):
        raise ValueError("give the address alone, with no user, password or options")
    if not parts.hostname or parts.port == 0:
        raise ValueError("give a whole address, starting with https://")
    if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(url)):
        raise ValueError("use https://; http:// is only for this machine")
    return url.rstrip("/")


def _check_login(auth: str) -> str:
    if auth not in LOGINS and ":" not in auth:
        raise ValueError(f"use one of {', '.join(LOGINS)}, or module:function for a TokenCredential of your own")
    return auth


Endpoint = Annotated[str, AfterValidator(check_endpoint)]


class Section(Frozen):
    # A misspelt key must not be dropped in silence, and a rejected value may be a secret.
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, coerce_numbers_to_str=True)


class Login(Section):
    auth: Annotated[str, AfterValidator(_check_login)] = "cli"
    tenant: str | None = None
    client_id: str | None = None


class Connection(Login):
    """A Kusto database: on a cluster, or embedded over a folder of files."""

    cluster: Endpoint | None = None
    database: str | None = None
    data: Path | None = None
    guides: list[Path] = Field(default_factory=list)  # the folders whose guides use it
    aliases: list[str] = Field(default_factory=list)  # other names that guides have for it

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.cluster is None) == (self.data is None):
            raise ValueError("give either cluster or data")
        return self


class Model(Section):
    """A language model behind an OpenAI-compatible endpoint."""

    url: Endpoint | None = None
    name: str = ""
    timeout: PositiveFloat = Field(default=30, le=3600)  # seconds for one question


class Safety(Section):
    proof: bool = True  # False makes every step wait for approval
    commands: list[str] = Field(default_factory=list)  # beginnings of shell commands that only read
    plugins: list[str] = Field(default_factory=list)  # KQL plugins that only compute
    shows: list[str] = Field(default_factory=list)  # beginnings of .show commands


class Wrapper(Section):
    """How to run a command somewhere else."""

    language: str = "bash"
    place: str = ""  # words that the guide uses for the place; "*" for any; none for steps that name no place
    run: str = Field(pattern=r"\{command\}")  # a bash command line
    proof: bool = False  # True lets commands that are proved read-only go through it unasked

    @model_validator(mode="after")
    def _has_a_purpose(self) -> Self:
        if self.language == "kusto":
            raise ValueError("Kusto steps take a connection, not a wrapper")
        if self.language == "bash" and not self.place:
            raise ValueError('give the place that it leads to, or "*" for any')
        return self


class Settings(Login):
    guides: list[Path] = Field(default_factory=list)
    history: list[Path] = Field(default_factory=list)
    kb: Path
    taught: Path
    journal: Path
    values: dict[str, str] = Field(default_factory=dict)
    max_steps: PositiveInt = 50
    now: AwareDatetime | None = None  # pins the clock, for recorded data

    data: Path | None = None
    cluster: Endpoint | None = None
    database: str | None = None
    connection: str | None = None  # the default, if it is one of the named connections
    connections: dict[str, Connection] = Field(default_factory=dict)
    credential: Any = Field(default=None, exclude=True, repr=False)  # a TokenCredential, as an argument

    timeout: PositiveFloat = Field(default=120, le=3600)  # seconds for one step
    max_output: PositiveInt = 2_000_000  # characters that one step may print
    memory_mb: PositiveInt = 2048  # for the embedded engine
    wrappers: list[Wrapper] = Field(default_factory=list)
    safety: Safety = Field(default_factory=Safety)
    model: Model = Field(default_factory=Model)
    expert: Model = Field(default_factory=Model)

    files: list[Path] = Field(default_factory=list)  # the settings files that were read
    notices: list[str] = Field(default_factory=list)

    @model_validator(mode="after")
    def _has_one_default(self) -> Self:
        if sum(source is not None for source in (self.data, self.cluster, self.connection)) > 1:
            raise ValueError("give only one of data, cluster and connection")
        if self.connection is not None and self.connection not in self.connections:
            raise ValueError(f"there is no [connections.{self.connection}]")
        return self
