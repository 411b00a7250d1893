// The cursor, the keys and the buttons. Commands have no plain letters, so typing is always safe.

class Editor {
  review; // the document on show
  cursor; // one of its values
  draft; // while the text field differs from the value: readTyped's result, and picked `spans`
  #drawn = [];
  #entries = new Map(); // each document's button in the list

  constructor(batch) {
    this.batch = batch;
    const settled = (action) => (target) => this.#settle() && action(target);
    this.sheet = new Sheet({
      moveTo: settled((node) => this.#show(this.review, node)),
      add: settled((node) => this.#add(node)),
      remove: settled((node) => this.#remove(node)),
      takeRival: () => this.#takeRival(),
      choose: (json) => this.#advance(this.#correct(json)),
    });
    this.field = this.sheet.field;
    this.source = new Source(
      (offset, isExtending) => this.#click(offset, isExtending),
      (spans) => this.#pick(spans),
    );
    for (const review of batch.reviews) {
      const name = make("bdi", "", review.record.name);
      const entry = makeButton(
        "",
        () => this.#settle() && this.#show(review),
        make("span", "", name),
      );
      Object.assign(entry, { title: review.record.name, tabIndex: -1 });
      this.#entries.set(review, entry);
      byId("documents").append(entry);
    }
    this.#listen();
    this.#showScores(Boolean(batch.page.golden));
    addEventListener("resize", () => byId("scores").hidden && this.sheet.revealCursor());
    this.#show(this.#nextUnfinished(batch.latest()) ?? batch.reviews[0]);
    if (batch.latest()) this.#say("Your earlier work on this page is back.");
    else if (batch.repeatedCount > 0)
      this.#say(
        `Left out, since an earlier one has the id: ${counted(batch.repeatedCount, "record")}.`,
      );
  }

  #listen() {
    const buttons = {
      save: () => this.#save(),
      undo: () => this.#undo(),
      open: () => byId("file").click(),
      clear: () => this.#clear(),
      accept: () => this.#accept(),
      "accept-all": () => this.#acceptAll(),
      previous: () => this.#turn(-1),
      next: () => this.#turn(1),
      "show-pages": () => this.#showPages(true),
      "show-text": () => this.#showPages(false),
      "show-scores": () => this.#showScores(true),
      "show-review": () => this.#showScores(false),
    };
    for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);
    // A button that is clicked leaves the keyboard with the value.
    byId("editor").addEventListener("mousedown", (event) => {
      if (event.target.closest("button")) event.preventDefault();
    });
    byId("file").addEventListener("change", () => this.#open(byId("file")));
    this.field.addEventListener("input", () => this.#readField());
    document.addEventListener("keydown", (event) => this.#onKey(event));
    addEventListener("storage", ({ key }) => this.#followOtherTab(key));
    addEventListener("beforeunload", (event) => {
      if (this.batch.store.isRefused && this.batch.hasUnsavedWork) event.preventDefault();
    });
  }

  #onKey(event) {
    if (event.isComposing || event.getModifierState("AltGraph")) return;
    const hasControl = event.ctrlKey || event.metaKey;
    // With Alt, a Mac gives other characters.
    const letter = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace(/^Key/, "");
    const key = event.key.length > 1 && event.key !== "Dead" ? event.key : letter.toUpperCase();
    const modifiers = [hasControl && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift"];
    const name = [...modifiers.filter(Boolean), key].join("+");
    if (event.target.closest?.("button") && ["Enter", "Space"].includes(name)) return;
    const action = this.#actionFor(name);
    if (action) {
      event.preventDefault();
      // A key that is held down must not accept values that nobody saw.
      if (!event.repeat || /^(Arrow|Page|Ctrl\+Z)/.test(name)) action();
    } else if (!hasControl && event.key.length === 1 && event.target === document.body) {
      this.#focus();
    }
  }

  #actionFor(name) {
    if (name === "Ctrl+S") return () => this.#save();
    if (!byId("scores").hidden) return name === "Enter" ? () => this.#showScores(false) : undefined;
    return {
      Enter: () => this.#accept(),
      "Ctrl+Enter": () => this.#acceptAll(),
      Escape: () => this.#show(this.review, this.cursor),
      ArrowUp: () => this.#move(-1),
      ArrowDown: () => this.#move(1),
      PageUp: () => this.#turn(-1),
      PageDown: () => this.#turn(1),
      "Ctrl+Z": () => this.#undo(),
      "Alt+N": () => this.#settle() && this.#add(this.cursor),
      "Alt+X": () => this.#remove(this.cursor),
      "Alt+M": () => this.#takeRival(),
      "Alt+P": () => this.#showPages(this.source.view !== this.source.images),
    }[name];
  }

  // Drawing.

  #say(text, isError = false) {
    byId("status").textContent = text;
    byId("status").className = isError ? "bad" : "";
  }

  #focus() {
    if (matchMedia("(pointer: coarse)").matches) return; // a keyboard would cover the document
    this.field.focus({ preventScroll: true });
    if (!this.draft) this.field.select();
  }

  #show(review, node = review.nextOpen() ?? review.values[0]) {
    if (review !== this.review) {
      this.source.open(byId(`d${review.number}`), review.record);
      this.#entries.get(this.review)?.removeAttribute("aria-current");
      this.#entries.get(review).setAttribute("aria-current", true);
      this.#entries.get(review).scrollIntoView({ block: "nearest" });
    }
    Object.assign(this, { review, cursor: node, draft: undefined });
    this.#drawHead();
    this.#drawn = this.sheet.draw(review, node);
    this.field.value = textOf(node.json);
    this.shownText = this.field.value;
    this.#drawChoices();
    this.#drawProgress();
    this.#drawMarks(true);
    this.sheet.revealCursor();
    this.#focus();
  }

  #drawHead() {
    const { record, values, nodes, warnings, openCount, line, number } = this.review;
    byId("name").textContent = record.name;
    byId("open-count").textContent = openCount
      ? `${openCount} of ${counted(values.length, "value")} to check`
      : "Reviewed";
    const hasRow = (node) => node.isList || !node.children?.length;
    const inRows = new Set(nodes.filter(hasRow).map((node) => node.origin));
    const notes = [...warnings.values()].flat().flatMap((warning) => {
      const place = warning.pointer ? `${warning.pointer}: ` : "";
      return inRows.has(warning.pointer)
        ? []
        : make("p", "unsure", place, describeWarning(warning));
    });
    const change = byId(`d${number}`).querySelector("div > p.unsure");
    if (change) notes.push(change.cloneNode(true));
    const remedy = line ? "These are the golden file's values." : "Fill in its values.";
    if (record.error) notes.unshift(make("p", "bad", `Failed: ${record.message}. ${remedy}`));
    byId("notes").replaceChildren(...notes);
  }

  #drawChoices(isRefused) {
    const options = this.cursor.shape.options.map((json) => ({ json }));
    const chosen = options.findIndex(({ json }) => json === this.cursor.json);
    this.sheet.drawChoices(this.draft ?? { choices: options, chosen }, isRefused);
  }

  #drawMarks(shouldScroll) {
    const { review, cursor } = this;
    const marksOf = (spans, className) => spans.map((span) => ({ span, className }));
    const others = this.#drawn.flatMap((node) =>
      node === cursor ? [] : marksOf(review.spansOf(node), stateOf(review, node)),
    );
    const current = marksOf(this.draft?.spans ?? review.spansOf(cursor), "current");
    this.source.paint([...current, ...others], shouldScroll);
  }

  #drawProgress() {
    const { reviews, store, hasUnsavedWork } = this.batch;
    for (const review of reviews) {
      const waiting = review.record.error ? "failed" : "waiting";
      const state = review.openCount === 0 ? "done" : review.steps.length ? "begun" : waiting;
      const entry = this.#entries.get(review);
      if (entry.className !== state) entry.className = state;
    }
    const done = reviews.filter((review) => review.openCount === 0).length;
    Object.assign(byId("progress"), { max: reviews.length, value: done });
    byId("count").textContent =
      `${done.toLocaleString("en")} of ${counted(reviews.length, "document")} reviewed`;
    byId("save").classList.toggle("unsaved", hasUnsavedWork);
    byId("undo").disabled = !this.batch.latest();
    byId("refused").hidden = !store.isRefused;
  }

  #showScores(isShown) {
    byId("scores").hidden = !isShown;
    byId("work").hidden = byId("keys").hidden = isShown;
    byId("show-scores").setAttribute("aria-pressed", isShown);
    byId("show-review").setAttribute("aria-pressed", !isShown);
    this.#say(
      isShown ? "Press Enter to go through the values that differ from the golden file." : "",
    );
    if (this.review && !isShown && this.#settle()) this.#show(this.review, this.cursor);
  }

  #showPages(prefersPages) {
    this.source.prefersPages = prefersPages;
    this.#drawMarks(true);
    if (prefersPages && this.source.view !== this.source.images)
      this.#say("The page with this value has no image here.");
  }

  // The text field.

  #readField(spans) {
    const isChanged = spans || this.field.value !== this.shownText;
    const { shape } = this.cursor;
    const read = isChanged && readTyped(this.field.value, shape, this.batch.page.locale);
    this.draft = read ? { ...read, spans } : undefined;
    this.#drawChoices();
    this.#drawMarks(false);
    this.sheet.revealCursor();
  }

  #click(offset, isExtending) {
    const span = spanAround(this.source.text, offset, this.cursor.shape, this.batch.page.locale);
    if (!span) return this.#focus();
    const picked = this.draft?.spans ?? this.review.spansOf(this.cursor);
    const ends = [span, ...(isExtending ? picked : [])].flat();
    return this.#pick([[Math.min(...ends), Math.max(...ends)]]);
  }

  #pick(spans) {
    const words = spans.map((span) => this.source.text.slice(...span)).join(" ");
    if (!takesText(this.cursor) || !words.trim()) return;
    this.field.value = words.replace(/\s+/g, " ").trim();
    getSelection().removeAllRanges();
    this.#readField(spans);
    this.#focus();
  }

  #take(action, node, more) {
    this.batch.take(this.review, { action, id: node.id, ...more });
    this.draft = undefined;
    this.#say("");
  }

  #correct(json) {
    this.#take("correct", this.cursor, { json, spans: this.draft?.spans });
  }

  /** Takes what was typed. False, with the question shown, if it has no clear meaning. */
  #settle() {
    if (!this.draft) return true;
    const choice = this.draft.choices[this.draft.chosen];
    if (choice) {
      this.#correct(choice.json);
      this.#show(this.review, this.cursor);
    } else {
      this.#drawChoices(true);
      this.#say(
        "The value is not clear yet. Put it right, or press Esc to leave it as it was.",
        true,
      );
    }
    return Boolean(choice);
  }

  // Commands.

  #nextUnfinished(from) {
    const { reviews } = this.batch;
    const start = Math.max(0, reviews.indexOf(from));
    return [...reviews.slice(start), ...reviews].find((review) => review.openCount > 0);
  }

  #advance() {
    const { review } = this;
    if (review.openCount > 0) return this.#show(review, review.nextOpen(this.cursor));
    const next = this.#nextUnfinished(review);
    this.#say(
      next ? `${review.record.name} is reviewed.` : "All is reviewed. Save the golden file.",
    );
    return next ? this.#show(next) : this.#show(review, this.cursor);
  }

  #accept() {
    if (!this.#settle()) return;
    if (this.cursor.isOpen) this.#take("accept", this.cursor);
    this.#advance();
  }

  #acceptAll() {
    if (!this.#settle()) return;
    const { record, root, openCount } = this.review;
    if (record.error && openCount > 0 && isBlank(root)) {
      this.#say("This document has no values. Fill them in, or accept each as empty.", true);
      return;
    }
    if (openCount > 0) this.#take("accept-all", this.cursor);
    this.#advance();
  }

  #takeRival() {
    if (this.cursor.rival === undefined) return;
    this.draft = undefined;
    this.#advance(this.#correct(this.cursor.rival));
  }

  #move(by) {
    const { draft, review } = this;
    if (draft && (draft.choices.length > 1 || draft.choices[0]?.doubt)) {
      draft.chosen = Math.max(0, Math.min(draft.chosen + by, draft.choices.length - 1));
      this.#drawChoices();
    } else if (this.#settle()) {
      this.#show(review, review.values[review.values.indexOf(this.cursor) + by] ?? this.cursor);
    }
  }

  #turn(by) {
    const { reviews } = this.batch;
    if (this.#settle()) this.#show(reviews[reviews.indexOf(this.review) + by] ?? this.review);
  }

  /** The item of a list that the node is, or lies in. */
  #itemOf(node) {
    return !node.parent || node.parent.isList ? node.parent && node : this.#itemOf(node.parent);
  }

  /** Adds an item to a list or after an item, or gives a null object its fields. */
  #add(node) {
    const { review } = this;
    const item = this.#itemOf(node);
    const lists = review.values.filter((each) => each.isList);
    const known = review.nodes.length;
    if (node.isList) this.#take("add", node, { place: node.children.length });
    else if (!node.children && node.shape.types.has("object") && isBlank(node))
      this.#take("add", node);
    else if (item)
      this.#take("add", item.parent, { place: item.parent.children.indexOf(item) + 1 });
    else if (lists.length === 1) this.#take("add", lists[0], { place: lists[0].children.length });
    else return this.#say("Go to a list to add an item to it.", true);
    return this.#show(
      review,
      review.values.find((each) => each.id >= known),
    );
  }

  #remove(node) {
    const { review } = this;
    const item = this.#itemOf(node);
    if (!item)
      return this.#say("Only an item of a list can be deleted. To empty a value, erase it.", true);
    const place = review.rows.findIndex((row) => row.node === item || row.node.parent === item);
    this.#take("delete", item);
    this.#say(`Deleted ${item.name}.`);
    return this.#show(review, review.rows.slice(place).find((row) => !row.isHeading)?.node);
  }

  #undo() {
    if (this.draft) return this.#show(this.review, this.cursor);
    const { review, step } = this.batch.undo() ?? {};
    if (!review) return this.#say("There is nothing to undo.");
    this.#say("Undone.");
    const node = review.nodes[step.id];
    return this.#show(
      review,
      review.values.find((each) => each === node || each.parent === node),
    );
  }

  #save() {
    if (!this.#settle()) return;
    const lines = this.batch.goldenLines();
    if (lines.length === 0) {
      this.#say("No document is reviewed in full yet, so there is nothing to save.", true);
      return;
    }
    const file = new Blob([lines.join("\n"), "\n"], { type: "application/jsonl" });
    Object.assign(make("a", ""), {
      href: URL.createObjectURL(file),
      download: "golden.jsonl",
    }).click();
    this.batch.markSaved();
    this.#drawProgress();
    const left = this.batch.reviews.filter((review) => !review.line && review.openCount > 0).length;
    const rest = left ? ` Left out, as not reviewed in full: ${counted(left, "document")}.` : "";
    this.#say(`Saved golden.jsonl with ${counted(lines.length, "document")}.${rest}`);
  }

  async #open(input) {
    const [file] = input.files;
    try {
      const lines = readGoldenFile(await file.text());
      const { opened, page } = this.batch;
      const kept = [...lines].filter(([id, line]) => (opened.get(id) ?? line) !== line).length;
      const { properties } = inferSchema(
        [...lines.values()].map((line) => readGoldenData(line, page).root),
      );
      const lacking = page.shape.keys.filter((key) => !Object.hasOwn(properties, key));
      this.batch.open(lines);
      this.#show(this.#nextUnfinished(this.review) ?? this.review);
      const remarks = [
        `Opened ${file.name} with ${counted(lines.size, "document")}, which will be saved with the new ones.`,
        kept > 0 &&
          `The file opened earlier holds for ${counted(kept, "document")} that both have.`,
        lacking.length > 0 &&
          `It lacks ${lacking.join(", ")}, which will count as null in its lines.`,
      ];
      this.#say(remarks.filter(Boolean).join(" "));
    } catch (error) {
      this.#say(`${file.name} was not opened: ${error.message}.`, true);
    }
    input.value = "";
  }

  #clear() {
    if (!confirm("Forget all work on this page? Files that you saved stay.")) return;
    this.batch.clear();
    this.#say("");
    this.#show(this.batch.reviews[0]);
  }

  #followOtherTab(key) {
    const { batch } = this;
    if (!key?.startsWith(batch.store.prefix) || key.endsWith("probe")) return;
    const changed = batch.byNumber[key.slice(batch.store.prefix.length)];
    if (changed) batch.loadReview(changed);
    else batch.load();
    if (changed && changed !== this.review) this.#drawProgress();
    else this.#show(this.review);
  }
}

function readBatch() {
  const order = [...document.querySelectorAll("main > section")].map(({ id }) => +id.slice(1));
  return new Batch(JSON.parse(byId("data").textContent), byId("data").dataset.key, order);
}

function startEditor() {
  const batch = readBatch();
  if (batch.reviews.length === 0) return false;
  byId("open").hidden = Boolean(batch.page.golden);
  byId("tabs").hidden = byId("rival-key").hidden = !batch.page.golden;
  byId("scores").append(document.querySelector("body > header").cloneNode(true));
  if (/Mac/.test(navigator.platform))
    for (const key of document.querySelectorAll("#editor kbd"))
      key.textContent = key.textContent.replace("Ctrl", "⌘").replace("Alt", "⌥");
  return new Editor(batch);
}

// The plain page is hidden at once, so that it is never laid out. It returns if the editor fails.
document.documentElement.classList.add("editing");
document.addEventListener("DOMContentLoaded", () => {
  let isStarted = false;
  try {
    isStarted = Boolean(startEditor());
  } finally {
    document.documentElement.classList.toggle("editing", isStarted);
  }
});
