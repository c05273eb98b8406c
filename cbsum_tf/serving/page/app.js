// The served page: takes a text or a file, asks the server, and keeps the text in this tab.
// It runs after view.js. `data` describes the model and the server.

const TIME_LIMIT_SECONDS = 60;
const STORAGE_KEY = `cbsum:${location.pathname}`;
const STATUS_MESSAGES = {
  "empty article": "There is nothing to summarise: the text has no words.",
  "not English": "This text does not seem to be English, the language that the model knows.",
  "no sentences": "The text has no full sentences to make a summary from. Is it a list or a table?",
};
const TOO_LARGE =
  `This is too large: the server takes up to ${data.maxBodyBytes.toLocaleString("en")} bytes. ` +
  "Use a part of it, or start the server with a higher --max-body-bytes.";
const HTTP_MESSAGES = { 413: TOO_LARGE, 503: "The server is busy. Try again in a moment." };

const optionFields = Object.keys(data.limits).map(byId);
let title = ""; // of the document in the editor, if it came from a file
let task = new AbortController();

async function post(route, body, signal) {
  if (body.size > data.maxBodyBytes) throw new Error(TOO_LARGE);
  const reply = await fetch(route, { method: "POST", body, signal }).catch(() => {
    throw new Error("The server cannot be reached. Is it still running?");
  });
  const content = await reply.json().catch(() => undefined);
  if (reply.ok && content) return content;
  const cause = content?.error ?? `The server gave no usable answer (status ${reply.status}).`;
  throw new Error(HTTP_MESSAGES[reply.status] ?? cause);
}

/** Returns the `text` and `title` of a file. Pasted text has no name. */
function readDocument(content, name, signal) {
  return post(`document?${new URLSearchParams({ name })}`, content, signal);
}

async function predict(article, signal) {
  const instance = Object.fromEntries(data.inputs.map((name) => [name, -1]));
  for (const field of optionFields) {
    if (field.value && !field.disabled) instance[field.id] = field.valueAsNumber;
  }
  const body = JSON.stringify({
    signature_name: data.signature,
    instances: [{ ...instance, article }],
  });
  const [row] = (await post(`v1/models/${data.name}:predict`, new Blob([body]), signal))
    .predictions;
  if (row.status !== "ok")
    throw new Error(STATUS_MESSAGES[row.status] ?? `No summary: ${row.status}.`);
  if (!row.summary) throw new Error("The model wrote nothing. Allow it more tokens.");
  return row;
}

/** Drops the summary and any request under way, so that nothing old passes for new. */
function reset(status = "The summary will appear here.") {
  task.abort();
  for (const id of ["summary", "notes", "error"]) byId(id).replaceChildren();
  byId("hint").hidden = byId("research").hidden = byId("copy").disabled = true;
  for (const mark of document.querySelectorAll("#article mark")) mark.replaceWith(mark.textContent);
  setStatus(status);
}

function setStatus(message, isBusy = false) {
  byId("status").textContent = message;
  byId("status").classList.toggle("busy", isBusy);
}

function showError(message) {
  reset("");
  byId("error").textContent = message;
  byId("error").scrollIntoView({ block: "nearest" });
}

function showEditor(isShown) {
  byId("editor").hidden = !isShown;
  showArticlePane(!isShown);
  save();
}

/** Runs `work` in place of any earlier work, with a sign of progress and a time limit. */
async function run(message, work) {
  reset();
  setStatus(message, true);
  const { signal } = (task = new AbortController());
  const timer = setTimeout(() => {
    if (!signal.aborted)
      showError(`The server gave no answer in ${TIME_LIMIT_SECONDS} seconds. Try again.`);
  }, 1000 * TIME_LIMIT_SECONDS);
  try {
    await work(signal);
  } catch (error) {
    if (!signal.aborted) showError(error.message);
  } finally {
    clearTimeout(timer);
  }
}

function summarise() {
  const invalid = optionFields.find((field) => !field.checkValidity());
  if (invalid) {
    byId("advanced").open ||= byId("advanced").contains(invalid);
    const kind = invalid.step === "any" ? "number" : "whole number";
    const label = invalid.labels[0].firstChild.textContent;
    return showError(`“${label}” must be a ${kind} from ${invalid.min} to ${invalid.max}.`);
  }
  if (!byId("text").value.trim()) return showError("Paste a text first, or open a file.");
  return run("Summarising…", async (signal) => {
    const article = await readDocument(new Blob([byId("text").value]), "", signal);
    const row = await predict(article.text, signal);
    const wasEditing = !byId("editor").hidden;
    byId("article-heading").textContent = title || article.title || "Article";
    showSummary(article.text, row);
    setStatus("");
    showEditor(false);
    if (wasEditing) {
      byId("article").scrollTop = 0;
      byId("summary-pane").focus(); // the editor had the focus, and is now hidden
    }
  });
}

function useDocument(article) {
  byId("text").value = article.text;
  title = article.title;
  showEditor(true);
  summarise();
}

function openFile(file) {
  showEditor(true);
  run(`Reading ${file.name}…`, async (signal) =>
    useDocument(await readDocument(file, file.name, signal)),
  );
}

function stepSentences(step) {
  const field = byId("sentences");
  const count = byId("summary").children.length || field.valueAsNumber || 3;
  field.value = Math.min(Math.max(count + step, field.min), field.max);
  optionsChanged();
}

function optionsChanged() {
  save();
  if (byId("editor").hidden) summarise();
}

// sessionStorage lasts through a reload, and ends with the tab.
function save() {
  const values = Object.fromEntries(
    [byId("text"), ...optionFields].map((field) => [field.id, field.value]),
  );
  try {
    sessionStorage.removeItem(STORAGE_KEY);
    sessionStorage.setItem(
      STORAGE_KEY,
      JSON.stringify({ values, title, isReading: byId("editor").hidden }),
    );
  } catch {
    // The storage is full or blocked. The page works without it.
  }
}

function restore() {
  let saved;
  try {
    saved = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  } catch {
    // The storage is blocked.
  }
  if (!saved) return;
  for (const field of [byId("text"), ...optionFields]) field.value = saved.values[field.id] ?? "";
  title = saved.title;
  byId("advanced").open = optionFields.some(
    (field) => field.value && byId("advanced").contains(field),
  );
  if (saved.isReading) summarise();
}

for (const field of optionFields) {
  [field.min, field.max] = data.limits[field.id];
  field.disabled = !data.inputs.includes(field.id) || data.ignored.includes(field.id);
  field.onchange = optionsChanged;
  if (byId("advanced").contains(field)) {
    field.labels[0].append(
      " ",
      element("span", { className: "note", textContent: `${field.min} to ${field.max}` }),
    );
  }
}
byId("length").hidden = byId("sentences").disabled;
byId("faithful").hidden = !data.ignored.length;
byId("fewer").onclick = () => stepSentences(-1);
byId("more").onclick = () => stepSentences(1);

byId("editor").onsubmit = (event) => {
  event.preventDefault();
  summarise();
};
byId("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) summarise();
};
byId("text").oninput = () => {
  title = "";
  reset();
  save();
};
byId("edit").onclick = () => {
  reset();
  showEditor(true);
  byId("text").focus();
};
byId("sample").onclick = () => useDocument({ text: data.sample, title: "" });

byId("file").accept = data.suffixes.join();
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  if (target.files.length) openFile(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
};
document.ondragover =
  document.ondragleave =
  document.ondrop =
    (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", event.type === "dragover");
      if (event.type !== "drop") return;
      const { files } = event.dataTransfer;
      if (files.length === 1) openFile(files[0]);
      else showError("Drop one file at a time.");
    };

reset();
restore();
