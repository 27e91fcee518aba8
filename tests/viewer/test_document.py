import json

import pytest
from websockets.exceptions import ConnectionClosed

from tests.viewer.tabs import document_socket, wait_until


def test_what_one_tab_types_reaches_the_others_and_is_not_sent_back(server):
    server.document["query"] = ""
    with document_socket(server) as one, document_socket(server) as other:
        for tab in one, other:
            assert json.loads(tab.recv(30))["changes"] == [["query", "value", ""]]
        one.send(json.dumps({"name": "query", "value": "bed"}))
        assert json.loads(other.recv(30))["changes"] == [["query", "value", "bed"]]
        server.document.set("state", textContent="Flying.")
        assert json.loads(one.recv(30)) == {"received": 1, "changes": [["state", "textContent", "Flying."]]}


@pytest.mark.parametrize(
    "message",
    [
        "[",
        "[]",
        '{"name": "query", "value": 3}',
        '{"name": "speed", "value": "warp"}',
        '{"name": "visit", "value": "1 nan"}',
    ],
)
def test_nonsense_closes_the_socket_and_changes_nothing(page, message, caplog):
    with document_socket(page.server) as tab, pytest.raises(ConnectionClosed):
        tab.send(message)
        while True:
            tab.recv(30)
    assert (page.document["query"], page.document["speed"], caplog.text) == ("", "As fast as it can", "")


def test_a_tab_that_has_just_gone_may_be_reloading(server, monkeypatch):
    monkeypatch.setattr("mavscout.viewer.web.server._RELOAD", 1e9)
    assert not (server.is_watched or server.is_abandoned)
    with document_socket(server):
        wait_until(lambda: server.has_tab)
    wait_until(lambda: not server.has_tab)
    assert server.is_watched and not server.is_abandoned
    monkeypatch.setattr("mavscout.viewer.web.server._RELOAD", -1)
    assert server.is_abandoned and not server.is_watched
