"""How to log in to a cluster. Nothing here asks for a token; the client does at its first request."""

import os
import pkgutil

from azure.kusto.data import KustoConnectionStringBuilder as Builder

from nissist_kb.errors import NissistError
from nissist_kernel.engines.base import Context
from nissist_kernel.settings import Connection

_SECRET = "AZURE_CLIENT_SECRET"

MENDS = {
    "cli": "Run `az login`.",
    "device": "Run the step again, and enter the code that it prints.",
    "browser": "Run the step again, and finish logging in in the browser.",
    "managed-identity": "Check that this machine has a managed identity, and `client_id` if it has several.",
    "service-principal": f"Check `tenant`, `client_id` and {_SECRET}.",
}


def connection_string(connection: Connection, context: Context) -> Builder:
    """Never print the result: its repr shows the secret."""
    url = connection.cluster or ""
    if context.settings.credential is not None:
        return Builder.with_azure_token_credential(url, context.settings.credential)
    if ":" in connection.auth:
        try:
            return Builder.with_azure_token_credential(url, pkgutil.resolve_name(connection.auth)())
        except (ImportError, AttributeError, ValueError) as error:
            raise NissistError(f"Cannot load the credential {connection.auth}: {error}. Mend `auth`.") from None
    if url.startswith("http://"):
        return Builder.with_no_authentication(url)
    tenant = connection.tenant or "organizations"
    match connection.auth:
        case "device":
            return Builder.with_aad_device_authentication(url, tenant)
        case "browser":
            builder = Builder.with_interactive_login(url)
            builder.authority_id = tenant
            return builder
        case "managed-identity":
            if connection.client_id:
                return Builder.with_aad_managed_service_identity_authentication(url, client_id=connection.client_id)
            return Builder.with_aad_managed_service_identity_authentication(url)
        case "service-principal":
            secret = os.environ.get(_SECRET)
            if not (secret and connection.client_id and connection.tenant):
                raise NissistError(f"A service principal needs `tenant`, `client_id` and the variable {_SECRET}.")
            context.vault.watch(secret)
            return Builder.with_aad_application_key_authentication(url, connection.client_id, secret, tenant)
    return Builder.with_az_cli_authentication(url)
