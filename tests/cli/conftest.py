import pytest

from tagger.cli.app import run


@pytest.fixture
def call(capfd):
    """Run the command line in this process. It must end with `status`."""

    def call(*arguments, status=0):
        ended = run(list(map(str, arguments)))
        written = capfd.readouterr()
        assert ended == status, written.err
        return written

    return call
