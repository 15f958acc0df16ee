"""A study in another language, from Wikidata's real entities to the scores."""

import gzip
import json
import re
import warnings

import polars as pl
import pytest
import yaml
from matplotlib.figure import Figure
from support.query_service import QueryService
from support.server import block
from support.study import sample, settings_with
from support.tiny_model import train_tiny

from metar import prompts
from metar.analysis.figures.words import fonts_for
from metar.analysis.texts import words_of
from metar.answers.blocklist import SHIPPED, Blocklist
from metar.answers.sources.dump import scan_dump
from metar.answers.sources.sparql import query_classes
from metar.answers.table import Outputs, answers_from_wikidata, own_answers
from metar.cli.scaffold import create_study
from metar.config import Settings
from metar.errors import MetarError
from metar.languages import language_notes
from metar.models.weights import fetch_weights
from metar.prompts.languages import REQUESTS
from metar.training.checkpoints import Checkpoints, checkpoints_of
from metar.training.launch import Launch
from metar.training.overrides import overrides

HEAD = "wikidata/heads/2015-1000.json.gz"
# Their subclasses there: computer, book, planet, airplane, rainbow, penis, ulcerative colitis.
SEEDS = [39546, 49848, 400144, 2875704, 14506045, 4620674, 12136]
NOTHING_RANKED = "Entity,QRank\nQ1,1\n"


def write_taxonomy(folder, seeds):
    rows = "".join(f"all,things,seed {number},Q{number}\n" for number in seeds)
    (folder / "seeds.csv").write_text(f"h1,h2,h3,qid\n{rows}")
    return folder / "seeds.csv"


def selected(folder, language):
    scan_dump(sample(HEAD), folder / "classes", language)
    (folder / "qrank").write_text(NOTHING_RANKED)
    inputs = folder / "classes", folder / "qrank", write_taxonomy(folder, SEEDS)
    outputs = Outputs(*(folder / name for name in Outputs._fields))
    answers_from_wikidata(*inputs, settings_with().answers, outputs, language)
    return {row["qid"]: row for row in pl.read_parquet(outputs.answers).to_dicts()}


GUESSES = {
    "Computer": "ein Rechner",
    "Buch": "Bücher",
    "Planet": "die Planeten",
    "Flugzeug": "Flugzeuge",
    "Regenbogen": "der Regenbogen",
    "Colitis ulcerosa": "eine Colitis ulcerosa",
}


def speak_german(model, prompt):
    """The first draft for Buch says its answer, in a form that only a German matcher knows."""
    if "The answer:" in prompt:
        answer = re.search("The answer: (.*)", prompt)[1]
        leak = "Ich stehe bei den Büchern. " * (answer == "Buch" and "failed" not in prompt)
        return f"<riddle>{leak}Ich bin Nummer {list(GUESSES).index(answer)}.</riddle>"
    if "Frage" in prompt:
        return "<answer>die Kerzen</answer>" if model == "strong" else "<answer>Kuchen</answer>"
    if model == "writer":
        guesses = re.findall(r'solver_id="(\d+)"><answer>([^<]*)</answer></solver>', prompt)
        return "".join(block(number, guess, guess != "Kuchen") for number, guess in guesses)
    right = list(GUESSES.values())[int(re.search(r"Nummer (\d)", prompt)[1])]
    return f"<answer>{right if model == 'strong' else 'Kuchen'}</answer>"


def test_a_german_study_from_real_entities_to_scores(study, server):
    server.script = speak_german
    (study.folder / "qrank.csv").write_text(NOTHING_RANKED)
    (study.folder / "fragen.csv").write_text("question,answer\nFrage?,Kerze\n")
    study.config |= {
        "language": "de",
        "wikidata": {"dump": str(sample(HEAD)), "qrank": "qrank.csv"},
        "answers": {"taxonomy": str(write_taxonomy(study.folder, SEEDS))},
        "benchmarks": {"fragen": {"source": "fragen.csv", "checker": "match"}},
        "evaluation": {"models": ["strong", "weak"], "benchmarks": ["riddles", "fragen"]},
    }
    output = study.run("results/riddles/export", "results/quality/overlap.csv")
    assert "exact matching" not in output

    dataset = study.table("riddles/dataset.parquet")
    assert set(dataset["answer"]) == set(GUESSES)
    assert dataset.filter(answer="Computer")["aliases"].to_list() == [["Rechner"]]
    assert set(dataset["pass_rate"]) == {0.5}
    assert study.table("riddles/round_00.parquet").filter(outcome="LEAK")["answer"].item() == "Buch"
    candidates = study.table("wikidata/candidates.parquet")
    assert candidates.filter(qid="Q58")["removed_by"].item() == "blocklist"
    asked = [body["messages"][-1]["content"] for body in server.requests]
    assert all(prompt.count("in German") == 1 for prompt in asked if "Frage" not in prompt)
    for benchmark in ("riddles", "fragen"):
        assert study.table(f"evaluation/strong/{benchmark}/scores.parquet")["correct"].all()
        assert not study.table(f"evaluation/weak/{benchmark}/scores.parquet")["correct"].any()
    exported = study.table("riddles/export/train.parquet")
    assert exported["instruction"].str.contains("in German").all()

    study.set("language", "ko")
    assert "Korean gets only exact matching" in study.run("results/answers.parquet")
    assert "컴퓨터" in study.table("answers.parquet")["answer"]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("zh", {"Q68": "电子计算机", "Q197": "固定翼飞机", "Q1477": "溃疡性结肠炎"}),
        ("zh-TW", {"Q68": "電腦", "Q1477": "潰瘍性結腸炎"}),
        ("ja", {"Q68": "コンピュータ", "Q1052": "虹"}),
        ("de-CH", {"Q571": "Buch", "Q1052": "Regenbogen"}),
        ("no", {"Q68": "datamaskin"}),
    ],
)
def test_answers_have_the_nearest_label_and_the_block_list_holds(tmp_path, language, expected):
    answers = selected(tmp_path, language)
    assert {qid: answers[qid]["answer"] for qid in expected} == expected
    assert "Q58" not in answers
    assert "电脑" in answers["Q68"]["aliases"] or language != "zh"


def test_an_item_without_a_label_in_the_language_has_the_default_one_and_never_english(tmp_path):
    entity = {"id": "Q2", "claims": {"P279": [{"rank": "normal", "mainsnak": {}}]}}
    entity["claims"]["P279"][0]["mainsnak"]["datavalue"] = {"value": {"numeric-id": 1}}
    lines = (entity | {"labels": {code: {"value": code}}} for code in ("mul", "en"))
    (tmp_path / "dump").write_text("\n".join(map(json.dumps, lines)))
    scan_dump(tmp_path / "dump", tmp_path / "classes", "de")
    assert pl.read_parquet(tmp_path / "classes")["label"].to_list() == ["mul", None]


def test_the_query_service_gives_what_the_dump_does_in_each_language(study):
    entities = json.loads(gzip.decompress(sample(HEAD).read_bytes()))
    classes = [each for each in entities if each["id"][0] == "Q" and "P279" in each["claims"]]
    for terms in (each[part] for each in classes for part in ("labels", "descriptions", "aliases")):
        for code in [code for code in terms if not re.fullmatch("de.*|en|zh(-.{2,4})?", code)]:
            del terms[code]  # some of Wikidata's are no tags of RDF
    study.set("answers.taxonomy", str(write_taxonomy(study.folder, SEEDS)))
    with QueryService(json.dumps(classes)) as service:
        study.set("wikidata.sparql", service.address)
        for language in ("en", "de-CH", "zh-Hant"):  # they share a cache
            study.set("language", language)
            query_classes(study.settings, study.folder / "asked")
            scan_dump(sample(HEAD), study.folder / "scanned", language)
            asked, scanned = (pl.read_parquet(study.folder / name) for name in ("asked", "scanned"))
            assert len(asked) >= len(SEEDS)
            assert asked.equals(scanned.join(asked, "qid", "semi").sort("qid"))
            assert ("english_label" in asked.columns) == (language != "en")


def test_a_users_block_list_is_in_either_language_and_the_shipped_one_in_english(tmp_path):
    (tmp_path / "mine.txt").write_text("velas\nmirror")
    blocklist = Blocklist([SHIPPED, tmp_path / "mine.txt"], "es")
    assert blocklist.has(None, "vela", "candle")
    assert blocklist.has(None, "espejo", "mirror")
    assert blocklist.has(None, "suicidio", "suicide")
    assert not blocklist.has(None, "rape", "monkfish")


def test_words_that_differ_by_a_letter_of_the_language_are_two_answers(tmp_path):
    (tmp_path / "mine.txt").write_text("pena\npeña")
    assert len(own_answers(tmp_path / "mine.txt", settings_with().answers, "es")) == 2


@pytest.mark.parametrize("tag", ["pt-BR", "zh-Hant", "zh-Hant-TW", "be-tarask", "es-419", "yue"])
def test_a_tag_is_kept_in_its_usual_case(tag):
    assert settings_with(language=tag.upper()).language == tag


@pytest.mark.parametrize("given", ["German", "xx", "pt_BR", "de-XY", "mul", "de@x", 'de"', "", 1])
def test_what_is_no_tag_is_refused(given):
    with pytest.raises(MetarError, match=r"language: .*BCP 47"):
        settings_with(language=given)


def test_norwegian_without_quotes_is_explained():
    with pytest.raises(MetarError, match="For Norwegian"):
        settings_with(**yaml.safe_load("language: no"))


def test_shipped_prompts_and_their_copies_name_the_language_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_study(tmp_path)
    earlier = re.sub(r"(?s) *{% if imagery.*", "", prompts.studys_copy("draft").read_text())
    prompts.studys_copy("draft").write_text(earlier)
    settings = settings_with(language="zh-TW")
    for name, turns in settings.prompts:
        assert ("Chinese (Traditional, Taiwan)" in turns[-1]["user"]) == (name in REQUESTS)
    assert Settings.model_validate_json(settings.model_dump_json()).prompts == settings.prompts
    assert not list(language_notes(settings))
    assert settings_with().prompts.solve == prompts.shipped("solve")


def test_a_users_own_prompt_is_left_alone_and_named():
    own = [{"user": "Löse: {{ riddle }}"}]
    settings = settings_with(language="de", prompts={"solve": own})
    assert settings.prompts.solve == own
    (note,) = language_notes(settings)
    assert note.endswith("must ask for German: prompts.solve")


def test_the_language_reaches_the_checkpoints_name_and_the_reward(study, tiny_model):
    from metar.training.plugins.reward import reward

    train_tiny(study, tiny_model)
    fetch_weights(study.settings, "tiny")
    pl.DataFrame({"prompt": ["a"]}).write_parquet(data := study.folder / "data")
    folders, rewards = set(), []
    for language in ("en", "de"):
        study.set("language", language)
        run = (settings := study.settings).runs["trained"]
        folders.add(checkpoints_of(settings, run, data).folder)
        launch = Launch(settings, run, tiny_model, data, None, Checkpoints(study.folder))
        found = re.findall(r"reward_kwargs\.(\w+)=(.*)", "\n".join(overrides(launch, {})))
        given = {name: json.loads(value) for name, value in found}
        rewards.append(reward("<answer>die Kerzen</answer>", "Kerze", {"aliases": []}, **given))
    assert len(folders) == 2
    assert [each["score"] for each in rewards] == [0, 1]


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("zh", "<answer>镜子</answer>和蜡烛", ["镜子", "和", "蜡烛"]),
        ("ja", "答えは鏡です", ["答え", "は", "鏡", "です"]),
        ("fr", "C\u2019est l'horloge", ["c", "est", "l", "horloge"]),
        ("hi", "यह दर्पण है", ["यह", "दर्पण", "है"]),
    ],
)
def test_word_analyses_find_the_words_of_any_script(language, text, words):
    responses = pl.DataFrame({"benchmark": ["riddles"], "text": [text]})
    assert words_of(responses, language)["word"].to_list() == words


def test_a_figure_draws_chinese_or_says_that_no_font_can(caplog, tmp_path):
    figure = Figure()
    figure.text(0, 0, "镜子", fontfamily=fonts_for("镜子"))
    with warnings.catch_warnings(record=True) as missing:
        warnings.simplefilter("always")
        figure.savefig(tmp_path / "words.pdf")
    assert bool(missing) == ("No installed font" in caplog.text)
