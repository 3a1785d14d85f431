"""The three ways to decode what follows the opening.

Each takes the bytes that are waiting, decodes those it can, and moves `offset` past them. With
`force` it decides now, and with `final` no more bytes will come.
"""

from collections.abc import Callable

from stream_detect._decoding.lanes import Lanes
from stream_detect._decoding.line_ends import WINDOW, last_line
from stream_detect._decoding.output import Output
from stream_detect._decoding.router import Router
from stream_detect._encodings.readers import Reader, reader_for
from stream_detect._hints import Settings
from stream_detect._probers.declarations import DeclarationScanner
from stream_detect._probers.escapes import find_escape, iso2022_jp_variant
from stream_detect._result import SURE, Detection, Evidence

NeedModel = Callable[[], None]
#: A lane with no more high bytes than this, in a UTF-8 stream, does not speak for the stream.
_STRAY_BYTES = 1


class KnownBody:
    """An order, a BOM or the opening has named the encoding."""

    hold_start = None

    def __init__(self, result: Detection, output: Output, offset: int) -> None:
        self.result, self.offset, self._output = result, offset, output
        self._name = result.encoding or "ascii"
        self._reader = reader_for(self._name)

    def notice(self, data: bytes) -> None:
        pass

    def decode(self, data: bytes, force: bool, final: bool, need_model: NeedModel) -> None:
        self.offset += self._output.add_bytes(data, self.offset, self._reader, self._name, final)


class EbcdicBody:
    """One lane takes it all: there is no ASCII to pass, and no UTF-8 to move to."""

    def __init__(self, settings: Settings, output: Output, offset: int, max_hold: int) -> None:
        self.offset = offset
        self._lanes = Lanes(settings, output, max(max_hold, 1), mixed=False)
        self._lanes.enter(b"", b"", offset, ebcdic=True)

    @property
    def result(self) -> Detection:
        return self._lanes.all[0].result

    @property
    def hold_start(self) -> int | None:
        return self._lanes.hold_start

    def notice(self, data: bytes) -> None:
        pass

    def decode(self, data: bytes, force: bool, final: bool, need_model: NeedModel) -> None:
        self._lanes.take(data, self.offset)
        self.offset += len(data)
        if force:
            self._lanes.flush()


class AsciiBody:
    """Watches for declarations and for 7-bit escapes; the router has the rest."""

    def __init__(
        self, settings: Settings, output: Output, offset: int, max_hold: int, mixed: bool
    ) -> None:
        self._output = output
        # The router's window and the lanes share the allowance; a character must fit in each.
        window = min(max(max_hold // 2, 8), WINDOW)
        self._lanes = Lanes(settings, output, max(max_hold - window, 4), mixed)
        self._router = Router(self._lanes, output, window, mixed)
        self._router.offset = self._noticed = offset
        self._scanner: DeclarationScanner | None = DeclarationScanner(settings.media_type)
        #: A declaration that the router has yet to reach: where it ends, and what it names.
        self._declared: tuple[int, str | None] | None = None
        self._escaped: tuple[str, Reader] | None = None
        self._line_has_escape = False
        self._apply(settings)

    @property
    def offset(self) -> int:
        return self._router.offset

    @property
    def hold_start(self) -> int | None:
        return self._lanes.hold_start

    @property
    def result(self) -> Detection:
        settings, lane, router = self._lanes.settings, self._lanes.current, self._router
        if self._escaped:
            return settings.answer(self._escaped[0], SURE, Evidence.CODING_SCHEME)
        lane = lane or (self._lanes.all[0] if self._lanes.all and router.lean < 0 else None)
        if lane and not (router.has_utf8 and lane.high_bytes <= _STRAY_BYTES):
            return lane.result
        if router.has_utf8:
            return settings.answer("utf-8", SURE, Evidence.CODING_SCHEME)
        return settings.plain_answer()

    def notice(self, data: bytes) -> None:
        """See each byte once, before it is decoded."""
        if scanner := self._scanner:
            while (end := scanner.feed(data)) is not None:
                self._noticed, data = self._noticed + end, data[end:]
                self._declared = self._noticed, scanner.encoding
            self._noticed += len(data)
            self._scanner = None if scanner.done else scanner

    def decode(self, data: bytes, force: bool, final: bool, need_model: NeedModel) -> None:
        start = self._router.offset
        if self._declared:
            end, name = self._declared
            self._decode(data[: end - start], False, False, need_model)
            self._declared = None
            self._apply(self._lanes.settings._replace(declaration=name))
            data = data[self._router.offset - start :]
        self._decode(data, force, final, need_model)
        if final:
            self._lanes.leave()
        if force:
            self._lanes.flush()

    def _apply(self, settings: Settings) -> None:
        self._lanes.declare(settings)
        if settings.expects_utf8():
            self._router.expect_utf8()
        elif settings.header == "hz" and not self.offset:
            self._escaped = "hz", reader_for("hz")

    def _decode(self, data: bytes, force: bool, final: bool, need_model: NeedModel) -> None:
        router = self._router
        while data:
            start = router.offset
            if self._escaped:
                if not self._decode_escaped(data, final, *self._escaped):
                    return
            else:
                end, name = self._find_escape(data, force and (final or b"~" in data[-1:]))
                router.route(data[:end], force or bool(name), final or bool(name), need_model)
                if not name:
                    return
                self._escaped, self._line_has_escape = (name, reader_for(name)), False
            data = data[router.offset - start :]

    def _find_escape(self, data: bytes, final: bool) -> tuple[int, str | None]:
        settings = self._lanes.settings
        hz = not self._router.has_high_bytes and settings.allows("hz")
        start = 0
        while True:
            end, name = find_escape(data, start, hz=hz, final=final)
            if end < len(data) and data[end] == ord("~") and not data[:end].isascii():
                hz = False
            elif name and not settings.allows(name):
                start = end + 1
            else:
                return end, name

    def _decode_escaped(self, data: bytes, final: bool, name: str, reader: Reader) -> bool:
        """Decode up to the next high byte; say whether there was one."""
        end = len(data) if data.isascii() else reader_for("ascii").read(data, False)[1]
        line = last_line(data, 0, end)
        has_escape = 27 in data[line:end] or (name == "hz" and b"~" in data[line:end])
        self._line_has_escape = has_escape or (self._line_has_escape and not line)
        self._escaped = name, _ = iso2022_jp_variant(data[:end], name), reader
        # High bytes on a line of their own are a move, unless SO could come back unannounced.
        moves = not self._line_has_escape and name not in ("iso2022_kr", "iso2022_cn")
        has_high = end < len(data)
        stop = end if moves or not has_high else end + 1
        # What a lane has gathered comes first in the output.
        self._lanes.leave()
        self._router.skip(
            self._output.add_bytes(data[:stop], self.offset, reader, name, final or has_high)
        )
        if has_high and moves:
            self._escaped, self._router.has_high_bytes = None, True
        return has_high


Body = KnownBody | EbcdicBody | AsciiBody
