"""Which database a query goes to."""

import re
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from nissist_kb.errors import NissistError
from nissist_kb.nodes import Runbook
from nissist_kernel.settings import Connection, Settings
from nissist_kernel.settings.schema import Login, check_endpoint

_RESOURCE = re.compile(r"/subscriptions/[^/]+/resourcegroups/[^/]+/providers/([^/]+/[^/]+)/([^/?#\"&]+)", re.IGNORECASE)
_PROXIES = {
    "microsoft.operationalinsights/workspaces": "ade.loganalytics.io",
    "microsoft.insights/components": "ade.applicationinsights.io",
}
_WEB_UI = re.compile(r"https://dataexplorer\.azure\.com/clusters/([^/?#]+)(?:/databases/([^/?#]+))?")


def parse_address(text: str) -> tuple[str, str | None]:
    """The cluster and database in what a person pastes: a URL, a link to a web UI or portal, or a connection string."""
    first, *options = text.strip().strip("<>\"'").split(";")
    url = re.sub(r"(?i)^(?:data source|server)\s*=\s*", "", first).strip()
    url = url if "://" in url else f"https://{url}"
    # Of a connection string only the database is taken: its other options could choose the login.
    catalogs = (re.fullmatch(r"(?i)\s*(?:initial catalog|database)\s*=\s*(.+?)\s*", option) for option in options)
    database = next((match[1] for match in catalogs if match), None)
    try:
        if resource := _RESOURCE.search(unquote(unquote(url))):
            if resource[1].lower() not in _PROXIES:
                raise ValueError("it is not a workspace or an app; for a cluster, paste the URI from its Overview page")
            host = urlsplit(url).netloc
            proxy = host if host.startswith(("ade.", "adx.")) else _PROXIES[resource[1].lower()]
            return check_endpoint(f"https://{proxy}{resource[0]}"), resource[2]
        if page := _WEB_UI.match(url):
            host = unquote(page[1]).removeprefix("https://").rstrip("/")
            host = host if ".kusto" in host else f"{host}.kusto.windows.net"
            return check_endpoint(f"https://{host}"), unquote(page[2]) if page[2] else None
        parts = urlsplit(url)
        if not re.search(r"\w", parts.hostname or ""):
            raise ValueError("it names no host")
        if parts.hostname in ("portal.azure.com", "dataexplorer.azure.com", "app.fabric.microsoft.com"):
            raise ValueError("this page names no database; paste the cluster's query URI")
        cluster = check_endpoint(f"{parts.scheme}://{parts.netloc.lower()}".removesuffix(":443"))
    except ValueError as error:
        raise NissistError(f"That is not the address of a Kusto cluster: {error}.") from None
    return cluster, database or unquote(parts.path.strip("/").partition("/")[0]) or None


def configured(settings: Settings) -> dict[str | None, Connection]:
    """The user's connections by name, with the default under None."""
    found: dict[str | None, Connection] = {}
    if settings.cluster or settings.data:
        cluster, database = parse_address(settings.cluster) if settings.cluster else (None, None)
        found[None] = _with_login(settings, cluster=cluster, database=settings.database or database, data=settings.data)
    elif default := settings.connection or (len(settings.connections) == 1 and next(iter(settings.connections))):
        found[None] = _tidy(settings.connections[default])
    return found | {name: _tidy(connection) for name, connection in settings.connections.items()}


def _tidy(connection: Connection) -> Connection:
    if not connection.cluster:
        return connection
    cluster, database = parse_address(connection.cluster)
    return connection.model_copy(update={"cluster": cluster, "database": connection.database or database})


def _with_login(login: Login, **source: object) -> Connection:
    return Connection.model_validate({key: getattr(login, key) for key in Login.model_fields} | source)


def _on_cluster(settings: Settings, cluster: str | None) -> Connection | None:
    known = configured(settings).values()
    return next((other for other in known if cluster and (other.cluster or "").lower() == cluster.lower()), None)


def is_configured(settings: Settings, cluster: str | None) -> bool:
    return _on_cluster(settings, cluster) is not None


def resolve(settings: Settings, name: str | None) -> Connection | None:
    """The connection for a configured name, for a URL that a guide gave, or (None) the default if there is one."""
    known = configured(settings)
    if name in known or name is None:
        return known.get(name)
    if "://" not in name:
        raise NissistError(f"There is no connection named {name}. Add [connections.{name}] to nissist.toml.")
    cluster, database = parse_address(name)
    sibling = _on_cluster(settings, cluster)
    return _with_login(sibling or settings, cluster=cluster, database=database or (sibling and sibling.database))


def choose(settings: Settings, runbook: Runbook) -> str | None:
    """A configured cluster that the guide names; else its folder's; else one that is not configured; else None."""
    known = configured(settings)
    for mention in runbook.clusters:
        if matches := {name: connection for name, connection in known.items() if _is_called(name, connection, mention)}:
            for name, connection in matches.items():
                if connection.data or runbook.database in ("", connection.database) or mention in connection.aliases:
                    return name
            return _url(next(iter(matches.values())).cluster or "", runbook.database)
    guide = Path(runbook.source.folder, runbook.source.path).resolve()
    folders = [(folder, name) for name, connection in settings.connections.items() for folder in connection.guides]
    if around := [(len(folder.parts), name) for folder, name in folders if guide.is_relative_to(folder)]:
        return max(around)[1]
    if None in known and known[None].data:
        return None  # a folder of data stands in for every cluster
    addresses = (_address(mention) for mention in runbook.clusters)
    return next((_url(cluster, runbook.database or database) for cluster, database in addresses if cluster), None)


def _address(mention: str) -> tuple[str | None, str | None]:
    """A bare name, such as an app's, is no address."""
    try:
        return parse_address(mention) if re.search(r"://|\.kusto\w*\.", mention) else (None, None)
    except NissistError:
        return None, None


def _is_called(name: str | None, connection: Connection, mention: str) -> bool:
    cluster = (connection.cluster or "").lower()
    short = cluster.partition("://")[2].partition(".kusto")[0]
    names = {name or "", *connection.aliases, cluster, short, cluster.rpartition("/")[2]} - {""}
    return bool({mention.lower(), (_address(mention)[0] or "").lower()} & {name.lower() for name in names})


def _url(cluster: str, database: str | None) -> str:
    return f"{cluster}/{quote(database, safe='')}" if database else cluster
