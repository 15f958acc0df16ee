"use strict";
// What the pages share. Text from models only ever becomes a text node, never markup.
const PAGE = 25;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

/** A child that is null, undefined or false is left out. */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter((child) => child != null && child !== false));
  return made;
}

function button(label, action, className = "") {
  const made = Object.assign(element("button", className, label), { type: "button" });
  made.addEventListener("click", action);
  return made;
}

/** Text in any script, which may run from right to left. */
const prose = (tag, className, text) => Object.assign(element(tag, className, text), { dir: "auto" });
const note = (...children) => element("p", "note", ...children);
const badge = (label, tone) => element("span", `badge ${tone}`, label);
const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function unpack(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = characters.charCodeAt(n);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** A test of whether a `plain` text has every word of the search. */
function hasWordsOf(search) {
  const words = plain(search).split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.includes(word));
}

/** Puts what `make` resolves to into `parent`, or why it failed. */
async function fill(parent, make) {
  const problem = (error) => [element("p", "problem", error.message)];
  parent.replaceChildren(...(await make().catch(problem)).filter(Boolean));
}

/** A section's address is #ID?QUERY. */
function address() {
  const [id, query] = location.hash.slice(1).split(/\?(.*)/s);
  return { id, query };
}

/**
 * A filtered list of folded entries, whose view is kept in the address and the history.
 *
 * `find(filters)` resolves to the `entries`, each with a `key`, and to a `count` in words.
 * `summary(entry)` gives an entry's heading, and `body(entry, filters)` resolves to the rest.
 */
function listing(section, { find, summary, body }) {
  const controls = [...section.querySelectorAll(".filters [name]")];
  const defaults = Object.fromEntries(controls.map(({ name, value }) => [name, value]));
  const [count, list, more] = [".count", ".list", ".more"].map((name) => section.querySelector(name));
  const filters = () => Object.fromEntries(controls.map(({ name, value }) => [name, value]));
  let found = [], opened = null, current = null, latest = 0, typingIn = null;

  function item(entry) {
    const heading = element("summary", "", ...summary(entry)), rest = element("div", "body");
    const details = element("details", "", heading, rest);
    details.addEventListener("toggle", () => fill(rest, () => body(entry, filters())), { once: true });
    details.open = entry.key === opened;
    heading.addEventListener("click", () => {
      opened = details.open ? null : entry.key;
      record("replaceState");
    });
    return details;
  }

  function showUpTo(end) {
    for (const entry of found.slice(list.childElementCount, end)) list.append(item(entry));
    more.hidden = end >= found.length;
  }

  async function refresh(shown = PAGE) {
    const mine = ++latest;
    list.ariaBusy = "true";
    const result = await find(filters()).catch((error) => ({ entries: [], count: error.message }));
    if (mine !== latest) return;
    found = result.entries;
    count.textContent = result.count;
    list.replaceChildren();
    showUpTo(Math.max(shown, found.findIndex(({ key }) => key === opened) + 1));
    list.ariaBusy = "false";
  }

  function record(how, shown = list.childElementCount) {
    const query = new URLSearchParams(Object.entries(filters()).filter(([name, value]) => value !== defaults[name]));
    if (shown > PAGE) query.set("shown", shown);
    if (opened) query.set("open", opened);
    current = String(query);
    history[how]({ ...history.state, [section.id]: current }, "", `#${section.id}${current && "?"}${current}`);
  }

  /** A link to another section leaves the view as it is, and the history entry remembers it. */
  async function follow(mayScroll) {
    const { id, query } = address(), isHere = id === section.id;
    const wanted = (isHere && query) || (history.state?.[section.id] ?? current ?? "");
    const url = isHere && wanted ? `#${id}?${wanted}` : undefined;
    history.replaceState({ ...history.state, [section.id]: wanted }, "", url);
    typingIn = null;
    if (wanted !== current) {
      const view = new URLSearchParams((current = wanted));
      for (const control of controls) {
        control.value = view.get(control.name) ?? defaults[control.name];
        if (control.selectedIndex === -1) control.value = defaults[control.name];
      }
      opened = view.get("open");
      await refresh(Number(view.get("shown")) || PAGE);
    }
    // The browser has scrolled before the list had its height.
    if (mayScroll && id) (byId(id)?.querySelector(".list > [open]") ?? byId(id))?.scrollIntoView();
  }

  for (const control of controls) {
    const isTyped = control.tagName === "INPUT";
    control.addEventListener(isTyped ? "input" : "change", () => {
      opened = null;
      record(typingIn === control ? "replaceState" : "pushState", PAGE); // a search is one step back
      typingIn = isTyped ? control : null;
      refresh();
    });
  }
  more.addEventListener("click", () => {
    const first = list.childElementCount;
    showUpTo(first + PAGE);
    list.children[first].querySelector("summary").focus();
    record("replaceState");
  });
  addEventListener("popstate", (event) => follow(!event.state));
  follow(true);
}
