// A model beside its baseline, question by question. An outcome is a letter, as in page.py.
const OUTCOMES = {
  r: { sign: "✓", label: "right", tone: "good" },
  w: { sign: "✗", label: "wrong", tone: "bad" },
  n: { sign: "?", label: "no answer", tone: "odd" },
  c: { sign: "…", label: "cut off", tone: "odd" },
  f: { sign: "!", label: "refused", tone: "odd" },
};
const rightIn = (outcomes) => outcomes.split("r").length - 1;
// Each tests the outcomes of the model and of the other one: of a question, or of one sample.
const SHOW = {
  gained: { label: "Gained", needsTwo: true, test: (own, other) => rightIn(own) > rightIn(other) },
  lost: { label: "Lost", needsTwo: true, test: (own, other) => rightIn(own) < rightIn(other) },
  wrong: { label: "Wrong answer", test: (own) => own.includes("w") },
  cut_off: { label: "Cut off", test: (own) => own.includes("c") },
  no_answer: { label: "No answer", test: (own) => own.includes("n") },
  refused: { label: "Refused", test: (own) => own.includes("f") },
  other_cut_off: { label: "The other model was cut off", needsTwo: true, test: (_, other) => other.includes("c") },
  other_no_answer: { label: "The other model gave no answer", needsTwo: true, test: (_, other) => other.includes("n") },
};
const questions = byId("questions");
let listed = null;
const placeIn = (list, name) => list.findIndex((each) => each.name === name);

async function questionsOf(benchmark, models) {
  const prefix = `benchmark-${data.benchmarks.indexOf(benchmark)}`;
  const series = models.map((name) => `${prefix}/model-${placeIn(data.models, name)}`);
  const [asked, ...indexes] = await Promise.all([`${prefix}/questions`, ...series].map(load));
  const sides = indexes.map((index, n) => ({ ...index, name: models[n], series: series[n] }));
  return asked.ids.map((id, place) => {
    const first = place * asked.repeats, end = first + asked.repeats;
    return {
      key: `${benchmark.name}/${id}`, id, place, first, end, benchmark, prefix, asked, sides,
      outcomes: sides.map((side) => side.outcomes.slice(first, end)),
    };
  });
}

/** They are kept while the models stay the same, so that typing a search is quick. */
async function allQuestions(models) {
  const pair = JSON.stringify(models);
  if (listed?.pair === pair) return listed.entries;
  const entries = (await Promise.all(data.benchmarks.map((each) => questionsOf(each, models)))).flat();
  listed = { pair, entries };
  return entries;
}

const answersTo = ({ first, end }, side) => side.answers.slice(first, end).filter(Boolean);

function searchedText(entry) {
  const answers = entry.sides.flatMap((side) => answersTo(entry, side));
  return plain([entry.id, entry.asked.gists[entry.place], ...answers].join(" "));
}

async function findQuestions({ model, baseline, benchmark, show, search }) {
  const usual = data.models[placeIn(data.models, model)].baseline;
  const models = [...new Set([model, baseline || usual])].filter(Boolean), isPair = models.length === 2;
  questions.querySelector("[name=baseline] option").text = usual ? `Its baseline, ${usual}` : "No other model";
  const all = (await allQuestions(models)).filter((entry) => !benchmark || entry.benchmark.name === benchmark);
  const hasWords = hasWordsOf(search);
  const searched = search.trim() ? all.filter((entry) => hasWords((entry.text ??= searchedText(entry)))) : all;
  const found = { "": searched };
  for (const option of [...questions.querySelector("[name=show]").options].slice(1)) {
    const { label, needsTwo, test } = SHOW[option.value];
    option.disabled = needsTwo && !isPair;
    found[option.value] = option.disabled ? [] : searched.filter(({ outcomes }) => test(...outcomes));
    option.text = option.disabled ? label : `${label} (${number(found[option.value].length)})`;
  }
  const entries = found[show], total = counted(all.length, "question");
  const count = entries.length === all.length ? `${total}.` : `${number(entries.length)} of ${total}.`;
  if (!isPair) return { entries, count: `${count} Choose a second model to see which are gained and lost.` };
  const change = `${model} is right more often than ${models[1]} on ${number(found.gained.length)} (gained), `
    + `and less often on ${number(found.lost.length)} (lost).`;
  return { entries, count: `${count} ${change}` };
}

function sideSummary(name, outcomes, answers) {
  const [commonest] = [...Map.groupBy(answers, (answer) => answer).values()].sort((one, other) => other.length - one.length);
  const times = outcomes.length > 1 && commonest ? ` ${commonest.length > 1 ? `${commonest.length} times` : "once"}` : "";
  return element("span", "who",
    element("b", "", name), " ", marks([...outcomes].map((letter) => OUTCOMES[letter])),
    outcomes.length > 5 && ` ${rightIn(outcomes)} of ${outcomes.length} right${commonest ? ";" : ""}`,
    commonest && element("span", "", " said “", element("bdi", "", commonest[0]), `”${times}`),
  );
}

function questionSummary(entry) {
  const { benchmark, id, asked, place, sides, outcomes } = entry;
  const change = sides.length === 2 ? rightIn(outcomes[0]) - rightIn(outcomes[1]) : 0;
  const answers = (side) => (asked.isVaried ? [] : answersTo(entry, side)); // shuffled letters say nothing
  return [
    element("b", "", benchmark.title), " ", element("small", "id", id),
    change !== 0 && badge(change > 0 ? "gained" : "lost", change > 0 ? "good" : "bad"),
    prose("span", "line gist", asked.gists[place]),
    element("span", "line sides", ...sides.map((side, n) => sideSummary(side.name, outcomes[n], answers(side)))),
  ];
}

async function responseBox(side, row) {
  const response = await recordOf(side.series, side.starts, row);
  const { label, tone } = OUTCOMES[side.outcomes[row]];
  return element("div", "box response",
    element("h4", "", side.name, badge(label, tone)),
    element("p", "why", response.why),
    ...responseParts(response),
    response.read !== null && caption("Read as its answer"),
    response.read !== null && longText(response.read),
  );
}

async function sampleOf({ prefix, asked, place, first, sides }, sample) {
  const [prompt, ...boxes] = await Promise.all([
    recordOf(`${prefix}/prompts`, asked.starts, asked.isVaried ? first + sample : place),
    ...sides.map((side) => responseBox(side, first + sample)),
  ]);
  return [promptBox(prompt), element("div", "sides", ...boxes)];
}

/** It opens on a sample that shows why the question is listed. */
async function questionBody(entry, { show }) {
  const samples = [...entry.outcomes[0]].map((_, n) => entry.outcomes.map((letters) => letters[n]));
  const tests = show ? [SHOW[show].test] : [SHOW.gained.test, SHOW.lost.test];
  const telling = samples.findIndex(([own, other = own]) => tests.some((test) => test(own, other)));
  const shown = element("div", "");
  const buttons = samples.map((letters, n) => {
    const made = button(`${n + 1} `, () => choose(n));
    made.append(...letters.map((letter) => mark(OUTCOMES[letter])));
    return made;
  });
  async function choose(sample) {
    buttons.forEach((each, n) => (each.ariaPressed = n === sample));
    const content = element("div", "");
    await fill(content, () => sampleOf(entry, sample));
    if (buttons[sample].ariaPressed === "true") shown.replaceChildren(content);
  }
  await choose(Math.max(telling, 0));
  return [samples.length > 1 && element("div", "samples", element("small", "", "Sample"), ...buttons), shown];
}

questions.querySelector("[name=show]").append(...Object.entries(SHOW).map(([value, { label }]) => new Option(label, value)));
byId("legend").append(
  "Each mark is one sampled response:",
  ...Object.values(OUTCOMES).flatMap((outcome, n) => [n ? ", " : " ", element("span", "marks", mark(outcome), ` ${outcome.label}`)]),
  ". Only the right ones score.",
);
listing(questions, { find: findQuestions, summary: questionSummary, body: questionBody });
