// All of the page's documents: their stored steps, undo, and the golden file that they make.

/** The browser's local storage, under the page's own key. */
class Store {
  isRefused = false;

  constructor(key) {
    this.prefix = `extract-review:${key}:`;
    this.set("probe", true);
    this.set("probe", undefined);
  }

  get(name) {
    try {
      return JSON.parse(localStorage.getItem(this.prefix + name)) ?? undefined;
    } catch {
      return undefined;
    }
  }

  set(name, value) {
    try {
      if (value === undefined) localStorage.removeItem(this.prefix + name);
      else localStorage.setItem(this.prefix + name, JSON.stringify(value));
    } catch {
      this.isRefused = true;
    }
  }
}

/** The golden ids that `score` tries for a record's id, in its order. */
function goldenIdsFor(id) {
  const steps = id.split("/");
  const tails = steps.slice(1, -1).map((_, index) => steps.slice(index + 1).join("/"));
  return [id, ...tails, steps.at(-1).replace(/(?<=.)\.[^.]*?(#(?:page|line)=\d+)?$/, "$1")];
}

/** The lines of a golden file, by id. Throws an Error that says what is wrong with it. */
function readGoldenFile(text) {
  const lines = new Map();
  text.split("\n").forEach((untrimmed, index) => {
    const line = untrimmed.trim();
    if (!line) return;
    let tree = {};
    try {
      tree = readTree(line);
    } catch {} // reported below
    const id = memberOf(tree, "id");
    if (!id || !["string", "number"].includes(typeOf(id)) || !memberOf(tree, "data"))
      throw new Error(
        `line ${index + 1} is not {"id":…,"data":…}. For a CSV, use the page of extract score`,
      );
    if (lines.has(textOf(id.json))) throw new Error(`the id ${id.json} is on two lines. Keep one`);
    lines.set(textOf(id.json), line);
  });
  return lines;
}

function readLocale(name) {
  try {
    return name ? Intl.getCanonicalLocales(name.split(".")[0].replaceAll("_", "-"))[0] : undefined;
  } catch {
    return undefined;
  }
}

function describePage({ records, schema, golden, locale }) {
  const page = { golden, locale: readLocale(locale) };
  const lines = records.flatMap((record) => record.line ?? []);
  const readLines = () => lines.map((line) => readGoldenData(line, page).root);
  if (schema) {
    page.shape = new Shape(unwrapSchema(JSON.parse(schema)));
  } else {
    const values = records.flatMap((record) => (record.data ? readTree(record.data) : []));
    const known = inferSchema(values);
    page.shape = new Shape(golden === "json" ? fillSchema(known, inferSchema(readLines())) : known);
  }
  if (golden) page.labelled = new Shape(inferSchema(readLines()));
  return page;
}

/** Takes from `other` what an inferred schema lacks. A golden file may spell numbers as text. */
function fillSchema(schema, other) {
  if (!schema || !other || schema.type.length === 1) return other ?? schema;
  const keys = Object.keys({ ...schema.properties, ...other.properties });
  const own = ({ properties }, key) => (Object.hasOwn(properties, key) ? properties[key] : null);
  const members = keys.map((key) => [key, fillSchema(own(schema, key), own(other, key))]);
  const items = fillSchema(schema.items, other.items);
  return { ...schema, items, properties: Object.fromEntries(members) };
}

class Batch {
  /** `order` has the records' numbers, least certain first. */
  constructor(data, key, order) {
    this.page = describePage(data);
    this.store = new Store(key);
    const seen = new Set();
    // A golden file has one line for each id.
    const isFirst = ({ name }) => data.golden || (!seen.has(name) && seen.add(name));
    this.byNumber = data.records.map((record, number) =>
      isFirst(record) ? new Review(record, number, this.page) : undefined,
    );
    this.reviews = order.flatMap((number) => this.byNumber[number] ?? []);
    this.repeatedCount = data.records.length - this.reviews.length;
    this.load();
  }

  /** Takes the work that is stored, as another tab may have left it. */
  load() {
    this.savedStamp = this.store.get("saved");
    this.#matchOpened(new Map(this.store.get("opened") ?? []));
    for (const review of this.reviews) this.loadReview(review);
  }

  loadReview(review) {
    const stored = this.store.get(review.number);
    review.steps = stored?.steps ?? [];
    review.line = review.record.line ?? (stored ? stored.line : this.opened.get(review.openedId));
    review.replay();
  }

  #matchOpened(opened) {
    this.opened = opened;
    const taken = new Set();
    // Whole ids go first, so that a stem cannot take their lines.
    const isExact = (review) => +opened.has(review.record.name);
    for (const review of [...this.reviews].sort((a, b) => isExact(b) - isExact(a))) {
      const id = goldenIdsFor(review.record.name).find((each) => opened.has(each));
      review.openedId = taken.has(id) ? undefined : id;
      taken.add(id);
    }
  }

  /** Adds a golden file's lines. Those of earlier files, and work on this page, come first. */
  open(lines) {
    this.#matchOpened(new Map([...lines, ...this.opened]));
    this.store.set("opened", [...this.opened]);
    for (const review of this.reviews.filter((each) => each.steps.length === 0)) {
      review.line = this.opened.get(review.openedId);
      review.replay();
    }
  }

  #keep(review) {
    const line = review.record.line ? undefined : review.line;
    this.store.set(review.number, review.steps.length ? { line, steps: review.steps } : undefined);
  }

  /** The document with the latest step. */
  latest() {
    const time = (review) => review?.steps.at(-1)?.time ?? 0;
    return this.reviews.reduce((best, each) => (time(each) > time(best) ? each : best), undefined);
  }

  take(review, step) {
    review.take({
      ...step,
      time: Math.max(Date.now(), (this.latest()?.steps.at(-1).time ?? 0) + 1),
    });
    this.#keep(review);
  }

  /** Gives the document and the step that was taken back, if there is one. */
  undo() {
    const review = this.latest();
    if (!review) return undefined;
    const step = review.steps.pop();
    if (review.steps.length === 0) review.line ??= this.opened.get(review.openedId);
    review.replay();
    this.#keep(review);
    return { review, step };
  }

  clear() {
    for (const name of ["saved", "opened", ...this.byNumber.keys()])
      this.store.set(name, undefined);
    this.load();
  }

  #stamp() {
    const count = this.reviews.reduce((sum, review) => sum + review.steps.length, 0);
    return count ? `${count} ${this.latest().steps.at(-1).time}` : undefined;
  }

  get hasUnsavedWork() {
    return this.#stamp() !== this.savedStamp;
  }

  markSaved() {
    this.savedStamp = this.#stamp();
    this.store.set("saved", this.savedStamp);
  }

  /** The opened files' lines in their order, then the reviewed documents in the run's. */
  goldenLines() {
    const lines = new Map(this.opened);
    for (const review of this.byNumber) {
      const line = review?.goldenLine(this.opened.get(review.openedId));
      if (line) lines.set(review.openedId ?? review, line);
    }
    return [...lines.values()];
  }
}
