// The files beside the page, and the parts of a response that both lists show.
const MAX_LOADED = 64;
const loaded = new Map();
const received = new Map();

/** Each of the files calls this. */
function receive(name, content) {
  received.set(name, content);
}

function loadScript(name) {
  return new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: `${data.folder}/${name}.js` });
    script.onload = script.onerror = () => {
      const content = received.get(name);
      received.delete(name);
      script.remove();
      if (content) return resolve(unpack(content));
      loaded.delete(name);
      reject(new Error(`${data.folder}/${name}.js cannot be read. This page needs the folder ${data.folder} beside it.`));
    };
    document.head.append(script);
  });
}

/** Only the files that were used last stay in memory. */
function load(name) {
  const content = loaded.get(name) ?? loadScript(name);
  loaded.delete(name);
  loaded.set(name, content);
  if (loaded.size > MAX_LOADED) loaded.delete(loaded.keys().next().value);
  return content;
}

async function recordOf(series, starts, place) {
  const start = starts.findLast((each) => each <= place);
  return (await load(`${series}/${start}`))[place - start];
}

const mark = ({ sign, label, tone }) =>
  Object.assign(element("span", `mark ${tone}`, sign), { role: "img", title: label, ariaLabel: label });
const marks = (outcomes) => element("span", "marks", ...outcomes.map(mark));
const caption = (text) => element("span", "caption", text);

/** It may scroll, so the keyboard must reach it. */
const longText = (text) => Object.assign(prose("div", "text", text), { tabIndex: 0 });

/** The turns before the user's last are instructions and examples, so they are folded. */
function promptBox(turns) {
  const shown = turns.map(({ role, content }) => element("div", "", turns.length > 1 && caption(role), longText(content)));
  const earlier = shown.splice(0, turns.findLastIndex(({ role }) => role === "user"));
  const folded = earlier.length > 0 && element("details", "", element("summary", "", counted(earlier.length, "earlier turn")), ...earlier);
  return element("div", "box prompt", element("h4", "", "Prompt"), folded, ...shown);
}

function responseParts({ reasoning, text, tokens }) {
  const length = tokens ? ` (${counted(tokens, "token")}${reasoning ? " in all" : ""})` : "";
  return [
    reasoning !== "" && element("details", "reasoning",
      element("summary", "", `Reasoning (${counted(reasoning.length, "character")})`), longText(reasoning)),
    caption(`Response${length}`),
    text ? longText(text) : note(reasoning ? "Nothing follows the reasoning." : "It is empty."),
  ];
}
