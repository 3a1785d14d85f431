"""Lay the trained arrays out for the kernel, and add the tables that follow from the codecs."""

import codecs
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np

from stream_detect._encodings.records import INDEX, WIDER_FORMS
from stream_detect._model import format
from stream_detect._model.format import LEAD_BYTE, LONG_SEQUENCE, MALFORMED, MAX_COST, UNIT
from training.arrays import Arrays
from training.character_pairs import IS_LETTER

#: Nats for a pair of bytes as noise: from ASCII to a high byte, back again, and between high bytes.
_INTO_NOISE, _OUT_OF_NOISE, _WITHIN_NOISE = 8, 3, 5.6
#: What may follow the first two bytes of a long sequence in EUC-JP, EUC-TW and GB18030.
_TAILS = [b"\xa1", b"\xb0", b"\xc0", b"\xa1\xa1", b"\xc4\xa1", b"\x81\x30", b"\xc0\x30"]


def _decoded(code: bytes, name: str) -> str:
    """What some bytes mean by themselves, or an empty string."""
    with suppress(UnicodeError):
        return code.decode(name)
    return ""


def _meanings(name: str) -> list[str]:
    """The text of each byte and pair. For the start of a long sequence, a NUL and a few ends."""
    meanings = [_decoded(bytes([byte]), name) for byte in range(256)] + [""] * 0xFF00
    for lead, trail in product(range(0x80, 0x100), range(0x30, 0x100)):
        if not meanings[lead]:
            pair = bytes([lead, trail])
            text = _decoded(pair, name)
            if not text and (lead in (0x8E, 0x8F) or trail <= 0x39):
                endings = [_decoded(pair + tail, name) for tail in _TAILS]
                text = "\0" + "".join(e for e in endings if len(e) == 1) if any(endings) else ""
            meanings[lead << 8 | trail] = text
    return meanings


def _scheme(meanings: list[str]) -> np.ndarray:
    """A coding scheme's table: the first UTF-16 unit of each meaning, or else a marker."""
    first_units = (codecs.utf_16_be_encode(text[:1])[0][:2] or b"\xff\xfd" for text in meanings)
    table = np.frombuffer(b"".join(first_units), ">u2").astype(np.uint16)
    table[256:][table[256:] == 0] = LONG_SEQUENCE
    table[:256][(table.reshape(256, 256) != MALFORMED).any(axis=1) & (table[:256] == MALFORMED)] = (
        LEAD_BYTE
    )
    return table


def _multi_byte_arrays(names: list[str]) -> dict[str, np.ndarray]:
    # The kernel reads UTF-8 without a table, so its row makes every high byte malformed.
    meanings = [_meanings("ascii" if name == "utf-8" else name) for name in names]
    schemes = np.array(list(map(_scheme, meanings)))
    texts = np.array(meanings)
    # Two encodings that find different first bytes in a code do not read it alike either.
    leads = (schemes[:, :256] == LEAD_BYTE)[:, np.r_[0:256, 256:0x10000] >> 8]
    leads[:, :256] = schemes[:, :256] == LEAD_BYTE
    disputes = np.zeros(schemes.shape, np.uint16)
    for own, other in product(range(len(names)), repeat=2):
        differs = (texts[own] != texts[other]) | (leads[own] != leads[other])
        disputes[own] |= (schemes[own] == MALFORMED if own == other else differs) * np.uint16(
            1 << other
        )
    # Where a wider form has another shape for a symbol, that is no reason to choose it.
    for wider, narrower in WIDER_FORMS.items():
        table, original = schemes[names.index(wider)], schemes[names.index(narrower)]
        is_symbol = (np.maximum(table, original) < MALFORMED) & ~IS_LETTER[table]
        np.copyto(table, original, where=is_symbol & ~IS_LETTER[original])
    return {"characters": schemes, "disputed_codes": disputes}


def _disputed_bytes(repertoires: np.ndarray) -> np.ndarray:
    high = repertoires[:, 128:]
    differs = high[:, None] != high[None, :]
    differs[np.diag_indices(len(high))] = high == 0xFFFD
    return np.packbits(differs, axis=2, bitorder="little").view("<u8").astype(np.ulonglong)


def _pair_costs(arrays: Arrays, hypothesis: int) -> np.ndarray:
    """All the pair costs of one single-byte hypothesis."""
    h = hypothesis
    costs = arrays.pair_costs[arrays.pair_rows[:, h]][:, arrays.pair_columns[h]].astype(int)
    costs = (costs + arrays.byte_costs[h, arrays.cases[:, h]]).clip(0, MAX_COST)
    np.fill_diagonal(costs, np.minimum(costs.diagonal(), arrays.repeat_costs[:, h]))
    return costs.astype(np.uint8)


def _noise_costs(english: np.ndarray) -> np.ndarray:
    costs = np.full((256, 256), _WITHIN_NOISE * UNIT, np.uint8)
    costs[:128, 128:], costs[128:, :128] = _INTO_NOISE * UNIT, _OUT_OF_NOISE * UNIT
    costs[:128, :128] = english[:128, :128]
    return costs


def _ascii_arrays(arrays: Arrays, english: int) -> dict[str, np.ndarray]:
    """Most hypotheses of a language agree on ASCII, which so needs far fewer columns."""
    multi_byte, firsts = len(arrays.estimates), {}
    alike = [*range(multi_byte)]
    for h in range(multi_byte, len(arrays.priors)):
        traits = _pair_costs(arrays, h)[:128, :128].tobytes() + arrays.symbols[h, :128].tobytes()
        alike.append(firsts.setdefault(traits, h))
    distinct, columns = np.unique([*alike, english], return_inverse=True)
    return {
        "ascii_hypotheses": distinct.astype(np.uint16),
        "ascii_columns": columns.astype(np.uint16),
    }


def write(arrays: Arrays, path: Path) -> None:
    """The arrays that are not described here are as in `Arrays`."""
    names = list(dict.fromkeys(arrays.encodings.tolist()))
    encoding_of = np.array([*map(names.index, arrays.encodings), len(names)], np.uint8)
    multi_byte = encoding_of[len(arrays.estimates)]
    english = arrays.languages.tolist().index("en")
    repertoires = arrays.repertoires[[INDEX[name] for name in names]]
    tables = {
        "priors": arrays.priors.astype(np.int16),
        "encoding_of": encoding_of,
        "first_hypotheses": encoding_of.searchsorted(range(len(names) + 2)).astype(np.uint16),
        "ebcdic_to_ascii": arrays.ebcdic_to_ascii,
        "roles": arrays.roles,
        # [encoding, other, 2]: a bit for each high byte that two single-byte encodings read
        # differently. For an encoding and itself: the bytes that it does not define.
        "disputed_bytes": _disputed_bytes(repertoires),
        # "characters" has each multi-byte encoding's coding scheme, by byte or pair of bytes.
        # "disputed_codes" has a bit for each other encoding that reads that code differently,
        # and the encoding's own bit if the code is malformed.
        **_multi_byte_arrays(names[:multi_byte]),
        # The kernel works out one pair under all hypotheses at once, so the byte comes first.
        "pair_rows": arrays.pair_rows,
        "pair_columns": arrays.pair_columns.T,
        "pair_costs": arrays.pair_costs,
        "cases": arrays.cases,
        "byte_costs": arrays.byte_costs.transpose(2, 0, 1),
        "repeat_costs": arrays.repeat_costs,
        "estimates": arrays.estimates,
        "noise_costs": _noise_costs(_pair_costs(arrays, english)),
        **_ascii_arrays(arrays, english),
        "symbols": arrays.symbols,
        "symbol_keys": arrays.symbol_keys.T.astype(np.ulonglong),
        "triple_costs": arrays.triple_costs,
        "lexicon": arrays.lexicon,
        "scripts": arrays.scripts,
        "character_costs": arrays.character_costs,
        "script_costs": arrays.script_costs,
        "cjk_letters": arrays.cjk_letters.astype(np.uint8),
        "back_off_costs": arrays.back_off_costs,
        "character_pairs": arrays.character_pairs,
        "frequent_characters": arrays.frequent_characters,
    }
    languages, ratios = arrays.character_languages.tolist(), arrays.typical_ratios.tolist()
    facts = {
        "names": names,
        "languages": [*arrays.languages.tolist(), ""],
        "variants": arrays.variants.tolist(),
        "typical_ratios": dict(zip(languages, ratios, strict=True)),
    }
    views = {name: np.ascontiguousarray(table).data for name, table in tables.items()}
    format.write(facts, views, path)
