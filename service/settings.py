"""How the service is set up. Each setting has a flag and a `COMPUTEKG_` variable."""

import os
import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from computekg.errors import ParameterError
from computekg.limits import Limits

ANY = "*"

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://([\w.-]+|\[[0-9a-f:.]+\])(:[0-9]+)?", re.ASCII)
_HOST = re.compile(r"\*|[\w.-]+", re.ASCII)
_PREFIX = re.compile(r"(/[\w~-][\w.~-]*)*", re.ASCII)
_LISTS = ("allowed_origins", "allowed_hosts")
_TOKEN = re.compile(r"[!-~]+")


def _default_workers() -> int:
    """Two at least, so that one runaway query does not hold up all others."""
    return max(2, min(4, os.cpu_count() or 2))


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8000
    """0 takes any free port."""
    workers: int = field(default_factory=_default_workers)
    """How many SPARQL queries run at once."""
    token: str | None = field(default=None, repr=False)
    write_token: str | None = field(default=None, repr=False)
    allowed_origins: tuple[str, ...] = (ANY,)
    """The web pages that may use the service beside its own, as `https://host[:port]`."""
    allowed_hosts: tuple[str, ...] = (ANY,)
    """The names that the service answers to, beside `localhost` and any IP address."""
    path_prefix: str = ""
    """Where a proxy shows the service, such as `/kg`: empty, or with a slash in front and none behind."""
    queries: tuple[Path, ...] = ()
    """Folders of the user's own stored queries."""
    cache_mb: float = 64
    request_log: bool = True
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        object.__setattr__(self, "path_prefix", f"/{self.path_prefix.strip('/')}".rstrip("/"))
        if not self.host:
            raise ParameterError("--host", "it is empty; use 0.0.0.0 to listen on every address")
        if not 0 <= self.port <= 65535:
            raise ParameterError("--port", f"{self.port} is not between 0 and 65535")
        if self.workers < 1:
            raise ParameterError("--workers", "there must be at least one")
        if not self.cache_mb >= 0:
            raise ParameterError("--cache-mb", f"{self.cache_mb} is not a number of zero or more")
        if not _PREFIX.fullmatch(self.path_prefix):
            raise ParameterError("--path-prefix", f"'{self.path_prefix}' is not a plain path, such as /kg")
        # An empty token is most often an unset shell variable, and must not open a private graph to all.
        for flag, token in (("--token", self.token), ("--write-token", self.write_token)):
            if token is not None and not _TOKEN.fullmatch(token):
                raise ParameterError(flag, "it must be printable ASCII without spaces, and not empty")
        if self.token and self.token == self.write_token:
            raise ParameterError("--write-token", "it must differ from --token, or every reader could write")
        origins = _listed("--allowed-origins", self.allowed_origins, _ORIGIN, "https://dash.example.org")
        # A browser leaves out the scheme's own port.
        object.__setattr__(
            self, "allowed_origins", tuple(re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", o) for o in origins)
        )
        object.__setattr__(
            self, "allowed_hosts", _listed("--allowed-hosts", self.allowed_hosts, _HOST, "kg.example.org")
        )

    @classmethod
    def from_environment(cls, limits: Limits | None = None, **flags: Any) -> "Settings":
        """The defaults, overridden by variables and then by the flags that are not None. Limits are flags too."""
        of_limits = {limit.name: flags.pop(limit.name, None) for limit in fields(Limits)}
        chosen: dict[str, Any] = {"limits": limits or Limits.from_environment(**of_limits)}
        for setting in fields(cls):
            if setting.name in chosen:
                continue
            variable = f"COMPUTEKG_{setting.name.upper()}"
            if (given := flags.pop(setting.name, None)) is not None:
                given = [given] if isinstance(given, str) and setting.name in _LISTS else given
                chosen[setting.name] = _converted("--" + setting.name.replace("_", "-"), given, setting.type)
            elif (text := os.environ.get(variable)) or (text == "" and setting.name in ("token", *_LISTS)):
                value = (
                    text.split(os.pathsep) if setting.name == "queries" else [text] if setting.name in _LISTS else text
                )
                chosen[setting.name] = _converted(variable, value, setting.type)
        if flags:
            raise ParameterError(min(flags), "there is no such setting")
        return cls(**chosen)


def _listed(flag: str, given: tuple[str, ...], pattern: re.Pattern[str], example: str) -> tuple[str, ...]:
    """Each value may be several, with commas between. `none` adds nothing."""
    names = [name.lower().removesuffix("/") for value in given for name in value.replace(",", " ").split()]
    if bad := [name for name in names if name != "none" and not pattern.fullmatch(name)]:
        raise ParameterError(flag, f"'{bad[0]}' is not like {example}, nor * or none")
    return tuple(name for name in names if name != "none")


def _converted(name: str, given: object, wanted: Any) -> Any:
    try:
        return TypeAdapter(wanted).validate_python(given)
    except ValidationError as error:
        raise ParameterError(name, f"'{given}': {error.errors()[0]['msg']}") from None
