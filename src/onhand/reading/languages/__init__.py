"""The words of each language, as data.

A table maps a kind of word to its phrases, or to its phrases by value. Phrases are separated by commas, and have
spaces in place of hyphens and apostrophes. Case and accents do not count. A phrase may be of several kinds.
Ordinary number words come from `text2num`. The kinds that the names and the English table do not explain:

    DAY             days from today
    DAY_PERIOD      days from today together with a part of the day ("tonight")
    WEAK_*          also an everyday word ("sat", "may"), so it counts only beside other parts of a date
    SHIFT           this (0), next (1) or last (-1), before or after its noun
    COMPOUND_PERIOD a part of the day that is written in one word with a weekday ("Freitagabend")
    AT              stands before times and other things; AT_HOUR stands only before times
    AT_UNIT         stands before a time only if an HOUR_MARK follows ("à 3 heures")
    HOUR_MARK       follows both a time and a duration ("15h", "3 uur"); OCLOCK follows only a time
    PAST, TO        minutes come first ("ten past 3"); with AND and LESS the hour does ("3 y diez", "3 menos diez")
    HALF_TO         half an hour before the hour that follows ("halb vier")
    JOINER          may stand between a date and a time, as OF and THE may
    DAY_MARK        makes a plain number a day of the month ("el 12"). DOTTED_DAY_MARK needs a dot too ("am 12.")
    AGO, LATER      follow a duration; IN and BACK stand before one
    MEASURE, LABEL  the number before a measure, or after a label, is no date or time
    IGNORE          a phrase that only looks like a date
    NOW_IS          introduces the present date
    COMMON          frequent words. They tell the language, and show that a number before them counts nothing
    FRIEND          words that another language reads as a date or a number. They only tell the language
"""

from typing import Any

from onhand.reading.languages import dutch, english, french, german, italian, portuguese, spanish

# A text that fits two languages equally well is read in the earlier one.
TABLES: dict[str, dict[str, Any]] = {
    "en": english.WORDS,
    "es": spanish.WORDS,
    "de": german.WORDS,
    "fr": french.WORDS,
    "it": italian.WORDS,
    "pt": portuguese.WORDS,
    "nl": dutch.WORDS,
}

# These write the month before the day, a decimal point, and hours up to 12.
ENGLISH_CONVENTIONS = {"en"}

SHARED: dict[str, Any] = {
    "DOT": ".",
    "DASH": "-, –",
    "UNTIL": "-, –",
    "AT": "@",
    "H": "h",
    "M": "m",
    "K": "k",
    "MERIDIEM": {"am": "am, a . m, a . m .", "pm": "pm, p . m, p . m ."},
    "UNIT": {1: "sec, secs", 60: "min, mins", 3600: "h"},
    "NUMERAL": {0.25: "¼", 0.5: "½", 0.75: "¾"},
    "ORDINAL_MARK": "º, ª",
    "MEASURE": "%, °, $, €, £, ¥, eur, euro, euros, usd, gbp, chf, kg, g, km, cm, mm, ml, mph, gb, mb, x, +, ×, ÷",
    "LABEL": "$, €, £, ¥, +, version, tel, ticket",
    "IGNORE": "24/7",
}
