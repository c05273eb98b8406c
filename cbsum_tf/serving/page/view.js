// Shows a summary beside its article, and links each line and word to its source.
// Users' text enters the page as text nodes only.

const byId = (id) => document.getElementById(id);
const present = (value) => value !== undefined;
const percent = (share) => `${Math.round(100 * share)}%`;

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/** Returns a function from a span of UTF-8 bytes to its range of UTF-16 units in the text. */
function spanConverter(text) {
  const indices = new Uint32Array(3 * text.length + 1);
  let offset = 0;
  let index = 0;
  for (const character of text) {
    const code = character.codePointAt(0);
    indices[offset] = index;
    offset += code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    index += character.length;
  }
  indices[offset] = index;
  return (span) =>
    span?.[0] >= 0 ? { start: indices[span[0]], end: indices[span[1]] } : undefined;
}

/**
 * Appends text[start, end) to a node, and wraps each range of each layer in an element.
 * A layer has sorted `ranges`, and `wrap`, which makes a range's element. Earlier layers go outside.
 */
function appendLayers(parent, text, start, end, [layer, ...inner]) {
  if (!layer) return parent.append(text.slice(start, end));
  let position = start;
  for (const range of layer.ranges) {
    if (range.start >= end) break;
    if (range.end <= position) continue;
    if (range.start > position) appendLayers(parent, text, position, range.start, inner);
    const from = Math.max(range.start, position);
    position = Math.min(range.end, end);
    appendLayers(parent.appendChild(layer.wrap(range)), text, from, position, inner);
  }
  if (position < end) appendLayers(parent, text, position, end, inner);
}

/** Turns a signature's outputs into the summary's lines and words, and their ranges in the text. */
function readOutputs(text, row) {
  const toRange = spanConverter(text);
  const known = new Map();
  const rangeOf = (span) => {
    const key = String(span);
    if (!known.has(key)) known.set(key, toRange(span));
    return known.get(key);
  };
  const tokens = (row.source_spans ?? []).map(toRange);
  const lines = row.summary
    .split("\n")
    .map((line, number) => ({ text: line, sentence: rangeOf(row.spans?.[number]), words: [] }));

  // Each token holds the white space before it, so a line break in one starts the next line.
  let number = 0;
  const traced = row.summary_sources ? row.summary_tokens : [];
  for (const [step, token] of traced.entries()) {
    if (!token) break;
    if (token.includes("\n")) number += 1;
    lines[number].words.push({
      text: token.replace("\n", ""),
      source: tokens[row.summary_sources[step]],
      attention: row.attention[step],
      gate: row.p_gen[step],
      copiedShare: row.copied_share[step],
    });
  }
  const extra = lines.flatMap((line) => locateRemainingWords(text, line));
  return { lines, tokens, sources: [...tokens, ...extra].filter(present) };
}

/** Finds the words of a long summary that lie beyond the outputs' fixed widths, in their sentence. */
function locateRemainingWords(text, line) {
  const rest = line.text.slice(line.words.map((word) => word.text).join("").length);
  const sentence = line.sentence ? text.slice(0, line.sentence.end) : "";
  let position = line.words.at(-1)?.source?.end ?? line.sentence?.start;
  const ranges = [];
  for (const piece of rest.match(/\s*\S+/g) ?? []) {
    const start = sentence.indexOf(piece.trim(), position);
    if (start >= 0) ranges.push({ start, end: (position = start + piece.trim().length) });
    line.words.push({ text: piece, source: start >= 0 ? ranges.at(-1) : undefined });
  }
  return ranges;
}

class SummaryView {
  constructor(text, row) {
    Object.assign(this, readOutputs(text, row));
    this.words = this.lines.flatMap((line) => line.words);
    this.traced = this.words.filter((word) => word.attention);
    this.score = row.score;
    this.showArticle(text);
    byId("summary").replaceChildren(...this.lines.map((line) => this.lineElement(line)));
    byId("summary").onpointerleave = (event) => {
      if (event.pointerType === "mouse" && !byId("summary").matches(":focus-within")) this.select();
    };
    this.select();
  }

  showArticle(text) {
    const layer = (ranges, make) => ({
      ranges: [...new Set(ranges)].sort((a, b) => a.start - b.start),
      wrap: (range) => (range.elements = [...(range.elements ?? []), make(range)]).at(-1),
    });
    const layers = [
      layer(this.lines.map((line) => line.sentence).filter(present), (range) =>
        this.markElement(range),
      ),
      layer(this.sources, () => element("span")),
    ];
    const article = document.createDocumentFragment();
    for (const { 0: line, index } of text.matchAll(/[^\n]+/g)) {
      const prefix = line.match(/^(#+ )?/)[0];
      const isHeading = prefix || (line.length < 100 && /^\p{Lu}.*[\p{L}\p{N}]$/u.test(line));
      const block = article.appendChild(element(isHeading ? "h3" : "p", { dir: "auto" }));
      appendLayers(block, text, index + prefix.length, index + line.length, layers);
    }
    byId("article").replaceChildren(article);
  }

  /** Makes the mark on a chosen sentence, which leads to its line of the summary. */
  markElement(sentence) {
    const mark = element("mark", { tabIndex: 0 });
    const line = this.lines.find((each) => each.sentence === sentence);
    const follow = (event) => {
      const word = line.words.find((each) => each.source?.elements?.includes(event.target));
      this.select(line, word);
      (word ?? line).element.scrollIntoView({ block: "nearest" });
    };
    mark.onpointermove = (event) => event.pointerType === "mouse" && follow(event);
    mark.onclick = mark.onfocus = follow;
    mark.onkeydown = (event) => event.key === "Enter" && line.element.focus();
    return mark;
  }

  /** Makes a line of the summary, which leads to its sentence, as each word does to its source. */
  lineElement(line) {
    const item = (line.element = element("li", { dir: "auto", tabIndex: 0 }));
    for (const word of line.words) {
      word.element = element("span", { textContent: word.text.trim() });
      word.element.style.setProperty("--amount", word.gate ?? 0);
      if (word.attention && !word.source && /[\p{L}\p{N}]/u.test(word.text)) {
        Object.assign(word.element, { className: "generated", title: "Written by the model" });
      }
      item.append(word.text.match(/^\s*/)[0], word.element);
    }
    const follow = (word) => {
      this.select(line, word);
      (word?.source ?? line.sentence)?.elements?.[0].scrollIntoView({ block: "nearest" });
    };
    const wordAt = (event) => line.words.find((word) => word.element === event.target);
    item.onpointermove = (event) => {
      const isBetweenWords = !wordAt(event) && line === this.line;
      if (event.pointerType === "mouse" && !isBetweenWords) follow(wordAt(event));
    };
    item.onclick = (event) => follow(wordAt(event));
    item.onfocus = () => follow();
    item.onkeydown = (event) => {
      const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
      if (step) follow(line.words[line.words.indexOf(this.word) + step]);
      if (event.key === "Enter") line.sentence?.elements?.[0].focus();
    };
    return item;
  }

  /** Highlights a line and a word with their sources, or nothing. */
  select(line, word) {
    if (line && line === this.line && word === this.word) return;
    Object.assign(this, { line, word });
    for (const [name, own, source] of [
      ["linked", line, line?.sentence],
      ["current", word, word?.source],
    ]) {
      for (const old of document.querySelectorAll(`.${name}`)) old.classList.remove(name);
      for (const each of [own?.element, ...(source?.elements ?? [])]) each?.classList.add(name);
    }
    this.showAttention(word?.attention ? word : undefined);
  }

  /** Shades the article by one word's attention, or by the coverage of all words. */
  showAttention(word) {
    const words = word ? [word] : this.traced;
    const amounts = this.tokens.map((_, i) =>
      words.reduce((sum, each) => sum + each.attention[i], 0),
    );
    this.tokens.forEach((token, i) => {
      for (const span of token?.elements ?? [])
        span.style.setProperty("--amount", Math.min(amounts[i], 1));
    });
    const most = Math.max(...amounts);
    const target = this.tokens[amounts.indexOf(most)]?.elements?.[0].textContent ?? "";
    byId("reading").textContent = word
      ? `“${word.text.trim()}” has a gate of ${word.gate.toFixed(2)}, ` +
        `and attends most to “${target}” (${percent(most)}). ` +
        `Of its probability, ${percent(word.copiedShare)} came from copying.`
      : `The summary’s score is ${this.score.toFixed(2)}. Choose a word to see its gate and attention.`;
  }
}

function notesOn(row) {
  // A search may reach its limit just after a sentence, and then nothing is missing.
  const isCutOff = row.summary_truncated && !/[.!?…]\p{P}*$/u.test(row.summary);
  return [
    row.article_truncated && "The text is longer than this model reads, so this sums up its start.",
    isCutOff && "The limit on tokens cut the summary off.",
    !row.spans && "This export cannot show sources. Export the model again to see them.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** Shows one row of outputs for an article's text. */
function showSummary(text, row) {
  const view = new SummaryView(text, row);
  byId("notes").textContent = notesOn(row);
  byId("hint").hidden = !row.spans;
  byId("research").hidden = !view.traced.length;
  byId("copy").disabled = false;
  byId("copy").onclick = () => copySummary(row.summary);
  showArticlePane(true);
}

function showArticlePane(isShown) {
  byId("article-pane").hidden = !isShown;
  document.body.classList.toggle("reading", isShown);
}

async function copySummary(summary) {
  const button = byId("copy");
  try {
    await navigator.clipboard.writeText(summary);
    button.textContent = "Copied";
  } catch {
    // Browsers withhold that interface from a plain http:// page on another machine.
    getSelection().selectAllChildren(byId("summary"));
    button.textContent = document.execCommand("copy") ? "Copied" : "Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

byId("research").ontoggle = () => document.body.classList.toggle("research", byId("research").open);
const data = JSON.parse(byId("data").textContent);
