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

// An edit's subject is a riddle, which may be dropped or rewritten, or an answer, which has aliases.
const keyOf = ({ id, answer }) => id ?? `answer/${answer}`;
const withoutAliases = (edit) => ({ ...edit, aliases: [] });
const onlyAliases = ({ row, answer, aliases }) => ({ ...NO_EDIT, row, id: null, answer, aliases });

class Edits extends EventTarget {
  #prefix = `metar-edit/${data.study}/`;
  #drafts = new Map();
  #given;
  #results;
  #parts;
  /** Whether the drafts outlast the page. A browser may refuse, or be full. */
  areStored = true;

  /** `given` are the rows of the user's file, and `results` those of riddles/edits.parquet. */
  constructor({ given, results }) {
    super();
    const fitting = results.filter(({ result }) => result !== "unmatched");
    const parts = fitting.flatMap((edit) => [withoutAliases(edit), onlyAliases(edit)]);
    this.unmatched = results.filter(({ result }) => result === "unmatched");
    this.#given = given;
    this.#results = Map.groupBy(fitting, ({ id }) => id);
    this.#parts = Map.groupBy(parts.filter((part) => !isEmpty(part)), keyOf);
    this.#useStorage(() => Object.entries(localStorage).forEach(([key, text]) => this.#take(key, text)));
    addEventListener("storage", ({ key, newValue }) => { // from another tab
      if (key) this.#take(key, newValue);
      this.dispatchEvent(new Event("change"));
    });
    addEventListener("beforeunload", (event) => {
      if (!this.areStored && this.pending().some((draft) => !draft.isSaved)) event.preventDefault();
    });
  }

  /** What came of the study's edits to a riddle. */
  resultsOf(id) {
    return this.#results.get(id) ?? [];
  }

  inStudy(subject) {
    const parts = this.#parts.get(keyOf(subject)) ?? [];
    return {
      drop: parts.some((part) => part.drop),
      riddle: parts.find((part) => part.riddle)?.riddle ?? null,
      aliases: [...new Set(parts.flatMap((part) => part.aliases))],
    };
  }

  /** A draft is done with once the study has it, or has changed since the draft was saved. */
  isPending(subject) {
    const draft = this.#drafts.get(keyOf(subject));
    if (!draft) return false;
    const now = contentOf(this.inStudy(subject));
    const isInTheFile = this.#given.some((row) => keyOf(row) === keyOf(draft) && contentOf(row) === contentOf(draft));
    return contentOf(draft) !== now && !(draft.isSaved && (draft.base !== now || isInTheFile));
  }

  pending() {
    return [...this.#drafts.values()].filter((draft) => this.isPending(draft));
  }

  of(subject) {
    return this.isPending(subject) ? this.#drafts.get(keyOf(subject)) : this.inStudy(subject);
  }

  set(subject, change, isSaved = false) {
    const { id = null, answer } = subject, { drop, riddle, aliases } = { ...NO_EDIT, ...change };
    this.#put(keyOf(subject), { id, answer, drop, riddle, aliases, base: contentOf(this.inStudy(subject)), isSaved });
  }

  forget(subject) {
    this.#put(keyOf(subject), null);
  }

  /** Every edit, so that it can replace the old file. A row that a draft touches is taken apart. */
  table() {
    const partsOfRow = Map.groupBy([...this.#parts.values()].flat(), ({ row }) => row);
    const others = this.#given.flatMap((row) => {
      const parts = partsOfRow.get(row.row) ?? [], left = parts.filter((part) => !this.isPending(part));
      return left.length === parts.length ? [row] : [...new Map(left.map((part) => [keyOf(part), part])).values()];
    });
    return [...others, ...this.pending()].filter((edit) => !isEmpty(edit));
  }

  save(name) {
    const href = URL.createObjectURL(new Blob([editsCsv(this.table())], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    for (const draft of this.pending()) this.set(draft, draft, true);
  }

  #take(key, text) {
    if (!key.startsWith(this.#prefix)) return;
    const own = key.slice(this.#prefix.length);
    if (text) this.#drafts.set(own, JSON.parse(text));
    else this.#drafts.delete(own);
  }

  #put(own, draft) {
    const key = this.#prefix + own, text = draft && JSON.stringify(draft);
    this.#take(key, text);
    this.#useStorage(() => (text ? localStorage.setItem(key, text) : localStorage.removeItem(key)));
    this.dispatchEvent(new Event("change"));
  }

  #useStorage(action) {
    try {
      action();
    } catch {
      this.areStored = false;
    }
  }
}
