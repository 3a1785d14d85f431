"""What training produces, before `packing` lays it out for the kernel."""

from typing import NamedTuple

import numpy as np

#: Each language numbers its symbols alike: a word boundary, a mark that is a boundary but has
#: no business inside a word, a letter outside its alphabet, and then its alphabet.
BOUNDARY, INSIDE_WORD, FOREIGN, FIRST_LETTER = range(4)


class Arrays(NamedTuple):
    """H is the number of hypotheses, the first M of them multi-byte."""

    #: [H] each hypothesis's encoding, language (empty for tables and drawings) and prior cost.
    encodings: np.ndarray
    languages: np.ndarray
    priors: np.ndarray
    #: [H] its spelling and whether it is in capitals, as JSON, for refitting the priors.
    variants: np.ndarray

    #: [H, 256] how surprising each byte is.
    roles: np.ndarray
    #: [records, 256] each byte's UTF-16 unit; only single-byte encodings have their own.
    repertoires: np.ndarray
    #: [256] makes EBCDIC look like any other single-byte encoding: what all its pages share
    #: becomes ASCII, and the rest high bytes. The other arrays know EBCDIC in that form.
    ebcdic_to_ascii: np.ndarray

    #: Under h, byte b after byte a costs pair_costs[pair_rows[a, h], pair_columns[h, b]], by the
    #: classes of the two, plus byte_costs[h, cases[a, h], b], for b's case and share of its class.
    pair_rows: np.ndarray
    pair_columns: np.ndarray
    pair_costs: np.ndarray
    cases: np.ndarray
    byte_costs: np.ndarray
    #: [a, H] the most that a byte costs after itself, since marks come in runs.
    repeat_costs: np.ndarray
    #: [M, a, b] an estimate of the same for the multi-byte hypotheses.
    estimates: np.ndarray

    #: [H, 256] each byte's symbol.
    symbols: np.ndarray
    #: [5, symbols] three terms that add up to an index of triple_costs, and two hash keys.
    symbol_keys: np.ndarray
    triple_costs: np.ndarray
    lexicon: np.ndarray

    #: [C] the languages that are modelled by code point.
    character_languages: np.ndarray
    #: [65536] each UTF-16 unit's script or kind of mark; [C, 65536] its cost within that; and
    #: [C, script, next script].
    scripts: np.ndarray
    character_costs: np.ndarray
    script_costs: np.ndarray
    #: [65536] which units are CJK letters; [C, 65536] what a pair that starts with one costs
    #: more, before its bonus in the lexicon of such pairs.
    cjk_letters: np.ndarray
    back_off_costs: np.ndarray
    character_pairs: np.ndarray
    #: [C, 512] the commonest characters, and [C] how many times they outnumber the rest.
    frequent_characters: np.ndarray
    typical_ratios: np.ndarray
