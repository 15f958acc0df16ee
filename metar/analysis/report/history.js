// What is known of one riddle: its trials, its edit, its clues and the probe's result.
const MEANINGS = new Map(data.meanings);
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const outcomeBadge = (outcome) => badge(outcome, outcome === "PASS" ? "good" : "bad");

/** A table that becomes a list on a narrow screen, so each cell must make sense alone. */
function rows(className, heads, cells) {
  const row = (kind, role, texts) => Object.assign(
    element("div", `row ${kind}`, ...texts.map((text) => Object.assign(element("div", "", text), { role }))),
    { role: "row" },
  );
  const all = [row("heads", "columnheader", heads), ...cells.map((texts) => row("", "cell", texts))];
  return Object.assign(element("div", className, ...all), { role: "table" });
}

/** Solvers that made the same guess share a row. */
function attemptRows(attempts) {
  const alike = Map.groupBy(attempts, ({ guess }) => guess).values();
  return [...alike].map((group) => attemptCells(group.map(({ solver }) => solver).join(", "), group[0]));
}

function attemptCells(solver, { guess, matches, accepted, analysis }) {
  if (guess === null) return [solver, "No usable reply, so not counted", "", ""];
  const said = element("span", "", element("bdi", "", guess), badge(matches ? "the answer" : "not the answer", matches ? "good" : ""));
  if (accepted === null) return [solver, said, "Not reviewed", ""];
  const reason = analysis ? prose("div", "", analysis) : element("small", "", "The reviewer gave a verdict with no reason.");
  return [solver, said, accepted ? "The reviewer accepts it" : "The reviewer rejects it", reason];
}

function attemptsNote(attempts) {
  if (attempts.some(({ matches, accepted }) => matches && accepted === false)) {
    return "A solver guessed the intended answer, but the reviewer, who is not told it, found that it does not fit the riddle. Such a guess does not count.";
  }
  const given = attempts.filter(({ guess }) => guess !== null);
  return given.length && given.every(({ matches }) => matches) ? "Every guess was the answer, so the reviewer was not asked." : null;
}

function trialParts({ outcome, riddle, attempts }) {
  const remark = attemptsNote(attempts ?? []);
  return [
    riddle && prose("p", "riddle", riddle),
    outcome && element("p", "verdict", outcomeBadge(outcome), `${capitalised(MEANINGS.get(outcome))}.`),
    attempts?.length > 0 && rows("attempts", ["Solvers", "Guess", "Does it fit the riddle?", "The reviewer's reason"], attemptRows(attempts)),
    remark && note(remark),
  ];
}

function trialBox(trial, round) {
  const imagery = !round && trial.imagery && element("small", "", ` with imagery from ${trial.imagery}`);
  return element("div", "box trial", element("h4", "", round ? `Revision ${round}` : "First draft", imagery), ...trialParts(trial));
}

function editBox(edit) {
  const { row, drop, riddle, aliases, result } = edit;
  const changes = [drop && "drops the riddle", riddle && "rewrites the riddle", aliases?.length && `adds the aliases ${aliases.join(" · ")}`];
  return element("div", "box trial",
    element("h4", "", `Edit, in row ${row} of ${data.editsFile}`, badge(result, result === "applied" ? "good" : "bad")),
    element("p", "", `It ${new Intl.ListFormat("en").format(changes.filter(Boolean))}.`),
    edit.note && element("p", result === "failed" ? "problem" : "", capitalised(edit.note)),
    ...trialParts(edit),
  );
}

function cluesBox(clues) {
  const reading = ({ figurative, source, target }) => element("span", "",
    badge(figurative ? "figurative" : "literal", figurative ? "good" : ""),
    ...(figurative && source && target ? [element("bdi", "", source), " stands for ", element("bdi", "", target)] : []));
  return element("div", "box metaphors",
    element("h4", "", "Its clues", element("small", "", " (model-labelled)")),
    data.isJudgeSound
      ? rows("clues", ["Clue", "How a model reads it"], clues.map((each) => [prose("div", "", each.clue), reading(each)]))
      : note("They are not shown, since the model that labels them could not tell known metaphors from literal clues."),
  );
}

function probeBox({ model, samples, right, cut_off, wrong_guesses }, addAlias) {
  const guesses = wrong_guesses.map(({ guess, count }) => button(`${guess} (${count})`, () => addAlias(guess)));
  return element("div", "box probe",
    element("h4", "", `Difficulty for ${model}`),
    element("p", "", `It was right in ${right} of ${counted(samples, "sample")}${cut_off ? `, and cut off in ${cut_off}` : ""}.`),
    guesses.length > 0 && note("These are its commonest wrong guesses. Press one that is in fact right, to add it as an alias."),
    guesses.length > 0 && element("div", "actions", ...guesses),
  );
}
