"""Requests with the headers that a browser would send for another site's page."""

import socket

import pytest

from tfpivot.deploy.server.sites import own_names

CORRECTION = {"q": "a", "s": "b", "source": "en", "target": "he"}
REBOUND = {"Host": "other.example:8501", "Origin": "http://other.example:8501"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        REBOUND,
        REBOUND | {"Sec-Fetch-Site": "same-origin"},
        {"Host": "localhost.other.example", "Origin": "http://localhost.other.example"},
    ],
)
def test_another_site_can_neither_read_nor_write(community, corrections, headers):
    for path, body in [
        ("/suggest", CORRECTION),
        ("/translate", CORRECTION),
        ("/page/model", None),
        ("/v1/models/tfpivot:predict", {"inputs": ["a"]}),
    ]:
        response, _ = community.http(path, body, headers)
        assert response.status == 403
        assert not any(name.lower().startswith("access-control") for name in response.headers)
    assert corrections.read_bytes() == b""


@pytest.mark.parametrize("host", ["localhost:8501", "LOCALHOST.", "192.0.2.7:8501", "[::1]:8501"])
def test_our_own_page_may_call_by_any_address(community, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert community.json("/translate", CORRECTION, headers)[0] == 200


def test_another_site_may_link_to_the_page_but_not_frame_it(community):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    response, _ = community.http("/", None, link)
    assert response.status == 200
    assert "frame-ancestors 'none'" in response.getheader("Content-Security-Policy")
    assert community.http("/", None, link | {"Sec-Fetch-Dest": "iframe"})[0].status == 403
    assert community.http("/suggest", CORRECTION, link)[0].status == 403


def test_an_unknown_name_is_told_the_cure_but_a_program_may_still_predict(community):
    proxied = {"Host": "mt.example"}
    status, reply = community.json("/languages", None, proxied)
    assert status == 403 and "--allow-host" in reply["error"]
    assert community.rest("tfpivot:predict", {"inputs": ["a"]}, proxied)[0] == 200


def test_a_server_open_to_colleagues_answers_to_its_machines_names(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "Desk")
    monkeypatch.setattr(socket, "getfqdn", lambda: "desk.office.example")
    assert own_names("0.0.0.0", []) >= {"localhost", "desk", "desk.local", "desk.office.example"}
    assert own_names("127.0.0.1", ["MT.example:443"]) == {"localhost", "127.0.0.1", "mt.example"}
