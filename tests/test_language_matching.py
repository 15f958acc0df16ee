"""Matching and the leak check in languages other than English. The cases are model-labelled."""

import subprocess
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.study import ROOT

from metar.matching import is_answer, leaks, same_name
from metar.matching.names import Names
from metar.matching.stored_names import unambiguous_aliases

SAME = {
    "de": "die Kerze=Kerze, Kerzen=Kerze, **eine KERZE.**=Kerze, \\text{Kerzen}=Kerze, Bäume=Baum, "
    "Fliegen=Fliege, Häuser=Haus, Füße=Fuß, Fuss=Fuß, Straßen=Straße, Schlösser=Schloss, "
    "Loewe=Löwe, schwarze Löcher=Schwarzes Loch, das Schwarze Loch=Schwarzes Loch, Ringe=Ring, "
    "Eis-Creme=Eiscreme, Alkohol=Alkohole, „Spiegel“=Spiegel, Eier=Ei, Tische=Tisch, Sterne=Stern, "
    "Hunde=Hund, Schiffe=Schiff, Berge=Berg, Steine=Stein, Züge=Zug",
    "de-CH": "Strassen=Straße, die Kerze=Kerze",
    "es": "el año=año, años=año, ¡Un espejo!=espejo, luces=luz, relojes=reloj, sales=sal, "
    "cometas=cometa, cancion=canción, canciones=canción, los árboles=árbol, meses=mes, "
    "estrellas fugaces=estrella fugaz, agujeros negros=agujero negro, lápices=lápiz",
    "fr": "l'horloge=horloge, L\u2019horloge=horloge, des horloges=horloge, chevaux=cheval, "
    "yeux=œil, oeil=œil, cœurs=cœur, voiles=voile, les montres=montre, de l'eau=eau, "
    "« une bougie »=bougie, ecole=école, arcs-en-ciel=arc-en-ciel, bateaux=bateau, "
    "pommes de terre=pomme de terre, étoiles filantes=étoile filante",
    "pt-BR": "o espelho=espelho, corações=coração",
    "ru": "свечи=свеча",
    "tr": "IŞIK=\u0131ş\u0131k",
    "zh": "一面镜子=镜子, 鏡子=镜子, 一面鏡子。=镜子, 「镜子」=镜子, 这把钥匙=钥匙, 一个面包=面包, "
    "孩子们=孩子, \uff34恤=T恤, 答案\uff1a镜子=镜子",
    "zh-Hant": "一支蜡烛=蠟燭",
    "ja": "かがみ=鏡, カガミ=鏡, 鏡\uff08かがみ\uff09=鏡, 「鏡」です。=鏡, 一枚の鏡=鏡, "
    "ろうそく=蝋燭, ロウソク=ろうそく, 犬=イヌ, ｲﾇ=イヌ, コンピューター=コンピュータ, 玉子=卵, "
    "はし=橋",
    "ko": "**거울**.=거울",
    "vi": "GƯƠNG=gương",
    "en-GB": "the candles=candle",
}
DIFFERENT = {
    "de": "Kuchen=Küche, Falle=Fall, Reise=Reis, Buche=Buch, Sage=Säge, Bar=Bär, Eisen=Eis, "
    "Kohle=Kohl, Flug=Fliege, spiegeln=Spiegelung, Lehrerin=Lehrer, Kerze oder Lampe=Kerze, "
    "keine Kerze=Kerze, Garten=Garen, Kerzenständer=Kerze, Vitamin A=Vitamin, die=das",
    "es": "ano=año, anos=año, papa=papá, pata=pato, patas=pato, puerta=puerto, plata=plato, "
    "cometer=cometa, cuenta=cuento, venir=vino, mesa=mes, manzano=manzana, caso=casa, pena=peña",
    "fr": "être=été, montrer=montre, péché=pêche, côté=côte, marché=marche, cours=cour, "
    "mois=moi, porte=port, lire=lit, mère=mer, tache=tâche, lune=une",
    "zh": "电子=电, 三叶草=草, 面包=包, 台风=风, 镜子或窗户=镜子, 眼镜=镜子, 一面=一",
    "ja": "箸=橋, 雲=クモ, 飴=雨, ビル=ビール, カキ=カギ, "
    "鏡\uff08まど\uff09=鏡, 時=時計, 彼=カレー",
    "ko": "겨울=거울",
    "vi": "ma=mã, cá=cà",
}
LEAKS = [
    ("de", "Viele Kerzen brennen.", "Kerze", True),
    ("de", "Ich tanze im Kerzenlicht.", "Kerze", True),
    ("de", "Ich bin kein Apfelbaum.", "Baum", True),
    ("de", "Alle schwarzen Löcher fürchten mich.", "Schwarzes Loch", True),
    ("de", "Der Himmel ist schwarz. Loch an Loch.", "Schwarzes Loch", False),
    ("de", "Ich bin romantisch, seit gestern.", "Tisch", False),
    ("de", "Meine Schwestern stehen an Fenstern.", "Stern", False),
    ("de", "Ich backe Kuchen.", "Küche", False),
    ("es", "Cuento los años.", "año", True),
    ("es", "Cuento los años.", "ano", False),
    ("es", "Te espero.", "té", False),
    ("fr", "Je vis dans l'horloge.", "horloge", True),
    ("fr", "Je cours toujours.", "cour", False),
    ("zh", "我是一面鏡子。", "镜子", True),
    ("zh", "我是一片不结冰的湖。", "镜子", False),
    ("ja", "私はロウソクの友だ。", "蝋燭", True),
    ("ja", "腕時計ではない。", "時計", True),
    ("ja", "私は日本で本当に静かだ。", "本", False),
    ("ja", "私は白い兵士だ。", "歯", False),
    ("ko", "나는 거울을 본다.", "거울", True),
    ("th", "ฉันเป็นกระจกเงา", "กระจก", True),
    ("vi", "Tôi là con ma.", "mã", False),
]


def pairs(table):
    return [(tag, *pair.split("=")) for tag, text in table.items() for pair in text.split(", ")]


@pytest.mark.parametrize(("language", "guess", "answer"), pairs(SAME))
def test_a_form_of_the_answer_is_right(language, guess, answer):
    assert is_answer(guess, answer, [], "normalised", language)
    assert guess in Names([answer], language)


@pytest.mark.parametrize(("language", "guess", "answer"), pairs(DIFFERENT))
def test_another_word_is_wrong(language, guess, answer):
    assert not is_answer(guess, answer, [], "normalised", language)


@pytest.mark.parametrize(("language", "riddle", "answer", "expected"), LEAKS)
def test_a_riddle_leaks_when_it_says_a_form_of_its_answer(language, riddle, answer, expected):
    assert leaks(riddle, answer, [], language) == expected


def test_an_alias_leaks_unless_it_is_a_symbol():
    assert not leaks("Ni oro ni plata.", "níquel", ["Ni"], "es")
    assert leaks("Ich bin kein Rechner.", "Computer", ["Rechner"], "de")


def test_an_alias_that_is_a_form_of_another_answer_is_dropped():
    assert unambiguous_aliases(["Licht", "Kerze"], [["Kerzen", "Schein"], []], "de")[0] == [
        "Schein"
    ]
    assert unambiguous_aliases(["镜子", "玻璃"], [["鏡子"], ["镜"]], "zh") == [["鏡子"], ["镜"]]
    assert unambiguous_aliases(["镜子", "玻璃"], [[], ["鏡子"]], "zh") == [[], []]
    assert unambiguous_aliases(["ano", "curso"], [[], ["año"]], "es") == [[], ["año"]]


TEXTS = st.text(max_size=12) | st.text("die l'sñäß一面镜鏡かカの(), .", max_size=8)


@given(st.sampled_from(["de", "es", "fr", "zh", "ja", "ko"]), TEXTS, TEXTS)
def test_matching_is_symmetric_and_takes_any_text(language, one, other):
    assert same_name(one, one, language)
    assert same_name(one, other, language) == same_name(other, one, language)
    assert leaks(one, other, [], language) in (True, False)


@pytest.mark.parametrize("language", ["de", "fr", "zh", "ja"])
@pytest.mark.parametrize("piece", ["鏡", "die ", "ﷺ", "\x00", "\ud83d"])
def test_a_model_that_loops_is_wrong_and_no_failure(language, piece):
    for length in (1999, 30_000):
        assert not is_answer((piece * length)[:length], "x", [], "normalised", language)


def test_english_loads_no_dictionary():
    source = "import sys; sys.path[:0] = sys.argv[1:]; from metar.matching import same_name as s"
    subprocess.run([sys.executable, "-IS", "-c", f"{source}; assert s('a', 'A')", ROOT], check=True)


def test_the_reward_has_the_dictionaries_of_the_riddle_loop():
    own = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pins = {pin for pin in own if pin.startswith(("opencc", "simplemma", "sudachi"))}
    assert len(pins) == 4
    assert pins <= set((ROOT / "envs/verl.txt").read_text().splitlines())
