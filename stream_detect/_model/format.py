"""The packed model: a zip of plain NumPy arrays. Only this module reads or writes it."""

import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from stream_detect._errors import ModelError

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

PATH = Path(__file__).with_name("model.npz")

#: A cost is a negative log-probability, in integer fifths of a nat.
UNIT = 5
MAX_COST = 127

#: Each language numbers its symbols alike: a word boundary, a mark that is a boundary but has
#: no business inside a word, a letter outside its alphabet, and then its alphabet.
BOUNDARY, INSIDE_WORD, FOREIGN, FIRST_LETTER = range(4)

#: What a byte is to a hypothesis: a foreign letter, control or the like; a mark or rare letter;
#: one of the letters that any page of the language has.
SURPRISING, UNSURPRISING, EVERYDAY = range(3)

#: A word in the lexicon costs from 1 to BONUS_LEVELS steps less than its letters would.
BONUS_LEVELS = 8
BONUS_STEP = 6


class Arrays(NamedTuple):
    """H is the number of hypotheses, the first M of them multi-byte."""

    #: [H] each hypothesis's encoding, language (empty for tables and drawings) and prior cost.
    encodings: Array
    languages: Array
    priors: Array
    #: [H] its spelling and whether it is in capitals, as JSON, for refitting the priors.
    variants: Array

    #: [H, 256] how surprising each byte is.
    roles: Array
    #: [records, 256] each byte's UTF-16 unit; only single-byte encodings have their own.
    repertoires: Array
    #: [256] makes EBCDIC look like any other single-byte encoding: what all its pages share
    #: becomes ASCII, and the rest high bytes. The other arrays know EBCDIC in that form.
    ebcdic_to_ascii: Array

    #: Under h, byte b after byte a costs pair_costs[pair_rows[a, h], pair_columns[h, b]], by the
    #: classes of the two, plus byte_costs[h, cases[a, h], b], for b's case and share of its class.
    pair_rows: Array
    pair_columns: Array
    pair_costs: Array
    cases: Array
    byte_costs: Array
    #: [a, H] the most that a byte costs after itself, since marks come in runs.
    repeat_costs: Array
    #: [M, a, b] an estimate of the same for the multi-byte hypotheses.
    estimates: Array

    #: [H, 256] each byte's symbol.
    symbols: Array
    #: [5, symbols] three terms that add up to an index of triple_costs, and two hash keys.
    symbol_keys: Array
    triple_costs: Array
    lexicon: Array

    #: [C] the languages that are modelled by code point.
    character_languages: Array
    #: [65536] each UTF-16 unit's script or kind of mark; [C, 65536] its cost within that; and
    #: [C, script, next script].
    scripts: Array
    character_costs: Array
    script_costs: Array
    #: [65536] which units are CJK letters; [C, 65536] what a pair that starts with one costs
    #: more, before its bonus in the lexicon of such pairs.
    cjk_letters: Array
    back_off_costs: Array
    character_pairs: Array
    #: [C, 512] the commonest characters, and [C] how many times they outnumber the rest.
    frequent_characters: Array
    typical_ratios: Array


def write(arrays: Arrays, path: Path) -> None:
    np.savez_compressed(path, **arrays._asdict())


def read(path: Path) -> Arrays:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as packed:
            return Arrays(*(packed[name] for name in Arrays._fields))
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise ModelError(
            f"the model file {path} is missing or damaged ({error}); reinstall stream-detect"
        ) from error
