// Shows one document as text or as images of its pages, marks spans in it, and reports the words
// that a person clicks or selects. Text enters the page only as text nodes.

const byId = (id) => document.getElementById(id);

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

/** Scrolls `pane` alone, and only if the element is not well within it. */
function reveal(element, pane) {
  const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top + 24 || inner.bottom > outer.bottom - 24)
    element.scrollIntoView({ block: "center" });
}

// A long text is laid out block by block, as each comes into view.
const BLOCK_LENGTH = 4000;
const BOX_SCALE = 1000;

class TextView {
  constructor(text, firstPage) {
    this.text = text;
    this.element = make("div", "text");
    this.blocks = [];
    const pages = text.split("\f");
    let start = 0;
    pages.forEach((page, index) => {
      if (pages.length > 1)
        this.element.append(make("div", "caption", `Page ${firstPage + index}`));
      const pageEnd = start + page.length;
      while (start < pageEnd) {
        const feed = text.indexOf("\n", start + BLOCK_LENGTH);
        const end = feed < 0 || feed >= pageEnd ? pageEnd : feed + 1;
        const passage = text.slice(start, end);
        const element = make("div", "block", passage);
        element.style.containIntrinsicHeight = `auto ${passage.split("\n").length * 1.6}em`;
        this.blocks.push({ start, end, element, painted: "[]" });
        this.element.append(element);
        start = end;
      }
      start = pageEnd + 1;
    });
  }

  /** Where marks overlap, the earlier in `marks` is drawn. */
  paint(marks) {
    for (const block of this.blocks) {
      const inside = [];
      for (const { span, className } of marks) {
        const [start, end] = [Math.max(span[0], block.start), Math.min(span[1], block.end)];
        if (start < end && !inside.some((other) => start < other.end && other.start < end))
          inside.push({ start, end, className });
      }
      const painted = JSON.stringify(inside.sort((a, b) => a.start - b.start));
      if (painted === block.painted) continue;
      block.painted = painted;
      let at = block.start;
      const parts = inside.flatMap(({ start, end, className }) => {
        const before = this.text.slice(at, start);
        at = end;
        return [before, make("mark", className, this.text.slice(start, end))];
      });
      block.element.replaceChildren(...parts, this.text.slice(at, block.end));
    }
  }

  #offsetOf(node, offset) {
    const block = this.blocks.find(({ element }) => element.contains(node));
    if (!block) return undefined;
    const range = new Range();
    range.setStart(block.element, 0);
    range.setEnd(node, offset);
    return block.start + range.toString().length;
  }

  selectedSpan() {
    if (getSelection().isCollapsed) return undefined;
    const range = getSelection().getRangeAt(0);
    const start = this.#offsetOf(range.startContainer, range.startOffset);
    if (start === undefined) return undefined;
    const end = this.#offsetOf(range.endContainer, range.endOffset);
    return [start, end ?? start + range.toString().length];
  }

  /** The offset of the letter under the pointer; undefined over white space. */
  offsetAt({ clientX: x, clientY: y }) {
    const caret = document.caretPositionFromPoint?.(x, y) ?? document.caretRangeFromPoint?.(x, y);
    const [node, offset] = [
      caret?.offsetNode ?? caret?.startContainer,
      caret?.offset ?? caret?.startOffset,
    ];
    if (!(node instanceof Text)) return undefined;
    const range = new Range();
    range.setStart(node, Math.max(offset - 1, 0));
    range.setEnd(node, Math.min(offset + 1, node.length));
    const holds = (box) =>
      x >= box.left - 2 && x <= box.right + 2 && y >= box.top - 4 && y <= box.bottom + 4;
    return [...range.getClientRects()].some(holds) ? this.#offsetOf(node, offset) : undefined;
  }
}

class PagesView {
  /** `words` has, for each figure, the words as [start, end, left, top, right, bottom]. */
  constructor(figures, words) {
    this.element = make("div", "images");
    this.pages = figures.map((figure, index) => {
      const image = figure.querySelector("img").cloneNode();
      image.draggable = false;
      const [marks, pointer] = [make("div", ""), make("span", "pointer")];
      const element = make("div", "paper", image, marks, pointer);
      this.element.append(make("div", "caption", figure.firstChild.textContent), element);
      return { element, marks, pointer, words: words[index] };
    });
  }

  static place(element, [left, top, right, bottom]) {
    const percent = (value) => `${(100 * value) / BOX_SCALE}%`;
    const [width, height] = [percent(right - left), percent(bottom - top)];
    Object.assign(element.style, { left: percent(left), top: percent(top), width, height });
    return element;
  }

  static wordsIn(page, [start, end]) {
    return page.words.filter((word) => word[0] < end && start < word[1]);
  }

  shows(span) {
    return this.pages.some((page) => PagesView.wordsIn(page, span).length > 0);
  }

  /** A mark gets one box for each line. */
  paint(marks) {
    for (const page of this.pages) {
      const boxes = marks.flatMap(({ span, className }) => {
        const lines = [];
        for (const [, , left, top, right, bottom] of PagesView.wordsIn(page, span)) {
          const line = lines.at(-1);
          if (line && left >= line[0] && (top + bottom) / 2 < line[3])
            line.splice(1, 3, Math.min(top, line[1]), right, Math.max(bottom, line[3]));
          else lines.push([left, top, right, bottom]);
        }
        return lines.map((line) => PagesView.place(make("span", `box ${className}`), line));
      });
      page.marks.replaceChildren(...boxes.reverse());
    }
  }

  /** The box between two points of the window, and the words that it touches. */
  static touch(page, from, to) {
    const paper = page.element.getBoundingClientRect();
    const xs = [from, to].map((at) => ((at.clientX - paper.left) / paper.width) * BOX_SCALE);
    const ys = [from, to].map((at) => ((at.clientY - paper.top) / paper.height) * BOX_SCALE);
    const box = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
    const touches = ([, , left, top, right, bottom]) =>
      left - 2 <= box[2] && right + 2 >= box[0] && top - 1 <= box[3] && bottom + 1 >= box[1];
    return { box, words: page.words.filter(touches) };
  }
}

class Source {
  prefersPages = true;
  #press; // the mousedown event of a click or drag under way, and its page if it has one

  /** `onClick` is given an offset and whether Shift was held; `onSelect` is given spans. */
  constructor(onClick, onSelect) {
    this.pane = byId("source");
    this.pane.addEventListener("mousedown", (event) => {
      if (event.button !== 0) return;
      const page = this.images.pages.find(({ element }) => element.contains(event.target));
      if (page || event.shiftKey) event.preventDefault();
      if (event.target !== this.pane) this.#press = { event, page };
    });
    this.pane.addEventListener("mousemove", (event) => this.#hover(event));
    document.addEventListener("mouseup", (event) => {
      const press = this.#press;
      this.#press = undefined;
      if (press) this.#release(press, event, onClick, onSelect);
    });
  }

  #isDrag(from, to) {
    return Math.hypot(to.clientX - from.clientX, to.clientY - from.clientY) > 4;
  }

  #hover(event) {
    for (const page of this.images.pages) {
      const isDragged = this.#press?.page === page && this.#isDrag(this.#press.event, event);
      const { box, words } = PagesView.touch(page, isDragged ? this.#press.event : event, event);
      page.pointer.hidden = !isDragged && words.length === 0;
      if (!page.pointer.hidden) PagesView.place(page.pointer, isDragged ? box : words[0].slice(2));
    }
  }

  #release({ event: from, page }, to, onClick, onSelect) {
    if (page) {
      const { words } = PagesView.touch(page, from, to);
      page.pointer.hidden = true;
      if (words.length === 0) return;
      if (this.#isDrag(from, to)) onSelect(words.map((word) => word.slice(0, 2)));
      else onClick(Math.floor((words[0][0] + words[0][1]) / 2), to.shiftKey);
      return;
    }
    const span = this.#isDrag(from, to) ? this.lines.selectedSpan() : undefined;
    const offset = span ? undefined : this.lines.offsetAt(to);
    if (span) onSelect([span]);
    else if (offset !== undefined) onClick(offset, to.shiftKey);
  }

  /** Takes the text and the images from the record's section of the plain page. */
  open(section, record) {
    const parts = [...(section.querySelector("pre")?.childNodes ?? [])];
    const read = (part) =>
      part.className === "break" ? "\f" : (part.data ?? [...part.childNodes].map(read).join(""));
    this.text = parts.map(read).join("");
    this.lines = new TextView(this.text, Number(record.pages?.[0]) || 1);
    this.images = new PagesView([...section.querySelectorAll("figure")], record.words);
    if (!this.text)
      this.lines.element.append(make("p", "dim", "This page has no text of the document."));
    this.view = undefined;
  }

  /** `marks` starts with those of the class "current", if any. The text shows what no image has. */
  paint(marks, shouldScroll) {
    const current = marks.find((mark) => mark.className === "current");
    const hasImages = this.images.pages.length > 0;
    const showsPages =
      hasImages && this.prefersPages && (!current || this.images.shows(current.span));
    const view = showsPages ? this.images : this.lines;
    const isNew = view !== this.view;
    if (isNew) {
      this.view = view;
      this.pane.replaceChildren(view.element);
      this.pane.scrollTop = 0;
    }
    byId("views").hidden = byId("view-key").hidden = !hasImages;
    byId("show-pages").setAttribute("aria-pressed", showsPages);
    byId("show-text").setAttribute("aria-pressed", !showsPages);
    view.paint(marks);
    const target = view.element.querySelector(".current");
    if (target && (shouldScroll || isNew)) reveal(target, this.pane);
  }
}
