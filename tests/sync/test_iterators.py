import gzip
import io
import os
import socket
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import IncompleteRead

import httpx
import niquests
import pytest
import requests
import serial
import urllib3
from aio_support import JAPANESE, PATIENCE, RUSSIAN
from http_support import BODIES, address

import stream_detect as sd

TABLE = "город,примечание\r\nМосква,первая строка\r\nТверь,закрыто на ремонт\r\n"
DAMAGED = "Größere Pakete bitte am Schalter abgeben, schöne Grüße ".encode() + b"\xff und so\n"


def test_iter_decode_gives_text_and_its_result():
    texts = sd.iter_decode(bytes([byte]) for byte in TABLE.encode("cp866"))
    pieces = list(texts)
    assert all(pieces)
    assert "".join(pieces) == TABLE
    assert (texts.result.encoding, texts.replacements) == ("cp866", [])


def test_iter_decode_reads_no_further_than_it_must():
    chunks = iter([b"first line\n", b"second line\n"])
    assert next(sd.iter_decode(chunks)) == "first line\n"
    assert list(chunks) == [b"second line\n"]


@pytest.mark.parametrize("size", [1, 1000])
def test_iter_decode_raises_after_the_text_before_a_fault(size):
    chunks = [DAMAGED[start : start + size] for start in range(0, len(DAMAGED), size)]
    pieces = []
    with pytest.raises(sd.DecodeError):
        pieces.extend(sd.iter_decode(chunks, errors="strict"))
    assert "".join(pieces) == DAMAGED.partition(b"\xff")[0].decode()


def test_iter_decode_gives_held_text_before_the_sources_error():
    def chunks():
        yield "Un café, s'il vous plaît.".encode("cp1252")
        raise ConnectionResetError

    pieces = []
    with pytest.raises(ConnectionResetError):
        pieces.extend(sd.iter_decode(chunks()))
    assert "".join(pieces) == "Un café, s'il vous plaît."


def test_iter_decode_refuses_bad_arguments_at_once():
    with pytest.raises(TypeError, match="iterable of chunks"):
        sd.iter_decode(b"bytes")
    with pytest.raises(sd.UnknownEncodingError):
        sd.iter_decode([], encoding="klingon")


def test_a_loop_over_lines_can_be_left_and_entered_again():
    lines = sd.iter_lines([b"1\n2\n3\n", b"4\n5\n" + b"x" * 99 + b"\n6\n7"], max_line=50)
    seen = []
    with pytest.raises(sd.LineTooLongError):
        for line in lines:
            seen += [line, next(lines)]
    for line in lines:
        seen.append(line)
        break
    assert seen + list(lines) == ["1", "2", "3", "4", "6", "7"]


def test_records_point_into_the_file():
    data = TABLE.encode("utf-16")
    lines = sd.iter_lines(io.BytesIO(data), keepends=True)
    assert next(lines) == "город,примечание\r\n"
    records = list(lines.records())
    assert [line.text for line in records] == TABLE.splitlines(True)[1:]
    assert all(data[line.offset : line.end].decode(line.encoding) == line.text for line in records)


def test_a_compressed_file_and_a_delimiter():
    file = gzip.open(io.BytesIO(gzip.compress(f"5%\r{RUSSIAN}\n".encode("cp866"))))  # noqa: SIM115
    assert list(sd.iter_lines(file, delimiter="\n")) == [f"5%\r{RUSSIAN}"]


def first_line_of_text(pipe):
    texts, line = sd.iter_decode(pipe, max_delay=0.01), ""
    while not line.endswith("\n"):
        line += next(texts)
    return line


CHILD = """
import sys
sys.stdout.buffer.write(%r)
sys.stdout.flush()
sys.stdin.read()
"""


@pytest.mark.parametrize(
    "read_line",
    [
        lambda pipe: next(sd.iter_lines(pipe, keepends=True)),
        first_line_of_text,
        lambda pipe: sd.open(pipe, newline="").readline(),
    ],
)
@pytest.mark.parametrize(("line", "code_page"), [("Файл\r\n", "cp866"), ("Größe\r\n", "cp850")])
def test_a_line_in_an_oem_page_comes_while_the_child_still_runs(read_line, line, code_page):
    command = [sys.executable, "-c", CHILD % line.encode(code_page)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert read_line(child.stdout) == line
        assert child.poll() is None


def test_a_socket_gets_its_reply_in_its_own_encoding():
    near, far = socket.socketpair()
    with near, far:
        near.settimeout(PATIENCE)
        far.sendall("Привет\n".encode("koi8-r"))
        lines = sd.iter_lines(near)
        assert next(lines) == "Привет"
        assert lines.encode("Да") == "Да".encode("koi8-r")


def test_with_no_delay_a_generator_is_not_asked_for_more():
    chunks = iter([b"caf\xe9\n", b"more"])
    assert next(sd.iter_lines(chunks, max_delay=0)) == "café"
    assert list(chunks) == [b"more"]


@contextmanager
def requests_get(url, stream=True):
    with requests.Session() as session:
        session.trust_env = False
        with session.get(url, stream=stream, timeout=PATIENCE) as response:
            yield response


@contextmanager
def niquests_get(url, stream=True):
    with niquests.Session() as session:
        session.trust_env = False
        with session.get(url, stream=stream, timeout=PATIENCE) as response:
            yield response


@contextmanager
def urllib3_get(url, stream=True):
    with urllib3.PoolManager(timeout=PATIENCE) as pool:
        yield pool.request("GET", url, preload_content=not stream)


@contextmanager
def httpx_get(url, stream=True):
    with httpx.stream("GET", url, verify=False, trust_env=False) as response:
        if not stream:
            response.read()
        yield response


def urllib_get(url):
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=PATIENCE)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("get", [requests_get, niquests_get, urllib3_get, httpx_get])
def test_bodies_come_out_exact(urls, get, stream):
    for body, (text, _, _, lies) in BODIES.items():
        with get(address(urls, body, "gzipped"), stream) as response:
            lines = sd.iter_lines(response)
            assert list(lines) == [text] * 4
        assert bool(lines.result.overruled) == lies, body


@pytest.mark.parametrize("get", [requests_get, urllib3_get, httpx_get, urllib_get])
def test_the_charset_of_a_response_is_read(urls, get):
    for read in sd.iter_decode, sd.open:
        with get(address(urls, "right")) as response:
            texts = read(response)
            assert "".join(texts) == f"{RUSSIAN}\n" * 4
        assert texts.result.evidence == "header"


@pytest.mark.parametrize(
    ("get", "error"),
    [
        (httpx_get, httpx.RemoteProtocolError),
        (urllib_get, IncompleteRead),
        (requests_get, requests.RequestException),
        (urllib3_get, urllib3.exceptions.ProtocolError),
    ],
)
def test_a_truncated_body_withholds_its_last_line(urls, get, error):
    with get(urls["aiohttp"] + "truncated") as response:
        lines = sd.iter_lines(response)
        assert next(lines) == "ann,67890"
        with pytest.raises(error):
            next(lines)
    assert (lines.unfinished, list(lines)) == ("bob,12", [])


@pytest.mark.parametrize("get", [requests_get, niquests_get, urllib3_get, httpx_get, urllib_get])
@pytest.mark.parametrize(
    "start",
    [
        b"Content-Length: 11\r\n\r\nfirst\n",
        b"Connection: close\r\n\r\nfirst\n",
        b"Transfer-Encoding: chunked\r\n\r\n6\r\nfirst\n\r\n",
    ],
)
def test_a_line_comes_before_the_rest_of_its_body_is_sent(get, start):
    has_come = threading.Event()

    def serve():
        connection, _ = listener.accept()
        with connection:
            connection.recv(65_536)
            connection.sendall(b"HTTP/1.1 200 OK\r\n" + start)
            came_in_time = has_come.wait(PATIENCE)
            connection.sendall(b"5\r\nlast\n\r\n0\r\n\r\n" if b"chunked" in start else b"last\n")
        return came_in_time

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        serving = pool.submit(serve)
        with get(f"http://127.0.0.1:{listener.getsockname()[1]}/") as response:
            lines = sd.iter_lines(response)
            assert next(lines) == "first"
            has_come.set()
            assert list(lines) == ["last"]
        assert serving.result()


def test_the_same_holds_without_the_fork_of_niquests():
    """niquests makes `import urllib3` give its fork, which waits less, unless told not to."""
    program = """if True:
        import sys, pytest, urllib3
        assert int(urllib3.__version__.split(".")[2]) < 900, "this is still the fork"
        sys.exit(pytest.main([sys.argv[1], "-k", "requests_get or urllib3_get"]))
    """
    environment = {**os.environ, "URLLIB3_NO_OVERRIDE": "1"}
    subprocess.run([sys.executable, "-c", program, __file__], env=environment, check=True)


@pytest.fixture(params=["loop", "terminal"])
def serial_line(request):
    """A port, and a function that sends to it."""
    if request.param == "loop":
        with serial.serial_for_url("loop://") as port:
            yield port, port.write
    else:
        far, near = os.openpty()
        with open(far, "wb", 0) as device, open(near), serial.Serial(os.ttyname(near)) as port:
            yield port, device.write


@pytest.mark.parametrize("timeout", [None, 0, 0.01])
def test_a_serial_port_gives_each_line_as_it_comes_and_may_be_silent(serial_line, timeout):
    port, send = serial_line
    port.timeout = timeout
    lines = sd.iter_lines(port)
    send(b"READY\r\n")
    assert next(lines) == "READY"
    sender = threading.Timer(0.05, send, [b"21.5 \xb0C\r\n"])
    sender.start()
    assert next(lines) == "21.5 °C"
    sender.join()
    port.close()
    assert list(lines) == []


def test_detect_as_the_encoding_of_a_requests_response(urls):
    for read in lambda r: r.text, lambda r: "".join(r.iter_content(9, decode_unicode=True)):
        with requests_get(address(urls, "missing")) as response:
            response.encoding = "detect"
            assert read(response) == f"{JAPANESE}\n" * 4


def test_an_async_or_text_source_is_refused_at_once():
    async def chunks():
        yield b""

    for source in chunks(), httpx.Response(200, content=chunks()):
        with pytest.raises(TypeError, match="decode or lines"):
            sd.iter_lines(source)
    with pytest.raises(TypeError, match='"rb"'):
        sd.iter_lines(io.StringIO())


@pytest.mark.parametrize("buffering", [0, -1])
def test_a_pause_in_a_non_blocking_pipe_is_not_its_end(buffering):
    def finish():
        os.write(writer, b"345\n")
        os.close(writer)

    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    os.write(writer, b"ann,67890\nbob,12")
    with open(reader, "rb", buffering) as file:
        lines = sd.iter_lines(file)
        assert next(lines) == "ann,67890"
        threading.Timer(0.05, finish).start()
        assert list(lines) == ["bob,12345"]
