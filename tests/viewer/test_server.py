"""Who may read from the viewer's server, and who may write."""

import http.client

import orjson
import pytest
from viewing import served

from somagent.viewer.server import Viewer


@pytest.fixture
def viewer(demo, tmp_path):
    with served(demo, corrections=tmp_path / "fixes.tsv") as viewer:
        yield viewer


def request(viewer, path, method="GET", **headers):
    connection = http.client.HTTPConnection(*viewer.server_address)
    connection.request(method, path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read()


def test_the_server_answers_only_to_its_name_and_token_and_serves_no_files(viewer):
    def status(path, **headers):
        return request(viewer, path, **headers)[0]

    assert viewer.server_address[0] == "127.0.0.1"
    root = f"/{viewer.token}/"
    assert status(root) == status(root + "api/pair?q=1") == 200
    assert status(root + "api/pair?q=1", Host="other.example") == 403
    assert status(root + "../README.md") == status(root + "api/../run.json") == 404
    with Viewer(viewer.catalogue) as another:
        for wrong in ("/", "//", f"/{viewer.token[:-1]}/", f"/{another.token}/"):
            assert status(wrong) == status(wrong + "api/pair?q=1") == 403


def test_only_a_post_from_the_page_with_its_token_writes(viewer, tmp_path):
    change, origin = "api/change?action=accept&q=1", "http://{}:{}".format(*viewer.server_address)
    path = f"/{viewer.token}/{change}"
    assert request(viewer, path, Origin=origin)[0] == 404
    assert request(viewer, f"/{viewer.token[::-1]}/{change}", "POST", Origin=origin)[0] == 403
    assert request(viewer, path, "POST")[0] == 403
    assert request(viewer, path, "POST", Origin="http://other.example")[0] == 403
    assert not list(tmp_path.iterdir())
    assert request(viewer, path, "POST", Origin=origin) == (200, b'{"pair":1}')
    assert [file.name for file in tmp_path.iterdir()] == ["fixes.tsv"]


def test_a_bad_question_gets_a_sentence(viewer):
    for question, cause in {
        "pair?q=x": "not a number",
        "pair?q=" + "9" * 40: "not a number",
        "cell?q=1&i=99&j=0": "no cell 99-0",
        "rows?q=nothing": "no such list",
        "mapped_words?side=left": "no side",
        "map?q=Peter": "No senses of 'Peter'",
    }.items():
        status, body = request(viewer, f"/{viewer.token}/api/{question}")
        assert status == 200 and cause in orjson.loads(body)["error"]
