// The list of riddles, and its filters.
const section = byId("browser");

/** A riddle that no solver could answer is faulty, not hard, so only kept ones have a difficulty. */
function difficulties({ isKept, pass_rate, probes }) {
  const level = pass_rate < 0.34 ? "hard" : pass_rate < 0.66 ? "medium" : "easy";
  const probed = (probes ?? []).map(({ model, samples, right }) =>
    `${model}: ${right === 0 ? "never" : right === samples ? "always" : "sometimes"} right`);
  return isKept && pass_rate !== null ? [level, ...probed] : probed;
}

function entryOf(row, place, edits) {
  const levels = [row.h1, row.h2, row.h3].filter(Boolean), isKept = row.split !== null;
  const isDropped = !isKept && edits.inStudy(row).drop;
  const results = edits.resultsOf(row.id), hasFailed = results.some(({ result }) => result === "failed");
  // An edit fails without a trial only for an alias that its riddle says.
  const outcome = results.find((edit) => edit.outcome)?.outcome ?? (hasFailed ? "LEAK" : row.outcome);
  return {
    ...row, key: row.id, place, levels, isKept, isDropped, hasFailed, outcome,
    name: plain(row.answer),
    text: plain(`${row.answer} ${edits.inStudy(row).riddle ?? row.riddle ?? ""}`),
    tags: {
      category: levels.map((_, n) => levels.slice(0, n + 1).join(" › ")),
      outcome: [isKept ? "kept" : "not_kept", outcome],
      difficulty: difficulties({ ...row, isKept }),
      rounds: row.rounds ? [String(row.rounds)] : [],
    },
  };
}

function addOptions(entries) {
  const add = (name, options) => section.querySelector(`[name=${name}]`).append(...options);
  const used = (name) => new Set(entries.flatMap(({ tags }) => tags[name]));
  const order = new Intl.Collator("en", { numeric: true }).compare;
  for (const name of ["category", "rounds"]) add(name, [...used(name)].sort(order).map((value) => new Option(value, value)));
  const outcomes = used("outcome");
  add("outcome", data.meanings.filter(([code]) => outcomes.has(code)).map(([code, meaning]) => new Option(`${code}: ${meaning}`, code)));
  const probed = data.probed.flatMap((model) => ["never", "sometimes", "always"].map((often) => `${model}: ${often} right`));
  add("difficulty", probed.map((value) => new Option(value, value)));
}

const hasDraft = (entry, edits) => edits.isPending(entry) || edits.isPending({ answer: entry.answer });

function findRiddles(entries, edits, { search, ...filters }) {
  const isEdited = (entry) => hasDraft(entry, edits) || edits.resultsOf(entry.id).length > 0;
  const tests = Object.entries(filters).filter(([, value]) => value).map(([name, value]) =>
    name === "outcome" && value === "edited" ? isEdited : ({ tags }) => tags[name].includes(value));
  const typed = search.trim(), sought = plain(typed), hasWords = hasWordsOf(typed);
  const rank = ({ answer, name }) => (answer === typed ? 0 : name === sought ? 1 : hasWords(name) ? 2 : 3);
  const found = entries.filter((each) => (each.id === typed || hasWords(each.text)) && tests.every((test) => test(each)));
  const ranked = Map.groupBy(found, rank), kept = found.filter(({ isKept }) => isKept).length;
  const count = kept === found.length
    ? counted(kept, "kept riddle")
    : `${kept ? `${counted(kept, "kept riddle")}, and ` : ""}${counted(found.length - kept, "riddle")} not kept`;
  return {
    entries: [0, 1, 2, 3].flatMap((place) => ranked.get(place) ?? []),
    count: found.length ? `${count}.` : "No riddle fits these filters.",
  };
}

function riddleSummary(entry, edits) {
  const { id, answer, levels, isKept, isDropped, hasFailed, outcome, pass_rate, rounds, split, probes } = entry;
  const facts = [
    !isKept && !isDropped && outcome && `${capitalised(MEANINGS.get(outcome))} (${outcome})`,
    levels.join(" › "),
    isKept && pass_rate !== null && `${Math.round(100 * pass_rate)}% of solvers right`,
    ...(probes ?? []).map(({ model, samples, right }) => `${model} right in ${right} of ${samples}`),
    rounds && counted(rounds, "round"),
    split === "test" && "held out from training",
  ];
  const change = badge("", "odd"), text = prose("span", "line riddle", "");
  function show() {
    const edit = edits.of(entry), coming = edit.drop && !isDropped ? "to be dropped" : "to be changed";
    const done = hasFailed ? "edit failed" : edits.resultsOf(id).length && !isDropped ? "edited" : "";
    change.textContent = hasDraft(entry, edits) ? coming : done;
    change.classList.toggle("dropped", edit.drop);
    text.textContent = edit.riddle ?? entry.riddle;
  }
  show();
  entry.showEdit = show;
  return [
    element("bdi", "answer", element("b", "", answer)),
    badge(isKept ? "kept" : isDropped ? "dropped by an edit" : "not kept", isKept ? "good" : "bad"),
    change, element("small", "", facts.filter(Boolean).join(" · ")), text,
  ];
}

async function riddleBody(entry, edits) {
  const pack = await unpack(data.packs[Math.floor(entry.place / data.packSize)]);
  const { aliases, history, clues, probed } = pack[entry.place % data.packSize];
  const form = editor(edits, entry, aliases ?? []);
  return [
    form,
    entry.isKept && (clues || data.isJudgeSound === false) && cluesBox(clues),
    ...(probed ?? []).map((probe) => probeBox(probe, form.addAlias)),
    ...(history?.map(trialBox) ?? [note("This riddle was imported, so it has no trials.")]),
    ...edits.resultsOf(entry.id).map(editBox),
  ];
}

Promise.all([data.index, data.edits].map(unpack)).then(([index, table]) => {
  const edits = new Edits(table);
  const entries = index.map((row, place) => entryOf(row, place, edits));
  addOptions(entries);
  misfits(edits);
  savingBar(edits);
  edits.addEventListener("change", () => entries.forEach((each) => each.showEdit?.()));
  listing(section, {
    find: async (filters) => findRiddles(entries, edits, filters),
    summary: (entry) => riddleSummary(entry, edits),
    body: (entry) => riddleBody(entry, edits),
  });
});
