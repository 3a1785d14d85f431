"""How much of a stream was read in each encoding, and the one answer that this makes for it."""

from stream_detect._encodings.records import CHANGED_ASCII, keeps_ascii
from stream_detect._layout import binary
from stream_detect._layout.scanning import find
from stream_detect._result import BINARY, Detection, as_partial
from stream_detect._settings import Settings

#: Binary data has so many different odd controls besides the separators, and one in so many bytes.
_VARIED_CONTROLS, _BYTES_PER_CONTROL = 6, 32
#: Bytes. More junk than this, and more than all else, swamps a stream.
_PLENTY_OF_JUNK = 1 << 16
#: The bytes of ASCII that an encoding takes for a shift, or for other characters.
_CHANGED_ASCII = {"hz": b"~", "iso2022": b"\x0e\x0f\x1b", **CHANGED_ASCII}
_CHANGED_BYTES = bytes(set(b"".join(_CHANGED_ASCII.values())))
#: Those of them that are no sign of anything else.
_CHANGED_TEXT = b"%\\~\x1b"


class _Share:
    """How many bytes were read in one encoding, and the latest answer for them."""

    def __init__(self, detection: Detection) -> None:
        self.detection, self.size = detection, 0


class Tally:
    """An encoding that keeps ASCII is credited with its other bytes only, until the very end."""

    def __init__(self) -> None:
        #: For the latest text beyond ASCII.
        self.latest: Detection | None = None
        #: The form that an opening BOM selects, and the answer that strips that BOM.
        self.bom: tuple[str, Detection] | None = None
        #: Whether Python's codec would fail on some of the bytes, or read them otherwise.
        self.is_damaged = False
        #: Names under which that is so, although the encoding that was scored has the bytes.
        self.failing_names: frozenset[str] = frozenset()
        #: How many bytes were binary data, and the offset at which the latest ended.
        self.junk = self.junk_end = 0
        #: Whether that was ever so much that no later text makes up for it.
        self.is_swamped = False

        self._shares: dict[str, _Share] = {}
        self._latest_share: _Share | None = None
        #: The odd controls in 8-bit text: which, other than separators, and how many.
        self._controls, self._control_count = b"", 0
        self._has_nuls = False
        #: The bytes of `_CHANGED_ASCII` that have gone out as themselves.
        self._ascii = b""

    def add(self, detection: Detection, size: int) -> None:
        share = self._latest_share
        if share is None or share.detection is not detection:
            share = self._latest_share = self._share_of(detection)
        share.size += size
        self.latest = detection

    def revise(self, before: Detection, after: Detection, size: int) -> None:
        """So many bytes have a new description, under which their text is the same."""
        name, self._latest_share = before.encoding or "ascii", None
        share = self._shares[name]
        share.size -= size
        if not share.size:
            del self._shares[name]
        share = self._share_of(after)
        share.size += size
        self.latest = after if self.latest is before else self.latest

    def _share_of(self, detection: Detection) -> _Share:
        name = detection.encoding or "ascii"
        share = self._shares.get(name)
        if share is None:
            share = self._shares[name] = _Share(detection)
        share.detection = detection
        return share

    def add_controls(self, data: bytes) -> None:
        """For 8-bit text that has odd controls."""
        # DEL is no sign, so whether it came here would depend on the chunks.
        controls = binary.odd_controls(data).replace(b"\x7f", b"")
        self._controls = bytes(set(self._controls + controls).difference(binary.SEPARATORS))
        self._control_count += len(controls)
        self._has_nuls |= 0 in data

    def add_ascii(self, data: bytes, start: int, stop: int, has_controls: bool) -> None:
        """For text that went out as ASCII before the stream had shown any other."""
        for byte in _CHANGED_BYTES if has_controls else _CHANGED_TEXT:
            if byte not in self._ascii and find(data, byte, start, stop) < stop:
                self._ascii += bytes([byte])

    def add_junk(self, offset: int, size: int) -> None:
        self.junk, self.junk_end = self.junk + size, offset + size
        self.is_swamped |= self.junk > _PLENTY_OF_JUNK and 2 * self.junk > self.junk_end

    def size_of(self, name: str | None) -> int:
        share = self._shares.get(name or "ascii")
        return 0 if share is None else share.size

    def encodings(self, total: int, settings: Settings) -> dict[str, int]:
        """Most first. ASCII counts for the commonest encoding that keeps it as it is."""
        sizes = _most_first({name: self.size_of(name) for name in self._shares})
        if rest := total - sum(sizes.values()):
            plain = settings.plain_answer.encoding or "ascii"
            name = next(filter(keeps_ascii, sizes), plain)
            sizes[name] = sizes.get(name, 0) + rest
        return _most_first(sizes)

    def is_binary(self, total: int) -> bool:
        if self.junk > _PLENTY_OF_JUNK:
            # `detect` may stop here, so this must not depend on where a chunk ends.
            return self.is_swamped
        is_varied = len(self._controls) >= _VARIED_CONTROLS
        is_dense = _BYTES_PER_CONTROL * self._control_count > total
        return 2 * self.junk > total or (is_varied and is_dense and not self._is_mostly_text())

    def _is_mostly_text(self) -> bool:
        """A drawing may use the controls' glyphs, and a log may have a burst of junk."""
        text = sum(map(self.size_of, self._shares))
        return 4 * self._control_count < text or (text > 0 and not (self.junk or self._has_nuls))

    def answer(self, total: int, settings: Settings) -> Detection:
        """For all the `total` bytes: the encoding with most, in which few may be partly wrong."""
        if (self.junk or self._controls) and self.is_binary(total):
            return BINARY
        names = list(self._shares)
        if len(names) != 1 or not keeps_ascii(names[0]):
            names = list(self.encodings(total, settings))
        share = self._shares.get(names[0]) if names else None
        answer = settings.plain_answer if share is None else share.detection
        if self.bom:
            form, marked = self.bom
            answer = marked if names[0] == form else answer._replace(overruled=marked.encoding)
        is_partial = self.is_damaged or len(names) > 1 or self._fails(answer.encoding or "")
        return as_partial(answer) if is_partial else answer

    def _fails(self, name: str) -> bool:
        """Whether Python's codec of this name would not give the text that went out."""
        changed = self._ascii and _CHANGED_ASCII.get("iso2022" if "iso2022" in name else name)
        return name in self.failing_names or bool(changed and set(changed) & set(self._ascii))


def _most_first(sizes: dict[str, int]) -> dict[str, int]:
    return dict(sorted(sizes.items(), key=_by_size)) if len(sizes) > 1 else sizes


def _by_size(item: tuple[str, int]) -> int:
    return -item[1]
