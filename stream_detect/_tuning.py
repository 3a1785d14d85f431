"""Every tuned number, with its unit.

A nat is the unit of log-probability: a cost of one nat makes a reading e times less likely.
"""

# Sampling

#: Bytes of ASCII kept on each side of a high byte. With fewer, there are too few words to tell the
#: language; with more, markup outvotes the text.
CONTEXT_BYTES = 16
#: A block of evidence ends at whichever of these it reaches first.
BLOCK_HIGH_BYTES = 80
BLOCK_BYTES = 320
#: Bytes. A longer run without a space is not a word.
LONGEST_WORD = 40
#: Words remembered, so that a repeat is not counted again.
REMEMBERED_WORDS = 128
#: Words that count, of those in a block that differ only in their one high byte.
TABLE_ENTRIES = 1

# Priors, in nats. Those of the encodings and languages are part of the model.

#: For the language that the caller names.
LANGUAGE_HINT = 8
#: A fallback starts this far ahead of cp1252, so that it wins when evidence is weak.
FALLBACK_LEAD = 6
#: How far ahead of cp1252 the encoding starts that a header or declaration names, however rare it
#: is, and a second one that disagrees.
DECLARED = 7
SECOND_DECLARED = 4
#: The same for an EBCDIC page, which nobody names by accident.
DECLARED_EBCDIC = 10
#: Added to the priors of what servers declare by default. Valid UTF-8 needs no help from a label.
WEAKLY_DECLARED = {"cp1252": 6, "utf-8": 4}
#: Against bytes that are no text that the model knows.
NOISE_PRIOR = 12

# Scores, in nats

#: A hypothesis that is further behind the best than this is out of the running.
BEAM = 11
#: At the end of the data, whole words are looked at only if a rival text is as close as this.
LAST_LOOK = 6
#: To overrule a declared encoding, a rival must beat noise by this much; a second one, by less.
OVERRULING = 12
SECOND_OVERRULING_LESS = 3
#: Valid UTF-8 beats noise by at least this, and by more for each different byte beyond three.
VALID_UTF8 = 15
VALID_UTF8_PER_BYTE = 4
#: A multi-byte character that the end of the data cuts off.
CUT_OFF = 14
#: Kana in Big5 where Python's cp950 has them. Real files nearly always follow ETEN.
NOT_ETEN = 6
#: An ideograph with no letter on either side, which its two pairs alone make too likely.
LONE_IDEOGRAPH = 2
#: A malformed sequence, where it is estimated and not scored as U+FFFD.
MALFORMED = 25
#: A change of language between two blocks.
CHANGE_OF_LANGUAGE = 10
#: The lag on ASCII words up to which a hypothesis pays in full; beyond it, by its logarithm.
CONTEXT_NATS = 6
#: An English word in another language's text.
BORROWED_WORD = 2
#: What a high byte that fits a settled answer costs each encoding that reads it otherwise.
UNSCORED_BYTE = 1
#: A byte pair read as noise: from ASCII to a high byte, back again, and between high bytes.
INTO_NOISE, OUT_OF_NOISE, WITHIN_NOISE = 8, 3, 5.6

# Confidence and stopping

#: The model is surer of itself than it should be, so costs are divided by this.
TEMPERATURE = 1.7
#: A confidence. Below it, an answer that is the fallback is credited to the fallback.
WEAK_CONFIDENCE = 0.6
#: Blocks after which a clear lead is enough to stop on, even if the fit is poor.
PATIENCE_BLOCKS = 5
#: Nats. A byte pair is Positive below the first cost, then Medium, Low and Negative.
SEQUENCE_CATEGORIES = (4, 7, 14)
#: The share of Positive pairs in ordinary text.
TYPICAL_POSITIVE_SHARE = 0.8
#: The least ratios, where ordinary text has 1, that count as a good fit.
GOOD_SEQUENCE_RATIO = 0.6
GOOD_DISTRIBUTION_RATIO = 0.1
#: The share of Negative pairs at which a fit is bad, whatever its ratio.
BAD_NEGATIVE_SHARE = 0.1

# The opening. Costs and priors are in nats.

#: UTF-16 without a BOM is rare, unless a header declares it.
WIDE_PRIOR = 4
DECLARED_WIDE_PRIOR = -20
#: In favour of UTF-16 that has CRLF in it, which 8-bit text would spell with two NULs.
WIDE_CRLF = 55
#: Against UTF-16 of an odd number of bytes.
ODD_LENGTH = 10
#: Against EBCDIC without a space: it comes in records, hardly ever as a word or two.
EBCDIC_WORD = 10
#: The cost of a byte of binary data.
RANDOM_BYTE = 5.5
#: A window that costs more than this for each byte as UTF-16 is something else.
UNLIKELY_WIDE_BYTE = 4.6
#: By the number of different odd controls: for binary data, and for noise before text.
BINARY_PRIORS = (120, 50, 30, 0)
LEADING_NOISE_PRIORS = (8, 2, -4, -12)
#: By this much, legacy text after noise must beat more noise.
TEXT_AFTER_NOISE = 8
#: Different bytes in a window. Of 64 random bytes, some 56 differ.
DISTINCT_IN_TEXT = 49
#: With more, a separator is as likely to be there by chance, and counts as any other control.
DISTINCT_IN_ROWS = 42
#: In favour of a BOM that is also a telnet command.
BOM_OVER_TELNET = 12
#: Bytes of ASCII without a NUL that overrule a header which declares UTF-16.
TOO_LONG_FOR_WIDE = 9
#: Bytes before a line end that may as well be UTF-16.
TOO_SHORT_FOR_A_LINE = 3
#: The share of UTF-16 units that must lie in alphabets, and the most blocks of 256 they may span.
ALPHABETIC_SHARE = 0.6
MOST_UNICODE_BLOCKS = 4
#: So many different controls that text lacks are junk. One or two may be any format's separators.
JUNK_CONTROLS = 3
#: Binary data has so many different ones besides the separators, and one in so many bytes.
VARIED_CONTROLS = 6
BYTES_PER_CONTROL = 32
#: An unclosed HZ run with a greater share of the bytes of names and paths is ASCII.
HZ_NAME_SHARE = 0.85

# Verifying an answer

#: Blocks after which only the bytes that rivals dispute can still teach anything: in a single-byte
#: encoding, where the verifier knows those bytes, and in any other.
ENOUGH_BLOCKS = 2
TOO_MANY_BLOCKS = 24
#: After so many disputes, an answer that still has errors is checked on samples only.
MANY_DISPUTES = 24
#: UTF-16 text may have this many malformed units, and one more in so many bytes. Random bytes have
#: one in every 66.
STRAY_WIDE_ERRORS = 4
BYTES_PER_WIDE_ERROR = 400

# The Decoder: windows and steps, in bytes

#: A longer line is judged a window at a time.
LINE_WINDOW = 1024
#: How far a line end of UTF-16 is looked for, in an 8-bit stream.
UTF16_LOOKAHEAD = 8192
#: Malformed data is slow to decode, so a step takes no more of it than this.
MALFORMED_STEP = 1024
#: With less than this at hand, arrays do not pay for themselves.
BULK_BYTES = 700
#: Runs of lines, each from one source, that a step takes at most.
RUNS_PER_STEP = 256
#: A source that has been absent for this long is left out of the cheap check.
ABSENCE_BYTES = 1 << 18

# The Decoder: holding text

#: Held text is let go at this probability, or at the second after so many blocks of evidence.
SAFE_PROBABILITY, LIKELY_PROBABILITY, HOLD_PATIENCE_BLOCKS = 0.9995, 0.9, 4
#: UTF-8 characters that show a run of high bytes to be UTF-8, on a line that is.
RUN_CHARACTERS = 3
#: UTF-8 lines in a row, after which words of UTF-8 flow again without waiting for a line end.
UTF8_LINES = 16

# The Decoder: which source wrote a line. In nats, unless stated

#: For a single-byte and a multi-byte source. Its own text costs less than this for each pair with
#: a high byte in it, and the same bytes from another encoding cost more.
USUAL_PAIR = (6, 4.2)
#: The most that a cheaper single-byte pair takes off, so that a long line cannot hide a shock.
MOST_PAIR_CREDIT = 0.2
#: A line that fits may exceed that by so much in all. One accent in a CJK log is another source.
#: Each run of false alarms eases the check by a step, and each roll call takes one back.
FIT_SLACK = (4, 0), (12, 6), (40, 40)
#: Among several sources, easing only lets the best one exceed its slack by this much unscored.
CLEAR_LEAD_SLACK = 8
#: A first line bears out a declaration if it has so many high bytes, and fits with this to spare.
BEARING_OUT_BYTES, BEARING_OUT = 24, 6
#: Where several sources fit a line, one must fit it better by this much.
FIT_MARGIN = 6
#: Added to an unusual pair that is also a common character of UTF-8.
UTF8_PAIR = 10
#: A source's cheap check covers the languages that are this close to its best, up to a number.
LANGUAGE_BEAM, MOST_LANGUAGES = 3, 6
#: The evidence that it takes to start a source beside others: at first, and once they have written
#: many lines, by default and under `mixed=True`.
NEW_SOURCE, NEW_SOURCE_AT_MOST = 11, {False: 22, True: 13}
#: A second source with a rare encoding is rarer still, so its prior is multiplied by this.
NEW_SOURCE_PRIOR_FACTOR = 1.5
#: A line counts for a new source by at most its lead over noise, plus the first of these. What it
#: adds to a case that is made over many lines is at most that lead less the second.
ODD_LINE, TELLING_LINE = 5, 4
#: The case keeps one part in so many of that, and each line takes this much off it again.
CASE_DIVISOR, CASE_DECAY = 2, 1
#: While the case beats the new source's prior by this much, every line is scored.
CONTEST = 3
#: After so many lines of a source, one that it can decode starts another only if that fits well.
ESTABLISHED_LINES = 8
#: A line that has come so many times is scored once more, with a new source at this price.
INSISTENT_REPEATS, INSISTENT_PRICE = 8, 6
#: The weight of a line, against the one after it, in a source's share of the recent lines.
RECENCY = 0.85
#: The most that it costs to go to a source for having had a small share of them.
RARE_SOURCE = 6
#: Without `mixed=True`, a source whose share is less than this is left out of the cheap check.
RETIRING_SHARE = 0.005
MOST_SOURCES = 8
#: The prior cost of the best legacy reading of valid UTF-8: after a line of UTF-8, after only
#: legacy lines, and otherwise. That of UTF-8 is -5.
LEGACY_AFTER_UTF8, LEGACY_AFTER_LEGACY, LEGACY_OTHERWISE = 2, -8, -4
#: After only multi-byte lines it falls by this much whenever their number doubles, up to a limit.
PER_DOUBLING, MOST_DOUBLINGS = 2, 6
#: Of going from UTF-16 to 8-bit text, and of each tab in that: it is half of 三, 有 or any Hindi.
LEAVING_UTF16, TAB_AFTER_UTF16 = 12, 6
#: More for an 8-bit line, if what follows its LF reads as the rest of a line of UTF-16.
UTF16_GOES_ON = 30

# The Decoder: damage in UTF-8

#: Nats for a character that is cut at a field's end, besides the cost of its first bytes; and the
#: most for those, if another character on the line starts with the same byte.
CUT, FAMILIAR_START = 4, 2
#: Nats for any other malformed byte, and for one that follows another.
STRAY, STRAY_AFTER_STRAY = 14, 8
#: Nats more if no valid character is beside them, and if a Latin letter is.
STRAY_IN_ASCII = {False: 4, True: 10}
#: Nats in favour of an accented letter in a word, a dash or a quote, which luck seldom spells; and
#: of a Latin character that stands alone, as è and ¿ do.
TELLING_CHARACTER, LONE_LATIN = 8, 4
#: Nats against a stream's first UTF-8 being on a malformed line, without and with legacy sources.
FIRST_UTF8 = {False: -4, True: 6}
#: Nats against the first legacy text after UTF-8, and against a further legacy source.
FIRST_LEGACY, NEW_SOURCE_IN_LINE = 1, 4
#: Nats against two encodings in a line, and for each change: between fields, and between words.
TWO_ENCODINGS, SWITCH_AT_FIELD, SWITCH_IN_FIELD = 2, 2, 8
#: Once effort has run out, a window with more runs of high bytes than this is not divided.
MOST_CLUSTERS = 220
#: Legacy lines that are searched for UTF-8 words, after one that had both.
WATCHED_LINES = 64
#: Bytes after binary junk in which more of it is expected.
JUNK_BYTES = 512

# The Decoder: rations of costly work, as bytes of the stream for each use and bytes that are lent

FULL_SCORING_PRICE, FULL_SCORING_BURST = 400, 64 * 400
#: Scoring a line that failed the cheap check, only to find that it had no better reading.
FALSE_ALARM_PRICE, FALSE_ALARM_BURST = 1 << 16, 1 << 20
#: Judging a line that the cheap check has not, a word in such a line, and whether it is noise.
LINE_EFFORT, WORD_EFFORT, NOISE_TEST_EFFORT, EFFORT_BURST = 32, 4, 24, 1 << 16
#: Once effort has run out, so many bytes are judged by the window, not by the line.
COARSE_BYTES = 8192

# Following logs

#: Bytes read from one file before the next has its turn.
READ_SIZE = 512 * 1024
#: Bytes that are decoded, at a file's start and before the place where it is joined.
JOIN_SAMPLE = 16 * 1024
#: Seconds of silence after which a rotated file is closed, and how many such a log keeps open.
LINGER = 5.0
MOST_LINGERING = 4
#: Finished rotations of a log whose fingerprints are kept. The watermark covers older ones.
REMEMBERED_ROTATIONS = 4
#: Seconds. Halfway through a rotation files seem to be missing too, so a gap must last this long.
GAP_PATIENCE = 1.0
#: Seconds for which a file that cannot be opened, or is not complete, is retried in silence.
FILE_PATIENCE = 5.0
#: Seconds for which NULs in a file are given to turn into data.
HOLE_PATIENCE = 0.5
#: Seconds after which a multi-line event ends although no other has begun.
EVENT_TIMEOUT = 1.0
#: Characters. A line that would make an event longer begins another.
LONGEST_EVENT = 1024 * 1024
#: Seconds between saves of the state, and between polls for changes that nothing announces.
SAVE_INTERVAL = 1.0
POLL_INTERVAL = 0.5
LONGEST_POLL_INTERVAL = 15.0
#: The shares of a core that saving and polling may take. With many files they happen less often.
SAVE_SHARE = 0.05
POLL_SHARE = 0.001
#: Logs hold at most this share of the process's descriptors open, and never more than this many.
DESCRIPTOR_SHARE = 0.25
MOST_OPEN_FILES = 1024
