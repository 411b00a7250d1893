// One document under review. Its state is where it started, a record or a golden line, and the
// steps that a person took since. To undo or to reload is to replay those.
//
// A node of its tree also has its `id`, `parent` and `shape`, and may have:
//   labelled    on a page with a golden file, the shape of that file's values here
//   origin      the pointer of the record's value that it stands for
//   rival       that value's JSON, if it differs from the golden one
//   isAdded     neither the record nor the line had it; `isNew` if a person added it
//   isOpen      it waits for a person. A list waits to be confirmed as complete.
//   first       its JSON before any step
//   spans       the words that a person picked for it

const MAX_FILLED_DEPTH = 8;

/** Follows a CSV heading such as "Address.Zip Code" through the schema. */
function keysOfHeading(heading, shape) {
  if (shape.keys.includes(heading)) return [heading];
  const fold = (text) => text.toLowerCase().replaceAll(" ", "_");
  for (const key of shape.keys) {
    if (fold(heading) === fold(key)) return [key];
    if (fold(heading).startsWith(`${fold(key)}.`))
      return [key, ...keysOfHeading(heading.slice(key.length + 1), shape.member(key))];
  }
  return [heading];
}

/** A cell in its field's type. One that reads two ways stays text, which `score` also reads. */
function typeCell(json, shape, { golden, locale }) {
  const text = textOf(json);
  if (golden === "own-csv" && shape.isNumber && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text)) return text;
  if (shape.isDate && /^\d{5}$/.test(text))
    return `"${new Date(Date.UTC(1899, 11, 30 + Number(text))).toJSON().slice(0, 10)}"`;
  if (!shape.isNumber && !shape.isDate && !shape.isOnly("boolean")) return json;
  const { choices, chosen } = readTyped(text, shape, locale);
  return choices[chosen]?.json ?? json;
}

/** Turns a CSV's row into the value that it spells. The cells stay the same nodes. */
function nestCells(row, page) {
  const root = { children: [] };
  for (const cell of row.children) {
    const isWhole = cell.key === "data" && !page.shape.keys.includes("data");
    const keys = isWhole ? [] : keysOfHeading(cell.key, page.shape);
    const shape = keys.reduce((outer, key) => outer.member(key), page.shape);
    if (typeOf(cell) === "string") cell.json = typeCell(cell.json, shape, page);
    if (isWhole && row.children.length === 1) return cell;
    let parent = root;
    for (const key of keys.slice(0, -1)) {
      if (!memberOf(parent, key)) parent.children.push({ key, children: [] });
      parent = memberOf(parent, key);
    }
    cell.key = keys.at(-1) ?? cell.key;
    parent.children.push(cell);
  }
  return root;
}

/** A golden line's data, and its nodes by the pointers that `score` gave them. */
function readGoldenData(line, page) {
  const data = memberOf(readTree(line), "data");
  const index = indexTree(data);
  return { root: page.golden?.endsWith("csv") ? nestCells(data, page) : data, index };
}

class Review {
  /** `page` has the `shape`, `labelled`, `golden` and `locale` that all documents share. */
  constructor(record, number, page) {
    Object.assign(this, { record, number, page, line: record.line, steps: [] });
    this.evidence = new Map(record.evidence.map(([pointer, ...rest]) => [pointer, rest]));
    this.warnings = new Map();
    for (const { warning, message } of record.warnings) {
      if (typeof warning?.code !== "string") continue;
      if (!this.warnings.has(warning.pointer)) this.warnings.set(warning.pointer, []);
      this.warnings.get(warning.pointer).push({ ...warning, message });
    }
  }

  replay() {
    this.nodes = [];
    const model = this.record.data ? readTree(this.record.data) : { isAdded: true };
    if (this.line) {
      const { root, index } = readGoldenData(this.line, this.page);
      this.root = this.#attach(root);
      this.#compare(index, indexTree(model));
    } else {
      if (this.record.data) for (const [pointer, node] of indexTree(model)) node.origin = pointer;
      this.root = this.#attach(model);
      for (const node of this.nodes) node.isOpen = true;
    }
    for (const step of this.steps) this.#apply(step);
    this.#listRows();
  }

  /** A step has an `action`, the `id` of its node, and what else the action needs. */
  take(step) {
    this.steps.push(step);
    this.#apply(step);
    this.#listRows();
  }

  /** Numbers the node and all below it, and adds the members that it lacks. */
  #attach(node, parent, place = 0) {
    const descend = (shape) => (parent.isList ? shape?.item(place) : shape?.member(node.key));
    node.id = this.nodes.push(node) - 1;
    node.parent = parent;
    node.depth = parent ? parent.depth + 1 : 0;
    node.shape = parent ? descend(parent.shape) : this.page.shape;
    node.labelled = parent ? descend(parent.labelled) : this.page.labelled;
    node.first = node.json;
    node.isNew ||= parent?.isNew;
    node.staysIfBlank = !node.isAdded && isBlank(node);
    if (!node.children && isNothing(node.json)) {
      const isNeeded = !parent || parent.isList || !node.shape.isNullable;
      if (node.shape.isOnly("array")) Object.assign(node, { isList: true, children: [] });
      else if (node.isAdded && isNeeded && node.shape.isOnly("object"))
        node.children = node.depth < MAX_FILLED_DEPTH ? [] : undefined;
    }
    if (node.children) this.#attachChildren(node);
    return node;
  }

  #attachChildren(node) {
    // A field that one line gained would count as null in all the others.
    const keys = node.labelled?.keys.length ? node.labelled.keys : node.shape.keys;
    for (const key of node.isList || (this.line && !node.labelled && !node.isAdded) ? [] : keys)
      if (!memberOf(node, key)) node.children.push({ key, isAdded: true });
    node.children.forEach((child, place) => this.#attach(child, node, place));
  }

  #expand(node, isList) {
    Object.assign(node, { isList, children: [] });
    this.#attachChildren(node);
  }

  #insertItem(list, place, isNew) {
    const item = { isAdded: true, isNew };
    list.children.splice(place, 0, item);
    return this.#attach(item, list, place);
  }

  /** Sets the record's values beside the golden ones, and opens those that differ. */
  #compare(golden, model) {
    const outer = (pointer) => pointer.slice(0, pointer.lastIndexOf("/"));
    const byOrigin = new Map([["", this.root]]);
    const pairs = this.record.pairs ?? [];
    for (const [want, got] of pairs) {
      let [node, pointer] = [golden.get(want), got];
      if (pointer?.split("/").length !== node?.depth + 1) continue;
      for (; pointer && !byOrigin.has(pointer); [node, pointer] = [node.parent, outer(pointer)])
        byOrigin.set(pointer, node);
    }
    // What only the record has gets an empty place in the golden value.
    const placeOf = (pointer) => {
      if (byOrigin.has(pointer)) return byOrigin.get(pointer);
      const [parent, isList] = [placeOf(outer(pointer)), model.get(outer(pointer)).isList];
      if (parent && !parent.children && isNothing(parent.json)) this.#expand(parent, isList);
      if (!parent?.children || !parent.isList !== !isList) return undefined;
      const node = isList
        ? this.#insertItem(parent, parent.children.length)
        : memberOf(parent, model.get(pointer).key);
      byOrigin.set(pointer, node);
      return node;
    };
    for (const [want, got, isRight] of pairs) {
      if (want === null && !model.has(got)) continue;
      const node = want === null ? placeOf(got) : golden.get(want);
      if (!node || isRight) continue;
      node.isOpen = true;
      const rival = byOrigin.get(got) === node ? model.get(got) : undefined;
      if (!node.children && !rival?.children) node.rival = rival?.json ?? "null";
    }
    for (const [pointer, node] of byOrigin) if (node) node.origin = pointer;
    for (const [pointer, node] of this.record.pairs ? [] : golden)
      if (!node.children && model.get(pointer)?.json === node.json) node.origin = pointer;
  }

  #apply({ action, id, json, spans, place }) {
    const node = this.nodes[id];
    const known = this.nodes.length;
    if (action === "accept-all") for (const each of this.nodes) each.isOpen = false;
    if (action === "accept") node.isOpen = false;
    if (action === "correct") Object.assign(node, { json, spans, isOpen: false });
    if (action === "delete") node.parent.children.splice(node.parent.children.indexOf(node), 1);
    if (action === "add") {
      if (node.isList) this.#insertItem(node, place, true);
      else this.#expand(Object.assign(node, { isNew: true, isAdded: true }), false);
      for (const added of [node, ...this.nodes.slice(known)]) added.isOpen = true;
    }
  }

  /** In the value's own order: a heading for each item or group, and each list after its items. */
  #listRows() {
    this.rows = [];
    const visit = (node, name) => {
      node.name = name;
      const isGroup = node.children?.length > 0 && !node.isList;
      if (isGroup && node.parent) this.rows.push({ node, isHeading: true });
      node.children?.forEach((child, place) =>
        visit(child, node.isList ? `${name} ${place + 1}` : child.key),
      );
      if (!isGroup) this.rows.push({ node });
    };
    visit(this.root, this.root.isList ? "items" : "value");
    this.values = this.rows.filter((row) => !row.isHeading).map((row) => row.node);
    this.openCount = this.values.filter((node) => node.isOpen).length;
  }

  confidenceOf(node) {
    return this.evidence.get(node.origin)?.[0] ?? undefined;
  }

  warningsOf(node) {
    return (node.origin !== undefined && this.warnings.get(node.origin)) || [];
  }

  spansOf(node) {
    const found = this.evidence.get(node.origin)?.[1];
    const isOriginal = node.json === node.first || node.json === node.rival;
    return node.spans ?? (found && isOriginal ? [found] : []);
  }

  /** The open value that is next in certainty after `node`, or else the least certain. */
  nextOpen(node) {
    const rank = (each) =>
      each.isNew ? -1 : (this.confidenceOf(each) ?? (this.warningsOf(each).length ? 0 : 2));
    const order = this.values.filter((each) => each.isOpen || each === node);
    order.sort((a, b) => rank(a) - rank(b));
    const after = order.slice(order.indexOf(node) + 1);
    return [...after, ...order].find((each) => each.isOpen);
  }

  #write(node) {
    if (!isBlank(node)) return writeTree(node, (child) => this.#write(child));
    if (node.parent?.isList && !node.staysIfBlank) return undefined;
    if (node.json !== undefined) return node.json;
    if (node.isAdded && node.parent) {
      if (this.line && !node.parent.isAdded) return undefined;
      if (node.shape.isNullable) return "null";
      if (!node.parent.shape.requires(node.key)) return undefined;
    }
    return writeTree(node, (child) => this.#write(child)) ?? "null";
  }

  /**
   * The line for the golden file, within `other` if that is given. Undefined while any of the
   * model's values is still open. An open value of a golden line stays as it was.
   */
  goldenLine(other) {
    if (!this.line && this.openCount > 0) return undefined;
    if (this.line && this.steps.length === 0 && !this.page.golden?.endsWith("csv"))
      return this.line;
    const line = readTree(this.line ?? other ?? `{"id":${this.record.id},"data":null}`);
    const writeMember = (node) => (node.key === "data" ? this.#write(this.root) : writeTree(node));
    return writeTree(line, writeMember);
  }
}
