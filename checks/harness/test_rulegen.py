import re
import statistics

from tollgate.planning import rulegen


def lengths(rules):
    literals = (re.search(r'content:"(.*?)";', rule)[1] for rule in rules)
    return [len(literal.split()) if literal.startswith("|") else len(literal) for literal in literals]


def test_the_rules_are_shaped_like_real_ones():
    rules = rulegen.generate(1000, 1).splitlines()
    assert len(rules) == len({re.search(r"sid:\d+", rule)[0] for rule in rules}) == 1000
    assert sum("any any -> any any" in rule for rule in rules) == 500
    assert sum("nocase;" in rule for rule in rules) == 500
    assert (min(lengths(rules)), max(lengths(rules))) == (4, 40)
    assert 14 <= statistics.median(lengths(rules)) <= 16


def test_no_literal_that_random_bytes_would_hit_applies_to_every_port():
    rules = [rule for rule in rulegen.generate(10_000, 2).splitlines() if "-> any any" in rule]
    assert min(lengths(rules)) == 7


def test_the_seed_decides_the_rules():
    assert rulegen.generate(50, 7) == rulegen.generate(50, 7) != rulegen.generate(50, 8)
