import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs a command in an empty folder. Returns its output, or its error if it should fail.

    What the last run said on standard error is `cli.said`.
    """
    from flatleader.cli import app

    monkeypatch.chdir(tmp_path)

    def cli(*arguments, status=0):
        with pytest.raises(SystemExit) as exit:
            app.run(list(map(str, arguments)))
        out, cli.said = capfd.readouterr()
        assert exit.value.code == status, cli.said
        return cli.said if status else out

    return cli
