// The form that edits one riddle, and the bar that saves the table.
const FILE_NAME = data.editsFile?.replace(/\.\w*$|$/, ".csv") ?? "edits.csv";

const field = (label, control) => element("label", "", label, control);
const textArea = (name) => Object.assign(element("textarea", ""), { name, dir: "auto" });

/** `form.addAlias` puts one more name into it. */
function editor(edits, entry, knownAliases) {
  const drop = Object.assign(element("input", ""), { type: "checkbox", name: "drop" });
  const riddle = textArea("riddle"), aliases = textArea("aliases");
  // The text before any edit. It is not known where an imported riddle has been rewritten.
  const original = entry.original ?? (entry.riddle === edits.inStudy(entry.id).riddle ? null : entry.riddle);

  function show() {
    const edit = edits.of(entry.id);
    drop.checked = edit.drop;
    riddle.value = edit.riddle ?? original ?? "";
    aliases.value = edit.aliases.join("\n");
  }

  function keep() {
    const text = riddle.value.trim(), names = aliases.value.split(/[|\n]/).map((name) => name.trim());
    const isNew = text && text !== original?.replaceAll(/\r\n?/g, "\n").trim();
    edits.set(entry, { drop: drop.checked, riddle: isNew ? text : null, aliases: [...new Set(names)].filter(Boolean) });
  }

  const undo = button("Undo this riddle's edits", () => {
    edits.set(entry, NO_EDIT);
    show();
  });
  const link = Object.assign(element("a", "", "Link to this riddle"), { href: `#browser?search=${entry.id}&open=${entry.id}` });
  const form = element("div", "box editor",
    element("h4", "", "Edit"),
    element("label", "choice", drop, "Drop this riddle from the dataset"),
    field(`Its text. ${entry.outcome ? "A new text gets one trial, and no model revises it." : ""}`, riddle),
    field("More names that count as the right answer, one on each line", aliases),
    knownAliases?.length > 0 && note("These count already: ", element("bdi", "", knownAliases.join(" · "))),
    element("div", "actions", undo, link, element("small", "", `id ${entry.id}`)),
  );
  form.addEventListener("input", keep);
  edits.addEventListener("change", () => (document.hasFocus() && form.contains(document.activeElement)) || show());
  show();
  form.addAlias = (name) => {
    aliases.value = `${aliases.value}\n${name}`.trim();
    keep();
  };
  return form;
}

function savingStatus(edits) {
  const pending = edits.pending(), riddles = counted(pending.length, "riddle");
  if (pending.some((draft) => !draft.isSaved)) {
    const kept = edits.areStored
      ? "This browser remembers the changes, but the study needs the saved table."
      : "This browser cannot remember the changes, so save the table before you leave.";
    return `You have changed ${riddles}. ${kept}`;
  }
  const place = data.editsFile === FILE_NAME
    ? `Put it in place of the study's ${FILE_NAME}`
    : `Move it to the study's folder, set riddles.edits: ${FILE_NAME}`;
  return `Saved ${FILE_NAME}, with all the study's edits. ${place}, and run METAR again.`;
}

function savingBar(edits) {
  const bar = byId("saving");
  bar.append(
    button("Save the table", () => edits.save(FILE_NAME), "save"),
    button("Discard", () => {
      const pending = edits.pending();
      if (confirm(`Discard your changes to ${counted(pending.length, "riddle")}?`)) pending.forEach(({ id }) => edits.forget(id));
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
