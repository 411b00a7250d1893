// Draws a document's values as rows. The row under the cursor holds the text field.

const SURE = 0.9;
const MAX_DRAWN_ROWS = 120;
const MAX_DRAWN_CHOICES = 12;

const WARNINGS = new Map([
  ["not_in_document", "not found in the document"],
  ["ambiguous_date", "the date reads two ways"],
  ["ambiguous_number", "the number reads two ways"],
  ["ambiguous_currency", "the currency is a guess"],
  ["sign_changed", "the document prints the other sign"],
  ["overruled", "the model first gave another value"],
  ["windows_disagree", "another part gives another value"],
  ["cut_by_schema", "changed to fit the schema"],
]);

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function describeWarning({ code, message, xml_value: stated, page }) {
  if (stated !== undefined) return `the e-invoice states ${stated}`;
  if (code === "page_not_read") return `page ${page} was not read in full`;
  return message ?? WARNINGS.get(code) ?? code.replaceAll("_", " ");
}

function makeButton(className, action, ...children) {
  const button = make("button", className, ...children);
  button.addEventListener("click", (event) => {
    event.stopPropagation();
    action();
  });
  return button;
}

const makeValue = (json) =>
  isNothing(json) ? make("span", "none", "no value") : make("bdi", "", textOf(json) || '""');

/** Whether the row is a scalar or a null, which is typed. */
const takesText = (node) => !node.children && !node.shape.isOnly("object");

/** "bad", "unsure" or "sure" while a value is open; then "accepted" or "corrected". */
function stateOf(review, node) {
  const isChanged = node.json !== node.first && !(isNothing(node.json) && isNothing(node.first));
  if (!node.isOpen) return isChanged ? "corrected" : "accepted";
  if (node.rival !== undefined) return "bad";
  return review.confidenceOf(node) < SURE || review.warningsOf(node).length > 0 ? "unsure" : "sure";
}

class Sheet {
  #start = 0;
  #choices = make("div", "choices");

  /** `actions` has what the rows' buttons do. */
  constructor(actions) {
    this.actions = actions;
    this.pane = byId("rows");
    this.field = byId("field");
    this.#choices.setAttribute("aria-live", "polite");
  }

  /** Of a long document, only the rows around the cursor. Gives the nodes that were drawn. */
  draw(review, cursor) {
    const { rows } = review;
    const at = rows.findIndex((row) => row.node === cursor && !row.isHeading);
    if (at < this.#start + 5 || at >= this.#start + MAX_DRAWN_ROWS - 5)
      this.#start = at - MAX_DRAWN_ROWS / 2;
    this.#start = Math.max(0, Math.min(this.#start, rows.length - MAX_DRAWN_ROWS));
    const end = this.#start + MAX_DRAWN_ROWS;
    const drawn = rows.slice(this.#start, end);
    const more = (hidden, where) => {
      const values = hidden.filter((row) => !row.isHeading);
      const nearest = values.at(where === "above" ? -1 : 0)?.node;
      const label = `${counted(values.length, "more value")} ${where}`;
      return nearest ? [makeButton("more", () => this.actions.moveTo(nearest), label)] : [];
    };
    const { scrollTop } = this.pane;
    this.pane.replaceChildren(
      ...more(rows.slice(0, this.#start), "above"),
      ...drawn.map(({ node, isHeading }) =>
        isHeading ? this.#makeHeading(node) : this.#makeRow(review, node, node === cursor),
      ),
      ...more(rows.slice(end), "below"),
    );
    this.pane.scrollTop = scrollTop;
    return drawn.filter((row) => !row.isHeading).map((row) => row.node);
  }

  #makeHeading(node) {
    const remove =
      node.parent.isList && makeButton("small", () => this.actions.remove(node), "Delete");
    const path = [];
    for (let each = node; each.parent; each = each.parent)
      if (!each.isList) path.unshift(each.name);
    return make("div", "heading", make("span", "", path.join(" › ")), remove);
  }

  #makeRow(review, node, isCurrent) {
    const state = stateOf(review, node);
    const confidence = review.confidenceOf(node);
    const sign = { accepted: "✓", corrected: "✎" }[state];
    const figure =
      confidence === undefined ? "" : (Math.floor(confidence * 100 + 1e-9) / 100).toFixed(2);
    const badge = make("span", `badge ${state}`, sign ?? figure);
    badge.title = sign ? state : "confidence";
    const content = this.#makeContent(review, node, isCurrent, state);
    const row = make("div", "row", make("span", "name", node.name), content, badge);
    row.classList.toggle("current", isCurrent);
    row.classList.toggle("inner", Boolean(node.parent?.parent) && !node.parent.isList);
    if (!isCurrent) row.addEventListener("click", () => this.actions.moveTo(node));
    return row;
  }

  #makeContent(review, node, isCurrent, state) {
    const { add, remove, takeRival } = this.actions;
    const content = make("div", "content");
    if (node.isList) {
      const size = node.children.length ? counted(node.children.length, "item") : "no items";
      const text = make("span", "none", node.isOpen ? `${size}, no more?` : size);
      content.append(
        make(
          "div",
          "inline",
          text,
          makeButton("small", () => add(node), "Add item"),
        ),
      );
    } else if (!takesText(node)) {
      const fill = !node.children && makeButton("small", () => add(node), "Fill in");
      content.append(make("div", "inline", makeValue(node.json), fill));
    } else if (isCurrent) {
      this.field.setAttribute("aria-label", node.name);
      content.append(this.field, this.#choices);
    } else {
      content.append(makeValue(node.json));
    }
    const note = (className, ...parts) =>
      content.append(make("div", `note ${className}`, ...parts));
    if (state === "corrected" && node.first !== undefined) note("", "was ", makeValue(node.first));
    if (node.rival !== undefined && node.rival !== node.json) {
      const take = isCurrent && makeButton("small", takeRival, "Take it");
      note("inline", make("span", "", "the model gave ", makeValue(node.rival)), take);
    }
    for (const warning of node.isOpen ? review.warningsOf(node) : [])
      note("warning", describeWarning(warning));
    const [description] = node.shape.all("description");
    if (isCurrent && description) note("", String(description));
    if (isCurrent && node.parent?.isList)
      note(
        "",
        makeButton("small", () => remove(node), "Delete"),
      );
    return content;
  }

  /** Shows what the typed text would become, or without any the field's options. */
  drawChoices({ choices, chosen, question }, isRefused) {
    const first = Math.max(0, chosen + 1 - MAX_DRAWN_CHOICES);
    const buttons = choices.slice(first, first + MAX_DRAWN_CHOICES).map((choice) => {
      const remark = choice.doubt || choice.note;
      const parts = [makeValue(choice.json), remark && make("small", "", remark)];
      const button = makeButton("choice", () => this.actions.choose(choice.json), ...parts);
      button.setAttribute("aria-pressed", choice === choices[chosen]);
      return button;
    });
    const rest = choices.length - buttons.length;
    if (rest > 0) buttons.push(make("div", "note", `and ${rest} more; type to narrow them`));
    const tone = isRefused ? "refusal" : "warning";
    const asked = question && chosen < 0 ? [make("div", `note ${tone}`, question)] : [];
    this.#choices.replaceChildren(...asked, ...buttons);
    this.field.style.height = 0;
    this.field.style.height = `${this.field.scrollHeight + 2}px`;
  }

  revealCursor() {
    reveal(this.pane.querySelector(".current"), this.pane);
  }
}
