"""The numbers that weigh evidence. `make fit` sets them all, on a loss over streams.

Costs are in nats: a cost of one nat makes a reading e times less likely to the model.
"""

#: The model is surer of itself than it should be, so its costs are divided by this.
TEMPERATURE = 1.4

# Priors. Those of the encodings and languages are part of the model.

#: How far ahead of the commonest encoding a declared one starts, however rare it is.
DECLARED = 4.7
#: The same for the commonest encoding of its language, since a false label is often of that.
DECLARED_LANGUAGE = 3
#: However odd a valid line is, it costs a declared encoding at most this much more than noise.
ODD_DECLARED_LINE = 3
#: The same for the encoding that the stream is sure of, less so much for each high byte.
ODD_LINE = 9
ODD_BYTE = 0.67

# Emission

#: Bytes of ASCII that are scored on each side of a high byte, to tell the language.
CONTEXT_BYTES = 20
#: A hypothesis pays in full for a lag of this much on those bytes, and ever less for more.
CONTEXT_LAG = 4.8
#: An English word in another language's text.
BORROWED_WORD = 1.3
#: A malformed multi-byte sequence, beyond what U+FFFD costs; and one that the data's end cuts.
MALFORMED = 8
CUT_OFF = 14
#: Whole words are scored if a rival text is as close as this.
CLOSE_CALL = 12

# The filter

#: An encoding that the stream has not shown, on top of its prior. This grows with the lines read.
NEW_ENCODING = 1.5
#: And this too for a stream's second, if the lines around can be seen and no mixture is expected.
SECOND_ENCODING = 8
#: The share of its prior that such an encoding pays again: a second one is seldom a rare one.
RARITY_OF_NEW = 0.75
#: In place of both, and of the prior, for a Windows page's partner in the same language.
PARTNER_ENCODING = 9
#: A change of language from one line to the next, on top of the new language's prior.
NEW_LANGUAGE = 4
#: The switches between encodings that a stream is credited with before it has shown any.
ASSUMED_SWITCHES = 0.3
#: A line that repeats earlier words counts against a hypothesis only by its lag beyond this.
REPEAT_ALLOWANCE = 8
#: A line with no more high bytes than this repeats any line of the same shape, as table rows do.
ROW_BYTES = 4

# The fast path

#: What text costs in its own encoding, at most: two high bytes, one beside ASCII, a CJK character.
USUAL_PAIR = 4
USUAL_MIXED_PAIR = 6
USUAL_CHARACTER = 9
#: A line fits an encoding if it exceeds the usual cost by no more than this.
FIT_SLACK = 8
#: One stretch of a multi-byte line may exceed it by this much more, if the whole line does not.
FIT_RARE_WORD = 12
#: The slack grows by this much whenever a line fails and then proves to be in that encoding.
FIT_EASING = 6
#: An encoding that a line fits worse by this much is out of the running.
FIT_MARGIN = 4.8
#: In any other that the stream has shown, all of the line must cost this much more.
FIT_LEAD = 6

# UTF-8 beside legacy text

#: The first legacy line after UTF-8, the first UTF-8 after legacy lines, or UTF-8 that opens
#: with damage.
FIRST_MIXTURE = 6
#: The lines of UTF-8 that a legacy stream is credited with before it has shown any.
ASSUMED_UTF8_LINES = 1
#: A word of UTF-8 that is not in the language of the legacy text. Latin letters and symbols pay
#: this only where the legacy reading is ordinary too.
FOREIGN_WORD = 12
#: A character that a length limit has cut, besides the cost of its first bytes.
CUT_CHARACTER = 6
#: Any other malformed byte in UTF-8.
STRAY_BYTE = 22
#: The most that a byte of valid multi-byte text costs, in a stream that has shown nothing else.
RARE_TEXT_BYTE = 4.4
#: A change between UTF-8 and legacy text in a line: between two fields, and inside one.
SWITCH_AT_FIELD = 6
SWITCH_IN_FIELD = 15
