// The form that edits one riddle, and the bar that saves the table.
const FILE_NAME = data.editsFile?.replace(/\.\w*$|$/, ".csv") ?? "edits.csv";

const field = (label, control) => element("label", "", label, control);
const textArea = (name) => Object.assign(element("textarea", ""), { name, dir: "auto" });

/** `form.addAlias` puts one more name into it. */
function editor(edits, entry, knownAliases) {
  const drop = Object.assign(element("input", ""), { type: "checkbox", name: "drop" });
  const riddle = textArea("riddle"), aliases = textArea("aliases");
  const ofAnswer = { answer: entry.answer }, original = entry.riddle?.replaceAll(/\r\n?/g, "\n").trim() ?? "";

  function show() {
    drop.checked = edits.of(entry).drop;
    riddle.value = edits.of(entry).riddle ?? original;
    aliases.value = edits.of(ofAnswer).aliases.join("\n");
  }

  function keepRiddle() {
    const text = riddle.value.trim();
    edits.set(entry, { drop: drop.checked, riddle: text && text !== original ? text : null });
  }

  function keepAliases(text) {
    const names = new Set(text.split(/[|\n]/).map((name) => name.trim()));
    edits.set(ofAnswer, { aliases: [...names].filter((name) => name && !knownAliases.includes(name)) });
  }

  const undo = button("Restore the original", () => {
    edits.set(entry, NO_EDIT);
    show();
  });
  const link = Object.assign(element("a", "", "Link to this riddle"), { href: `#browser?search=${entry.id}&open=${entry.id}` });
  const form = element("div", "box editor",
    element("h4", "", "Edit"),
    element("label", "choice", drop, "Drop this riddle from the dataset"),
    field(`Its text. ${entry.outcome ? "A new text gets one trial, and no model revises it." : ""}`, riddle),
    field("Aliases: more names that count as the right answer, in all its riddles. One on each line.", aliases),
    knownAliases.length > 0 && note("These count already: ", element("bdi", "", knownAliases.join(" · "))),
    element("div", "actions", undo, link, element("small", "", `id ${entry.id}`)),
  );
  drop.addEventListener("change", keepRiddle);
  riddle.addEventListener("input", keepRiddle);
  aliases.addEventListener("input", () => keepAliases(aliases.value));
  // What the reader is typing must not be tidied under their hands.
  edits.addEventListener("change", () => (document.hasFocus() && form.contains(document.activeElement)) || show());
  show();
  form.addAlias = (name) => {
    keepAliases(`${aliases.value}\n${name}`);
    show();
  };
  return form;
}

function savingStatus(edits) {
  const pending = edits.pending();
  if (pending.some((draft) => !draft.isSaved)) {
    const kept = edits.areStored
      ? "This browser remembers what you do, but the study needs the saved table."
      : "This browser cannot remember what you do, so save the table before you leave.";
    return `${counted(pending.length, "change")} to save. ${kept}`;
  }
  const place = data.editsFile === FILE_NAME
    ? `Replace the study's ${FILE_NAME} with the newest download, which your browser may have numbered`
    : `Move it to the study's folder, set riddles.edits: ${FILE_NAME}`;
  return `Saved ${FILE_NAME}, with all the study's edits. ${place}, and run METAR again.`;
}

function savingBar(edits) {
  const bar = byId("saving");
  bar.append(
    button("Save the table", () => edits.save(FILE_NAME), "save"),
    button("Discard", () => {
      const pending = edits.pending();
      if (confirm(`Discard your ${counted(pending.length, "change")}?`)) pending.forEach((draft) => edits.forget(draft));
    }, "discard"),
  );
  function show() {
    bar.hidden = !edits.pending().length;
    const status = savingStatus(edits);
    if (bar.firstChild.textContent !== status) bar.firstChild.textContent = status; // it is read aloud
  }
  edits.addEventListener("change", show);
  show();
}

function misfits({ unmatched }) {
  if (!unmatched.length) return;
  const items = unmatched.map(({ row, id, answer, note }) =>
    element("li", "", `Row ${row}, `, element("bdi", "", answer ?? id), note && `: ${note}`));
  const heading = `${counted(unmatched.length, "edit")} in ${data.editsFile} did not fit any riddle`;
  byId("misfits").append(element("details", "", element("summary", "problem", heading), element("ul", "", ...items)));
}
