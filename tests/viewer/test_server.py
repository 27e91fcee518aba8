import socket
from contextlib import closing
from http.client import HTTPConnection

import psutil
import pytest
from websockets.exceptions import InvalidStatus

from mavscout.core.errors import InputError
from mavscout.viewer.web.server import Server
from tests.viewer.tabs import socket_to


def get(server, path="/", **headers):
    with closing(HTTPConnection("127.0.0.1", server.get_port(), timeout=30)) as connection:
        connection.request("GET", path, headers=headers)
        (response := connection.getresponse()).read()
        return response


def test_it_listens_on_loopback_alone_and_quietly(capsys):
    with closing(Server(port=0)) as server:
        ours = [c.laddr.ip for c in psutil.Process().net_connections() if c.laddr.port == server.get_port()]
        assert (ours, server.is_private) == (["127.0.0.1"], True)
    assert capsys.readouterr() == ("", "")


def test_only_its_own_page_may_connect(server):
    port = server.get_port()
    with socket_to(server.url, origin=server.url) as ours:
        assert ours.recv(30)
    for origin in "http://site.example", "null", f"http://127.0.0.1:{port + 1}", f"{server.url}.site.example":
        for path in "", "/document":
            with pytest.raises(InvalidStatus, match="403"):
                socket_to(server.url + path, origin=origin)

    for host in f"localhost:{port}", f"[::1]:{port}", "127.0.0.1":
        assert get(server, Host=host).status == 200
    for host in f"site.example:{port}", f"127.0.0.1.site.example:{port}", "127.0.0.1:1; script-src *", "":
        assert get(server, Host=host, Origin=f"http://{host}").status == 403, "a name that was pointed at this machine"

    assert "frame-ancestors 'none'" in get(server).headers["Content-Security-Policy"]
    moved = get(server, "/?websocket=ws://site.example")
    assert (moved.status, moved.headers["Location"]) == (303, "/")


def test_an_address_that_it_cannot_have_is_an_error_and_not_a_wait():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for host, port in ("127.0.0.1", taken.getsockname()[1]), ("127.0.0.1", 70000), ("127.0.0.1", -1), ("", 0):
            with pytest.raises(InputError, match=r"cannot listen|--host is empty"):
                Server(host, port)
