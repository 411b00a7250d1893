// JSON as a tree whose numbers keep their digits. A node is {json} with a scalar's text, or
// {isList, children}, and a member of an object also has its {key}.

/** Throws a SyntaxError if the text is no JSON. */
function readTree(text) {
  JSON.parse(text);
  // The first letter tells strings from numbers, and keeps keys such as "2" in their order.
  const tagged = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    token[0] === '"' ? `"s${token.slice(1)}` : `"n${token}"`,
  );
  const convert = (value) => {
    if (typeof value === "string")
      return { json: value[0] === "n" ? value.slice(1) : JSON.stringify(value.slice(1)) };
    if (Array.isArray(value)) return { isList: true, children: value.map(convert) };
    if (value === null || typeof value !== "object") return { json: String(value) };
    const members = Object.entries(value);
    return { children: members.map(([key, item]) => ({ ...convert(item), key: key.slice(1) })) };
  };
  return convert(JSON.parse(tagged));
}

/** `writeChild` gives undefined for a child that is to be left out. */
function writeTree(node, writeChild = (child) => writeTree(child)) {
  if (!node.children) return node.json;
  const parts = node.children.flatMap((child) => {
    const json = writeChild(child);
    return json === undefined ? [] : node.isList ? json : `${JSON.stringify(child.key)}:${json}`;
  });
  return node.isList ? `[${parts}]` : `{${parts}}`;
}

const memberOf = (node, key) => node.children?.find((child) => child.key === key);
const isNothing = (json) => json === undefined || json === "null";
const isBlank = (node) => (node.children ? node.children.every(isBlank) : isNothing(node.json));

/** A scalar as a person reads and types it. */
const textOf = (json) => (isNothing(json) ? "" : json[0] === '"' ? JSON.parse(json) : json);

/** Every node by its JSON pointer. */
function indexTree(node, pointer = "", index = new Map()) {
  index.set(pointer, node);
  node.children?.forEach((child, place) => {
    const step = node.isList ? place : child.key.replaceAll("~", "~0").replaceAll("/", "~1");
    indexTree(child, `${pointer}/${step}`, index);
  });
  return index;
}

function typeOf(node) {
  if (node.children) return node.isList ? "array" : "object";
  if (isNothing(node.json)) return "null";
  return node.json[0] === '"' ? "string" : /^[tf]/.test(node.json) ? "boolean" : "number";
}
