// The groups that training kept from each step.
const KINDS = {
  trained: { label: "Trained on", tone: "good" },
  all_right: { label: "Dropped: all right", tone: "" },
  all_wrong: { label: "Dropped: all wrong", tone: "" },
};
const REWARDED = { sign: "✓", label: "rewarded", tone: "good" };
const UNREWARDED = { sign: "✗", label: "not rewarded", tone: "bad" };
const WHY_NONE = "Either an older version of METAR did that training, or the files in the run's checkpoint folder are gone.";

async function findGroups({ run, kind, step, search }) {
  const place = data.runs.findIndex(({ name }) => name === run), series = `run-${place}`;
  const { groups, gists, starts } = await load(series);
  if (!groups.length) return { entries: [], count: `No rollouts were kept from ${run}. ${WHY_NONE}` };
  const hasWords = hasWordsOf(search);
  const entries = groups
    .map((group, row) => ({ ...group, key: String(row), row, gist: gists[row], series, starts }))
    .filter((each) => (!kind || each.kind === kind) && each.step >= Number(step))
    .filter((each) => hasWords(plain(`${each.answer} ${each.gist}`)));
  const missing = data.runs[place].steps - new Set(groups.map((group) => group.step)).size;
  const gap = missing ? ` None were kept from ${counted(missing, "step")}. ${WHY_NONE}` : "";
  return { entries, count: `${number(entries.length)} of ${counted(groups.length, "group")}.${gap}` };
}

function groupSummary({ step, kind, gist, answer, rewards }) {
  return [
    element("b", "", `Step ${step}`), badge(KINDS[kind].label, KINDS[kind].tone),
    prose("span", "line gist", gist),
    element("span", "line",
      marks(rewards.map((reward) => (reward > 0 ? REWARDED : UNREWARDED))), " ",
      element("span", "who", "Right answer: ", element("bdi", "", answer))),
  ];
}

async function groupBody({ series, starts, row, rewards }) {
  const { prompt, answer, rollouts } = await recordOf(series, starts, row);
  const asked = promptBox(prompt);
  asked.append(caption("Right answer"), longText(answer));
  const boxes = rollouts.map((rollout, n) => element("div", "box response",
    element("h4", "", `Rollout ${n + 1}`,
      badge(`reward ${rewards[n]}`, rewards[n] > 0 ? "good" : "bad"),
      rollout.isCutOff && badge("reached the token limit", "odd")),
    ...responseParts(rollout),
  ));
  return [asked, element("div", "sides", ...boxes)];
}

if (data.runs.length) {
  const options = Object.entries(KINDS).map(([value, { label }]) => new Option(label, value));
  byId("rollouts").querySelector("[name=kind]").append(...options);
  listing(byId("rollouts"), { find: findGroups, summary: groupSummary, body: groupBody });
}
