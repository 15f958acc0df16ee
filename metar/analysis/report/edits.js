// The table for `riddles.edits`: the study's own edits, and over them the reader's drafts.
const NO_EDIT = { drop: false, riddle: null, aliases: [] };
const contentOf = ({ drop, riddle, aliases }) => JSON.stringify([drop, riddle, aliases]);
const isEmpty = (edit) => contentOf(edit) === contentOf(NO_EDIT);

/** A spreadsheet would run some cells as formulas. METAR takes the apostrophe off again. */
const csvCell = (text) => `"${(text ?? "").replace(/^[-=+@']/, "'$&").replaceAll('"', '""')}"`;

/** Excel reads UTF-8 only after a byte order mark. */
function editsCsv(edits) {
  const rows = edits.map(({ id, answer, drop, riddle, aliases }) =>
    [id, answer, drop ? "yes" : "", riddle, aliases.map((alias) => `${alias}|`).join("")].map(csvCell).join(","));
  return `\ufeff${["id,answer,drop,riddle,aliases", ...rows].join("\r\n")}\r\n`;
}

class Edits extends EventTarget {
  #prefix = `metar-edit/${data.study}/`;
  #drafts = new Map();
  #fitting;
  /** Whether the drafts outlast the page. A browser may refuse, or be full. */
  areStored = true;

  /** `rows` are those of riddles/edits.parquet. */
  constructor(rows) {
    super();
    this.unmatched = rows.filter(({ result }) => result === "unmatched");
    this.#fitting = Map.groupBy(rows.filter(({ result }) => result !== "unmatched"), ({ id }) => id);
    this.#useStorage(() => Object.entries(localStorage).forEach(([key, text]) => this.#take(key, text)));
    addEventListener("storage", ({ key, newValue }) => { // from another tab
      if (key) this.#take(key, newValue);
      this.dispatchEvent(new Event("change"));
    });
    addEventListener("beforeunload", (event) => {
      if (!this.areStored && this.pending().some((draft) => !draft.isSaved)) event.preventDefault();
    });
  }

  /** The rows of the study that fit a riddle, with their results. */
  rowsOf(id) {
    return this.#fitting.get(id) ?? [];
  }

  inStudy(id) {
    const rows = this.rowsOf(id);
    return {
      drop: rows.some((row) => row.drop),
      riddle: rows.findLast((row) => row.riddle)?.riddle ?? null,
      aliases: [...new Set(rows.flatMap((row) => row.aliases ?? []))],
    };
  }

  /** A draft is done with once the study has it, or has changed since the draft was saved. */
  isPending(id) {
    const draft = this.#drafts.get(id), now = contentOf(this.inStudy(id));
    if (!draft || contentOf(draft) === now) return false;
    const isMisfit = this.unmatched.some((row) => row.id === id);
    return !(draft.isSaved && (draft.base !== now || isMisfit));
  }

  pending() {
    return [...this.#drafts.values()].filter(({ id }) => this.isPending(id));
  }

  of(id) {
    return this.isPending(id) ? this.#drafts.get(id) : this.inStudy(id);
  }

  set({ id, answer }, { drop, riddle, aliases }) {
    this.#put(id, { id, answer, drop, riddle, aliases, base: contentOf(this.inStudy(id)), isSaved: false });
  }

  forget(id) {
    this.#put(id, null);
  }

  /** Every edit, so that the new file can replace the old one. */
  table() {
    const edits = new Map([...this.#fitting].map(([id, [{ answer }]]) => [id, { id, answer, ...this.inStudy(id) }]));
    for (const draft of this.pending()) edits.set(draft.id, draft);
    return [...edits.values(), ...this.unmatched].filter((edit) => !isEmpty(edit));
  }

  save(name) {
    const href = URL.createObjectURL(new Blob([editsCsv(this.table())], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    for (const draft of this.pending()) {
      this.#put(draft.id, { ...draft, base: contentOf(this.inStudy(draft.id)), isSaved: true });
    }
  }

  #take(key, text) {
    if (!key.startsWith(this.#prefix)) return;
    const id = key.slice(this.#prefix.length);
    if (text) this.#drafts.set(id, JSON.parse(text));
    else this.#drafts.delete(id);
  }

  #put(id, draft) {
    const key = this.#prefix + id, text = draft && JSON.stringify(draft);
    this.#take(key, text);
    this.#useStorage(() => (text ? localStorage.setItem(key, text) : localStorage.removeItem(key)));
    this.dispatchEvent(new CustomEvent("change", { detail: id }));
  }

  #useStorage(action) {
    try {
      action();
    } catch {
      this.areStored = false;
    }
  }
}
