"use strict";
// Users' text enters the page through textContent and value only, so it is never markup.

const TYPING_PAUSE_MS = 350;

const $ = id => document.getElementById(id);
let model;
let shown = {lines: []}; // the translation on the page: its direction, and each line's segments
let typing, translating, drafting, chosenTable;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const writtenIn = language => ({lang: language.code, dir: language.dir});
const direction = () => model.directions[$("direction").selectedIndex];
const codes = ({source, target}) => ({source: source.code, target: target.code});
const reverse = ({source, target}) => model.directions.findIndex(
  other => other.source.code === target.code && other.target.code === source.code);

function say(id, text, isError = false) {
  $(id).textContent = text;
  $(id).classList.toggle("error", isError);
}

async function call(path, query, options) {
  const unreachable = () => {
    options?.signal?.throwIfAborted();
    throw new Error("The server does not answer. Is it still running?");
  };
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, options).catch(unreachable);
  const reply = await response.json().catch(unreachable);
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

const posting = (fields, signal) => ({
  method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify(fields), signal,
});

// Translating

async function translate() {
  clearTimeout(typing);
  translating?.abort();
  const {signal} = translating = new AbortController();
  const text = $("source").value, chosen = direction();
  $("translation").ariaBusy = "true";
  try {
    const lines = text.trim()
      ? await call("page/translate", codes(chosen), posting({text}, signal)) : [];
    show(chosen, lines);
    say("status", "");
  } catch (error) {
    if (signal.aborted) return;
    show(chosen, []);
    say("status", error.message, true);
  }
}

function explanations({flags, refusal}) {
  if (refusal) return [`Not translated: ${refusal}.`];
  return flags.map(flag => model.explanations[flag] ?? flag);
}

function show(direction, lines) {
  shown = {direction, lines};
  const notes = [...new Set(lines.flat().flatMap(explanations))];
  const marked = segment => {
    const own = explanations(segment);
    if (!own.length) return segment.translation;
    const mark = element("mark", {title: own.join(" ")}, segment.translation || "…");
    mark.classList.toggle("approved", segment.flags.join() === "memory");
    mark.dataset.notes = own.map(note => notes.indexOf(note) + 1).sort().join(",");
    return mark;
  };
  $("translation").replaceChildren(...lines.map(line => element(
    "p", writtenIn(direction.target), ...line.flatMap(segment => [segment.gap, marked(segment)]))));
  $("translation").ariaBusy = "false";
  $("notes").replaceChildren(...notes.map(note => element("li", {}, note)));
  $("copy").disabled = $("correct").disabled = !lines.length;
}

const shownText = () => shown.lines
  .map(line => line.map(segment => segment.gap + segment.translation).join("")).join("\n");

function copy() {
  // navigator.clipboard is missing over plain HTTP, which is how colleagues reach this page.
  document.addEventListener("copy", event => {
    event.clipboardData.setData("text/plain", shownText());
    event.preventDefault();
  }, {once: true});
  getSelection().selectAllChildren($("translation"));
  const copied = document.execCommand("copy");
  if (copied) getSelection().removeAllRanges();
  say("status", copied ? "Copied." : "Copy the selected text with your browser.", !copied);
}

// Correcting

function openEditor() {
  const {direction, lines} = shown;
  const segments = lines.flat().filter(segment => segment.source.trim());
  const fields = segments.map((segment, index) => element(
    "textarea", {id: `field-${index}`, value: segment.translation, ...writtenIn(direction.target)}));
  $("rows").replaceChildren(...segments.flatMap((segment, index) => [
    element("label", {htmlFor: fields[index].id, ...writtenIn(direction.source)}, segment.source),
    fields[index],
  ]));
  $("corrections").onsubmit = async event => {
    event.preventDefault();
    const changes = segments
      .map((segment, index) => [segment, fields[index].value.trim()])
      .filter(([segment, text]) => text !== segment.translation.trim());
    await save(direction, changes);
    show(direction, lines);
  };
  say("editor-status", "");
  $("editor").showModal();
}

async function save(direction, changes) {
  if (!changes.length) return say("editor-status", "Nothing has been changed.");
  if (changes.some(([, text]) => !text)) return say("editor-status", "A sentence is empty.", true);
  $("save").disabled = true;
  try {
    for (const [segment, text] of changes) {
      await call("suggest", {}, posting({q: segment.source, s: text, ...codes(direction)}));
      Object.assign(segment, {translation: text, flags: [], refusal: null});
    }
    $("editor").close();
    say("status", "Saved. It will be used once the server's owner publishes the corrections.");
  } catch (error) {
    say("editor-status", error.message, true);
  }
  $("save").disabled = false;
}

// Documents

function take(file) {
  if (!file) return;
  clearDraft();
  const isTable = model.tableExtensions.some(end => file.name.toLowerCase().endsWith(end));
  chosenTable = isTable ? file : null;
  $("columns").hidden = !chosenTable;
  if (file.size > model.maxDocumentBytes) {
    $("columns").hidden = true;
    say("draft-status", `${file.name} is larger than ${sizeLimit()}. Split it.`, true);
  } else if (chosenTable) {
    say("draft-status", `Name the two columns of ${file.name}. The second may be new.`);
    $("column").focus();
  } else {
    draft(file, {});
  }
}

const sizeLimit = () => `${model.maxDocumentBytes / 1e6} MB`;

function clearDraft() {
  drafting?.abort();
  URL.revokeObjectURL($("download").href);
  $("download").hidden = $("remarks").hidden = $("cancel").hidden = true;
  say("draft-status", "");
}

async function draft(file, columns) {
  clearDraft();
  const {signal} = drafting = new AbortController();
  const chosen = direction();
  say("draft-status", `Drafting ${file.name} in ${chosen.target.name}…`);
  $("cancel").hidden = false;
  try {
    const query = {name: file.name, ...codes(chosen), ...columns};
    offer(await call("page/draft", query, {method: "POST", body: file, signal}), file, chosen);
  } catch (error) {
    if (signal.aborted) return;
    say("draft-status", error.message, true);
  }
  $("cancel").hidden = true;
}

function offer({content, summary, remarks, moreRemarks}, file, {source, target}) {
  const bytes = Uint8Array.from(atob(content), character => character.charCodeAt(0));
  const name = file.name.replace(/(?=\.[^.]*$)/, `.${target.code}`).replace(/\.pot$/i, ".po");
  Object.assign($("download"), {
    // Of no type that a browser would show, since an HTML draft may hold its author's scripts.
    href: URL.createObjectURL(new Blob([bytes], {type: "application/octet-stream"})),
    download: name,
    textContent: `Download ${name}`,
    hidden: false,
  });
  say("draft-status", summary);
  const items = remarks.map(remark => element("li", {},
    element("p", writtenIn(source), remark.source),
    element("p", {className: "quiet"}, explanations(remark).join(" "))));
  if (moreRemarks) items.push(element("li", {}, `And ${moreRemarks} more.`));
  $("remarks").lastElementChild.replaceChildren(...items);
  $("remarks").hidden = !items.length;
}

// The direction and its quality

function showQuality(quality) {
  const verdict = quality?.verdict;
  $("verdict").hidden = $("advice").hidden = !verdict;
  Object.assign($("verdict"), {textContent: verdict?.headline, className: verdict?.tone});
  $("advice").textContent = verdict?.advice;
  Object.assign($("meter"), {hidden: !quality, value: quality?.chrf ?? 0});
  if (!quality) {
    $("quality").textContent = "This direction has not been measured, so nobody knows yet.";
    return;
  }
  const sentences = `${quality.sentences.toLocaleString("en")} sentences`;
  const caveat = quality.split === "dev"
    ? " Those sentences also helped to tune it, so new text may score lower." : "";
  $("quality").textContent = `On ${sentences} that it was not trained on, it scored `
    + `${Math.round(quality.chrf)} of 100 for likeness to a person's translation `
    + `(chrF ${quality.chrf.toFixed(1)}, BLEU ${quality.bleu.toFixed(1)}).${caveat} `
    + "Text on other subjects does worse.";
}

function useDirection() {
  const chosen = direction(), {source, target} = chosen;
  $("source-name").textContent = source.name;
  $("target-name").textContent = target.name;
  Object.assign($("source"), writtenIn(source));
  $("swap").hidden = reverse(chosen) < 0;
  history.replaceState(null, "", `#${$("direction").value}`);
  showQuality(chosen.quality);
  translate();
}

function swap() {
  if (shown.lines.length && shown.direction === direction()) $("source").value = shownText();
  $("direction").selectedIndex = reverse(direction());
  useDirection();
}

async function start() {
  model = await call("page/model", {});
  for (const {source, target} of model.directions) {
    const value = `${source.code}/${target.code}`;
    const selected = location.hash === `#${value}`;
    $("direction").add(new Option(`${source.name} → ${target.name}`, value, selected, selected));
  }
  $("correct").hidden = !model.takesCorrections;
  $("file").accept = model.extensions.join();
  $("formats").textContent = `Up to ${sizeLimit()}: ${model.extensions.join(" ")}`;
  $("version").textContent = `tfpivot, model version ${model.version}`;

  $("direction").onchange = useDirection;
  $("swap").onclick = swap;
  $("source").oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(translate, TYPING_PAUSE_MS);
  };
  $("copy").onclick = copy;
  $("correct").onclick = openEditor;
  $("close").onclick = () => $("editor").close();
  $("choose").onclick = () => $("file").click();
  $("file").onchange = () => {
    take($("file").files[0]);
    $("file").value = ""; // or choosing the same file again would do nothing
  };
  $("columns").onsubmit = event => {
    event.preventDefault();
    draft(chosenTable, {column: $("column").value, into: $("into").value});
  };
  $("cancel").onclick = clearDraft;
  // A file may be dropped anywhere; otherwise the browser would leave the page to show it.
  document.ondragover = document.ondragleave = document.ondrop = event => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", event.type === "dragover");
    if (event.type !== "drop") return;
    take(event.dataTransfer.files[0]);
    $("documents").scrollIntoView({block: "nearest"});
  };
  useDirection();
}

start().catch(error => say("status", error.message, true));
