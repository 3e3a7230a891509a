import pytest

from nissist_kb.errors import NissistError
from nissist_kernel.settings import load_settings
from nissist_kernel.settings.sources import read_file
from nissist_kernel.settings.trust import grant_trust

CLUSTER = 'cluster = "https://a.example"\n'


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("NISSIST_HOME", str(tmp_path / "home"))
    for name in ("home", "project"):
        (tmp_path / name).mkdir()
    return tmp_path / "project"


def write(folder, text, trusted=False):
    (folder / "nissist.toml").write_text(text, encoding="utf-8-sig")
    if trusted:
        grant_trust(folder / "nissist.toml", read_file(folder / "nissist.toml"))


def test_guides_and_data_inside_the_folder_need_no_trust_and_count_from_the_file(project):
    write(project, 'guides = ["wiki"]\ndata = "telemetry"\nnow = 2026-04-15T12:00:00Z\n[values]\nport = 80\n')
    (project / "notebooks").mkdir()
    settings = load_settings(project / "notebooks")
    assert (settings.guides, settings.data, settings.notices) == ([project / "wiki"], project / "telemetry", [])
    assert (settings.kb, settings.values) == (project / ".nissist/kb", {"port": "80"})


@pytest.mark.parametrize(
    "text",
    [
        CLUSTER,
        'auth = "os:system"',
        '[connections.a]\ncluster = "https://a.example"',
        '[model]\nurl = "https://a.example"',
        '[expert]\nurl = "https://a.example"',
        '[safety]\ncommands = ["rm"]',
        '[[wrappers]]\nplace = "*"\nrun = "sh -c {command}"',
        'data = "../home"',
        'kb = "/"',
        'guides = ["wiki", "~"]',
    ],
)
def test_what_reaches_out_counts_only_once_trusted(project, text):
    def effective():
        return load_settings(project).model_dump(exclude={"notices"})

    write(project, "")
    plain = effective()
    write(project, text)
    assert effective() == plain
    assert "nissist trust" in load_settings(project).notices[0]
    write(project, text, trusted=True)
    assert effective() != plain


def test_a_link_out_of_the_folder_needs_trust(project):
    (project / "data").symlink_to(project.parent / "home")
    write(project, 'data = "data"')
    assert load_settings(project).data is None


def test_trust_survives_harmless_edits_but_not_a_new_endpoint_or_a_copy(project):
    write(project, CLUSTER, trusted=True)
    write(project, f"# ours\n{CLUSTER}max_steps = 9\n")
    assert load_settings(project).cluster == "https://a.example"
    (project / "copy").mkdir()
    write(project / "copy", CLUSTER)
    write(project, CLUSTER.replace("a.example", "b.example"))
    assert load_settings(project).cluster is load_settings(project / "copy").cluster is None


def test_the_later_source_wins(project, monkeypatch):
    write(project.parent / "home", f'{CLUSTER}max_steps = 1\ntimeout = 1\n[model]\nname = "small"\n')
    write(project, 'max_steps = 2\ndata = "d"')
    monkeypatch.setenv("NISSIST_MODEL__URL", "http://127.0.0.1:8080/v1/")
    monkeypatch.setenv("NISSIST_TIMEOUT", "3")
    settings = load_settings(project, timeout=4, database=None)
    assert (settings.max_steps, settings.timeout, settings.cluster, settings.data) == (2, 4, None, project / "d")
    assert (settings.model.url, settings.model.name) == ("http://127.0.0.1:8080/v1", "small")


def test_asking_for_data_leaves_no_cluster(project):
    write(project, f"[connections.a]\n{CLUSTER}", trusted=True)
    assert load_settings(project, data=project).connections == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('guide = "a"', "Did you mean `guides`"),
        ("trusted = true", "no setting `trusted`"),
        ("guides = [", "must be TOML"),
        ("max_steps = 0", "max_steps"),
        ('cluster = "http://a.example"', "use https://"),
        ('[model]\nurl = "http://127.0.0.1.a.example"', "use https://"),
        ('cluster = "https://a.example;AppKey=hunter22"', "address alone"),
        ('connection = "b"', r"no \[connections.b\]"),
        ('[connections.a]\ndatabase = "d"', "either cluster or data"),
        ('[[wrappers]]\nplace = "*"\nrun = "ssh a"', "command"),
    ],
)
def test_a_bad_setting_is_named_without_its_value(project, text, message):
    write(project.parent / "home", text)
    with pytest.raises(NissistError, match=message) as raised:
        load_settings(project)
    assert "hunter22" not in str(raised.value)
