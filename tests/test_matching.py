import unicodedata
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metar.matching import is_answer, leaks, same_name
from metar.matching.names import Names
from metar.matching.plurals import IRREGULAR_ENDINGS
from metar.matching.stored_names import unambiguous_aliases
from metar.tags import after_reasoning, last_tag


@pytest.mark.parametrize(
    ("guess", "answer"),
    [
        ("The Violin.", "violin"),
        ("**violins**", "violin"),
        ("cafe", "café"),
        ("ice-cream", "ice cream"),
        ("knives", "knife"),
        ("leaves", "leaf"),
        ("berries", "berry"),
        ("cookies", "cookie"),
        ("buses", "bus"),
        ("firemen", "fireman"),
        ("mothers-in-law", "mother-in-law"),
        ("bird of prey", "birds of prey"),
        ("salt & pepper", "salt and pepper"),
        ("R & B", "R&B"),
        (r"$\pi$", "π"),
        (r"\pi", "pi"),
        ("cardinal virtue", "cardinal virtues"),
        ("Parkinsons disease", "Parkinson\u2019s disease"),
        ("\uff11\uff19\uff18\uff14", "1984"),
        ("lightbulb", "light bulb"),
        ("light bulbs", "lightbulb"),
        ("email", "e-mail"),
        ("U.S.A.", "USA"),
        ("1000", "1,000"),
        ("$1{,}000$", "1000"),
        ("\N{MINUS SIGN}1", "-1"),
        ("2 + 2", "2+2"),
        ("2³", "2^3"),
        ("H₂O", "H2O"),
        ("catch 22", "Catch-22"),
        ("A candle", "candle"),
        ("A flat tyre", "flat tyre"),
        ("a minor", "minor"),
        ("a minor", "A minor"),
        ("A-minor", "A minor"),
        ("a T cell", "T cell"),
        ('"A candle"', "candle"),
        ("C♯", "C#"),
        ("bacteria", "bacterium"),
        ("crème brulée", "crème brûlée"),
        ("ΓΆΤΑ", "γάτα"),
        ("ﾊﾞｽ", "バス"),
        ("「小提琴」。", "小提琴"),
        ("दिल।", "दिल"),
        ("كِتَاب", "كتاب"),
        ("can\N{SOFT HYPHEN}dle", "candle"),
        ("candle 🕯️", "candle"),
        (r"\text{ice}\ \text{cream}", "ice cream"),
    ],
)
def test_spellings_of_the_answer_match(guess, answer):
    assert is_answer(guess, answer, [], "normalised")
    assert not is_answer(guess, answer, [], "exact")


@pytest.mark.parametrize(
    ("guess", "answer"),
    [
        ("plane", "plan"),
        ("P&A", "panda"),
        (r"\phi", "π"),
        ("небо", "нёбо"),
        ("bas", "bass"),
        ("C", "C++"),
        ("vitamin", "vitamin A"),
        ("cat or dog", "cat"),
        ("cat, dog", "cat"),
        ("ice, cream", "ice cream"),
        ("not a cat", "cat"),
        ("?", "!"),
        ("バス", "パス"),
        ("दिल", "दाल"),
        ("เสือ", "เสื้อ"),
        ("கல்", "கால்"),
        ("мой", "мои"),
        ("má", "mà"),
        ("νόμος", "νομός"),
        ("عَلَم", "عِلْم"),
        ("猫、狗", "猫狗"),
        ("-1", "1"),
        ("-.5", ".5"),
        (".5", "5"),
        ("1.5", "15"),
        ("1.5", "1,5"),
        ("1,5", "15"),
        ("1 2", "12"),
        ("1:2", "1-2"),
        ("2^3", "2*3"),
        ("2**3", "2*3"),
        ("2³", "23"),
        ("1½", "11/2"),
        ("(1+2)*3", "1+2*3"),
        ("x < y", "x > y"),
        ("x ≠ y", "x = y"),
        ("√2", "2"),
        ("5%", "5"),
        ("$5", "€5"),
        ("1990s", "1990"),
        ("A minor", "minor"),
        ("A-bomb", "bomb"),
        ("B♭", "B"),
        ("O-", "O"),
        ("a tom", "atom"),
        ("the rapist", "therapist"),
        ("India", "indium"),
        ("omen", "Oman"),
        ("news", "new"),
        (r"\boxed{dog} or \boxed{cat}", "cat"),
        ("a wrong answer is cat", "cat"),
        (None, "cat"),
    ],
)
def test_other_things_and_lists_do_not_match(guess, answer):
    assert not is_answer(guess, answer, [], "normalised")


def test_a_name_is_found_among_many_in_any_spelling():
    names = Names(["salt and pepper", "mother-in-law"])
    assert "salt & pepper" in names
    assert "mothers-in-law" in names


def test_an_alias_matches_unless_matching_is_exact():
    assert is_answer("Bikes", "bicycle", ["bike"], "normalised")
    assert not is_answer("bike", "bicycle", ["bike"], "exact")


def test_an_alias_that_names_another_answer_is_dropped():
    answers = ["bicycle", "motorcycle", "ocean", "sea"]
    aliases = [["bike", "pushbike"], ["Bikes", "motorbike"], ["seas", "\U0001f30a"], []]
    assert unambiguous_aliases(answers, aliases) == [["pushbike"], ["motorbike"], [], []]


def test_the_aliases_in_stored_training_rows_stay_as_they_are():
    answers = ["natural number", "nitrogen", "lamp", "lightbulb", "乗合自動車", "パス"]
    aliases = [["∈N", "⊂"], ["N"], ["light bulb"], [], ["バス"], []]
    assert unambiguous_aliases(answers, aliases) == [[], [], ["light bulb"], [], ["バス"], []]


@pytest.mark.parametrize(
    ("riddle", "answer", "expected"),
    [
        ("A home for Elephants.", "elephant", True),
        ("I wear the octopus's coat", "octopus", True),
        ("Cold ice-cream am I", "ice cream", True),
        ("I have a heart", "art", False),
        ("We'll see", "well", False),
        ("She\u2019ll come", "shell", False),
        ("She'd come", "shed", False),
        ("I won't", "wont", False),
        ("The well'll run dry", "well", True),
        ("So don't stop", "Don't Stop", True),
        ("Pass the salt & pepper", "salt and pepper", True),
        ("Pass the salt and pepper", "salt & pepper", True),
        ("Two birds of prey", "bird of prey", True),
        ("Ice, and later cream", "ice cream", False),
        ("I walk on ice. Cream is my coat", "ice cream", False),
        ("I am a lightbulb", "light bulb", True),
        ("Two light bulbs", "lightbulb", True),
        ("Send me by e-mail", "email", True),
        ("Meet me at noon", "meat", False),
        ("I drag on for ages", "dragon", False),
        ("I run to get her", "together", False),
        ("Ask the rapist", "therapist", False),
        ("In my car pet hairs lie", "carpet", False),
        ("A St. Bernard found me", "St. Bernard", True),
        ("I have 1,000 eyes", "1000", True),
        ("I am -1", "1", False),
        ("I am 3.14", "3", False),
        ("I am an ox", "ox", True),
        ("我是一把小提琴", "小提琴", True),
        ("我很小\N{FULLWIDTH COMMA}提琴是我的朋友", "小提琴", False),
        ("我是violin的弓", "violin", True),
        ("私はバスです", "バス", True),
        ("私はパスです", "バス", False),
        ("ฉันคือเสือตัวใหญ่", "เสือ", True),
        ("ฉันใส่เสื้อ", "เสือ", False),
        ("나는 바이올린입니다", "바이올린", True),
        ("मैं दाल हूँ", "दिल", False),
    ],
)
def test_leaks(riddle, answer, expected):
    assert leaks(riddle, answer) == expected


@pytest.mark.parametrize(
    ("riddle", "aliases", "expected"),
    [
        ("I am a fiddle with no strings", ["viol", "fiddle"], True),
        ("Two Fiddles", ["fiddle"], True),
        ("He and I are as one", ["He", "I", "As", "A.S."], False),
        ("It is so", ["ITS"], False),
        ("我是一把琴", ["琴"], True),
    ],
)
def test_an_alias_leaks_unless_it_is_one_or_two_latin_letters(riddle, aliases, expected):
    assert leaks(riddle, "violin", aliases) == expected


NAMES = st.lists(st.text("bcdklo", min_size=3, max_size=6), min_size=1, max_size=3)
# Letters, and marks that make other letters of them.
SCRIPTS = ["ハヒスン\u3099\u309a", "दलक\u093e\u093f\u094d", "สอก\u0e37\u0e49\u0e48", "bcdklo"]


@given(NAMES, st.sampled_from(["", " ", "-"]), st.sampled_from(["", "The ", "a "]))
def test_spacing_does_not_count_and_what_is_rewarded_leaks(parts, space, article):
    guess, name = article + space.join(parts), " ".join(parts)
    assert is_answer(guess, "violin", [name], "normalised")
    assert leaks(f"You see {guess} here.", "violin", [name])


@given(
    st.text("bcdklo", min_size=2, max_size=4),
    st.sampled_from([("t", "ts"), ("sh", "shes"), ("y", "ies"), *IRREGULAR_ENDINGS.items()]),
    st.sampled_from(["", "-in-law", " of prey", "-by", " up"]),
)
def test_a_singular_and_its_plural_leak_each_other(start, endings, tail):
    singular, plural = (start + ending + tail for ending in endings)
    assert leaks(f"You see {singular} here.", plural)
    assert leaks(f"You see {plural} here.", singular)


@given(st.sampled_from(SCRIPTS).flatmap(lambda s: st.tuples(*[st.text(s, min_size=1)] * 2)))
def test_different_words_never_match(pair):
    one, other = (unicodedata.normalize("NFD", word) for word in pair)
    assert same_name(one, other) == (one == other)


NUMBERS = st.sampled_from(["-1", "0", "1", "11", ".1", "1.1", "-1.1", "1,111", "1/1"])


@given(st.tuples(*[NUMBERS] * 4))
def test_different_numbers_and_sums_never_match(numbers):
    a, b, c, d = numbers
    assert same_name(a, b) == (a == b)
    for one, other in product("+-*^:=", repeat=2):
        assert same_name(a + one + b, c + other + d) == ((a, one, b) == (c, other, d))


@given(st.text(), st.text())
def test_matching_is_symmetric_and_total(one, other):
    assert same_name(one, other) == same_name(other, one)
    assert is_answer(one, one, [], "normalised")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<answer>a</answer> no, <answer> b </answer>", "b"),
        ("<think><answer>a</answer></think><ANSWER>b</ANSWER>", "b"),
        ("<answer>a</answer></think> I give up", None),
        ("<think>perhaps <answer>a</answer>", None),
        ("Between <answer> tags: <answer>b</answer>", "b"),
        ("<answer>a", None),
        ("<answer> </answer>", None),
    ],
)
def test_the_answer_is_the_last_tag_after_the_reasoning(text, expected):
    assert last_tag(after_reasoning(text), "answer") == expected
