import compileall
import os
from importlib.util import find_spec

import pytest
from support.team import Team


@pytest.fixture(scope="session", autouse=True)
def compiled_once():
    """Where PYTHONDONTWRITEBYTECODE is set, every kernel and command would otherwise compile the whole source again."""
    for package in ("nissist_kb", "nissist_kernel", "nissist_widgets"):
        compileall.compile_dir(find_spec(package).submodule_search_locations[0], quiet=2)


@pytest.fixture(scope="session", autouse=True)
def away_from_the_users_own_files(tmp_path_factory):
    """No test reads the settings, kube context or Azure login of whoever runs it."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("NISSIST_", "JPY_"))]:
            patch.delenv(name)
        for name in ("NISSIST_HOME", "KUBECONFIG", "AZURE_CONFIG_DIR", "IPYTHONDIR", "JUPYTER_CONFIG_DIR"):
            patch.setenv(name, str(home / name.lower()))
        patch.setenv("JUPYTER_RUNTIME_DIR", str(home / "runtime"))
        yield


@pytest.fixture
def team(tmp_path, monkeypatch):
    return Team(tmp_path, monkeypatch)
