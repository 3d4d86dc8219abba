"""The API client against a real API server: objects, paging, throttling, limits and events."""

import signal
import time

import pytest

from harness.api_driver import ApiDriver, Refused
from labkit.wait import eventually

RESPONSE_LIMIT_BYTES = 64 << 20


@pytest.fixture
def api(product, proxy):
    with ApiDriver(product, proxy.env) as driver:
        yield driver


def config_map(name, labels=None, **data):
    metadata = {"name": name, "labels": labels or {}}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def test_objects_are_written_and_read_over_one_connection(api, kube, proxy):
    created = api("create", body=config_map("one", a="1", b="é\n"))
    connections = proxy.exchanges.copy()
    api("patch", "one", body={"data": {"a": None, "c": "3"}})
    assert kube.get("ConfigMap", "one")["data"] == {"b": "é\n", "c": "3"}
    with pytest.raises(Refused, match="^conflict: .*has been modified"):
        api("update", "one", body=created)
    with pytest.raises(Refused, match="^conflict: .*already exists"):
        api("create", body=config_map("one"))
    with pytest.raises(Refused, match="^invalid: .*RFC 1123"):
        api("create", body=config_map("No"))
    api("update", "one", body=api("get", "one") | {"data": {"d": "4"}})
    assert kube.get("ConfigMap", "one")["data"] == {"d": "4"}
    with pytest.raises(Refused, match="^absent: "):
        api("delete", "one?x")
    with pytest.raises(Refused, match="^invalid: .*no name"):
        api("delete")
    api("delete", "one")
    with pytest.raises(LookupError):
        kube.get("ConfigMap", "one")
    assert api("raw", path="/livez") == "ok"
    assert proxy.exchanges == connections


def test_apply_keeps_every_character(api, kube):
    codes = [*range(1, 0x100), *range(0x2000, 0x2070), 0xD7FF, 0xE000, *range(0xFEFF, 0x10002)]
    text = " ".join(map(chr, [*codes, 0x1F642, 0x10FFFF]))
    api("apply", "one", body={"data": {"text": text}})
    assert kube.get("ConfigMap", "one")["data"] == {"text": text}


def test_apply_takes_a_field_from_another_manager_only_by_force(api, kube):
    kube.apply(config_map("one", shared="theirs", other="kept"))
    with pytest.raises(Refused, match='^conflict: .*"lab"'):
        api("apply", "one", body={"data": {"shared": "ours"}})
    api("apply", "one", body={"data": {"shared": "ours", "new": "é\t🙂"}}, force=True)
    assert kube.get("ConfigMap", "one")["data"] == {
        "shared": "ours",
        "other": "kept",
        "new": "é\t🙂",
    }


def test_a_list_reads_every_page_and_starts_again_when_one_has_expired(api, kube, proxy):
    names = [f"map-{number:03}" for number in range(260)]
    for name in names:
        kube.create(config_map(name, {"set": "a"}, odd="\0"))
    kube.create(config_map("other", {"set": "b"}))
    proxy.fail(410, path="configmaps", skip=1)
    items = api("list", labels="set in (a,c)")["items"]
    assert [item["metadata"]["name"] for item in items] == names
    assert ["continue" in request.query for request in proxy.seen()] == [False, True, False, True]
    assert items[0]["kind"] == "ConfigMap"
    assert "managedFields" not in items[0]["metadata"]
    assert len(api("list", fields="metadata.name=other")["items"]) == 1


def test_an_answer_that_is_no_list_is_not_an_empty_one(api, proxy):
    for body in ({"kind": "Status"}, b"<html>"):
        proxy.intercept(lambda exchange, body=body: exchange.answer(200, body))
        with pytest.raises(Refused, match="^failed: .*response is not"):
            api("list")


def test_a_secret_gives_one_key(api, kube):
    kube.apply_secret("login", {"password": "hunter2"})
    assert api("secret", "login", key="password") == "hunter2"
    with pytest.raises(Refused, match=r'^absent: .*no key "pass" \(it has: password\)$'):
        api("secret", "login", key="pass")


def test_retry_after_is_obeyed_by_later_calls_too(api, kube, proxy):
    proxy.fail(429, retry_after=1)
    started = time.monotonic()
    api("create", body=config_map("one"))
    assert time.monotonic() - started >= 0.99
    assert [request.status for request in proxy.seen()] == [429, 201]
    assert kube.get("ConfigMap", "one")

    proxy.fail(503, retry_after=60)
    with pytest.raises(Refused, match=r"^failed: .*\(HTTP 503\)"):
        api("get", "one", timeout_ms=20000)
    with pytest.raises(Refused, match="^failed: .*retry later"):
        api("get", "one", timeout_ms=20000)
    assert len(proxy.seen()) == 3


def test_a_write_whose_answer_was_lost_is_applied_once(api, kube, proxy):
    created = api("create", body=config_map("one"))
    proxy.drop_answer()
    with pytest.raises(Refused, match="^conflict: "):
        api("update", "one", body=created | {"data": {"a": "1"}})
    assert kube.get("ConfigMap", "one")["data"] == {"a": "1"}


def test_a_read_that_was_cut_off_is_repeated_from_the_start(api, kube, proxy):
    def half_an_answer(exchange):
        exchange.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"data":')
        exchange.cut()

    kube.create(config_map("one", a="1"))
    proxy.drop()
    proxy.intercept(half_an_answer)
    assert api("get", "one")["data"] == {"a": "1"}
    proxy.intercept(half_an_answer)
    with pytest.raises(Refused, match="^failed: "):
        api("create", body=config_map("two"))
    assert [request.method for request in proxy.seen()] == ["GET"] * 3 + ["POST"]
    proxy.drop(times=None)
    with pytest.raises(Refused, match="^failed: GET "):
        api("get", "one")


def test_a_failed_write_is_not_repeated(api, proxy):
    proxy.fail(500)
    with pytest.raises(Refused, match="^failed: "):
        api("create", body=config_map("one"))
    assert len(proxy.writes()) == 1


def test_the_write_check_stops_every_write_and_no_read(api, kube, proxy):
    kube.create(config_map("one"))
    for verb in ("create", "update", "patch", "apply", "delete"):
        with pytest.raises(Refused, match="^cancelled: .*refused by the check"):
            api(verb, "one", body=config_map("one"), refuse_writes=True)
    assert api("get", "one", refuse_writes=True)
    assert [request.method for request in proxy.seen()] == ["GET"]


def test_a_silent_server_ends_in_a_timeout_or_a_cancel(api, proxy):
    hung = proxy.hang(times=None, path="silent")
    with pytest.raises(Refused, match="^timed out: "):
        api("get", "silent", timeout_ms=300)
    assert api("raw", path="/livez") == "ok"
    before = hung.hits
    api.send("get", "silent")
    eventually(lambda: hung.hits > before)
    api.process.send_signal(signal.SIGTERM)
    with pytest.raises(Refused, match="^cancelled: "):
        api.receive()


def test_a_response_over_the_limit_is_refused(api, proxy):
    proxy.intercept(lambda exchange: exchange.answer(200, b" " * (RESPONSE_LIMIT_BYTES + 1)))
    with pytest.raises(Refused, match=f"larger than the limit of {RESPONSE_LIMIT_BYTES} bytes"):
        api("get", "one")


def events(kube):
    return kube.request("GET", kube.path("Event", api_version="events.k8s.io/v1"))["items"]


def test_repeated_events_become_a_series_with_few_writes(api, kube, proxy):
    subject = kube.create(config_map("a." * 126 + "b"))
    for _ in range(10):
        api("event", body=subject, reason="DiskFull", note="é" * 1000)
    [event] = events(kube)
    assert (event["type"], event["reason"], event["series"]["count"]) == ("Warning", "DiskFull", 2)
    assert event["regarding"]["uid"] == subject["metadata"]["uid"]
    assert event["note"] == "é" * 510 + "..."
    assert len(proxy.writes()) == 2


def test_an_event_that_expired_or_failed_is_written_at_its_next_repeat(api, kube, proxy):
    subject = kube.create(config_map("one"))
    api("event", body=subject, reason="Expired")
    kube.delete("Event")
    api("event", body=subject, reason="Expired")
    proxy.fail(403)
    for _ in range(2):
        assert api("event", body=subject, reason="Failed")
    counts = {event["reason"]: event["series"]["count"] for event in events(kube)}
    assert counts == {"Expired": 2, "Failed": 2}
    assert "cannot record an event" in api.log.read_text()


def test_a_flood_of_one_reason_is_cut_off_and_spares_the_others(api, kube):
    subject = kube.create(config_map("one"))
    for number in range(300):
        api("event", body=subject, reason="Noise", note=str(number))
    api("event", body=subject, reason="Rare")
    reasons = [event["reason"] for event in events(kube)]
    assert 25 <= reasons.count("Noise") <= 27
    assert "Rare" in reasons
