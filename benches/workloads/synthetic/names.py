"""Made-up words and host names. The same seed gives the same ones in every role."""

from random import Random

SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
HOSTS = ("www", "api", "cdn", "mail", "static", "img", "login", "app", "eu.assets", "edge-1.media")
# Real suffixes, since rules match on them and would ignore reserved ones. No name is looked up outside the
# testbed.
SUFFIXES = ("com", "com", "com", "net", "org", "io", "de", "co.uk")
RECORD_TYPES = {"A": 60, "AAAA": 25, "MX": 5, "TXT": 10}  # percent of the queries


def word(random: Random) -> str:
    return "".join(random.choices(SYLLABLES, k=random.randint(2, 5)))


def host(random: Random) -> str:
    return f"{random.choice(HOSTS)}.{word(random)}.{random.choice(SUFFIXES)}"


def record_type(random: Random) -> str:
    return random.choices(list(RECORD_TYPES), list(RECORD_TYPES.values()))[0]
