// What a JSON Schema says of one place in a value: enough to guide typing, and no validation.
// The branches of anyOf and oneOf are merged.

const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

/** Removes a chat API's wrapper. */
function unwrapSchema(json) {
  if (!isObject(json) || json.properties || json.items || json.$ref) return json;
  const inner = json.json_schema ?? json.function ?? json;
  return inner.schema ?? inner.parameters ?? inner.input_schema ?? json;
}

/** A schema that fits the trees, in which everything may be null. */
function inferSchema(nodes) {
  const filled = nodes.filter((node) => typeOf(node) !== "null");
  const schema = { type: [...new Set(filled.map(typeOf)), "null"] };
  const texts = filled.filter((node) => typeOf(node) === "string");
  if (texts.length > 0 && texts.every((node) => /^"\d{4}-\d\d-\d\d"$/.test(node.json)))
    schema.format = "date";
  const items = filled.flatMap((node) => (node.isList ? node.children : []));
  if (items.length > 0) schema.items = inferSchema(items);
  const members = new Map();
  for (const member of filled.flatMap((node) => (node.isList ? [] : (node.children ?? [])))) {
    if (!members.has(member.key)) members.set(member.key, []);
    members.get(member.key).push(member);
  }
  schema.properties = Object.fromEntries([...members].map(([key, all]) => [key, inferSchema(all)]));
  return schema;
}

function followReference(root, reference) {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  const steps = decodeURIComponent(reference).split("/").slice(1);
  return steps.reduce((at, step) => at?.[step.replaceAll("~1", "/").replaceAll("~0", "~")], root);
}

class Shape {
  #members = new Map();
  #items = new Map();

  constructor(root, schemas = [root]) {
    const parts = new Set();
    const add = (part) => {
      if (!isObject(part) || parts.has(part)) return;
      parts.add(part);
      if (typeof part.$ref === "string") add(followReference(root, part.$ref));
      [part.allOf, part.anyOf, part.oneOf].flat().forEach(add);
    };
    schemas.forEach(add);
    this.root = root;
    this.parts = [...parts];
    const listed = (part) => ("const" in part ? [part.const] : (part.enum ?? []));
    const options = new Set(this.parts.flatMap(listed).map((value) => JSON.stringify(value)));
    this.types = new Set(this.all("type").flat());
    this.isNullable =
      this.types.delete("null") ||
      options.has("null") ||
      this.parts.some((part) => part.nullable || part["x-nullable"]);
    this.keys = [...new Set(this.all("properties").flatMap(Object.keys))];
    if (this.types.size === 0 && this.keys.length > 0) this.types.add("object");
    if (this.types.size === 0 && this.all("items").length > 0) this.types.add("array");
    if (this.types.has("boolean") && options.size === 0) options.add("true").add("false");
    options.delete("null");
    this.options = [...options];
    this.isDate = this.all("format").includes("date");
    this.isNumber = this.types.has("number") || this.types.has("integer");
  }

  all(keyword) {
    return this.parts.map((part) => part[keyword]).filter((value) => value !== undefined);
  }

  isOnly(type) {
    return this.types.size === 1 && this.types.has(type);
  }

  requires(key) {
    return this.all("required").flat().includes(key);
  }

  member(key) {
    const schemaOf = (part) =>
      Object.hasOwn(part.properties ?? {}, key) ? part.properties[key] : part.additionalProperties;
    if (!this.#members.has(key))
      this.#members.set(key, new Shape(this.root, this.parts.map(schemaOf)));
    return this.#members.get(key);
  }

  item(index) {
    const tupleOf = (part) => part.prefixItems ?? (Array.isArray(part.items) ? part.items : []);
    const place = Math.min(index, Math.max(0, ...this.parts.map((part) => tupleOf(part).length)));
    const schemaOf = (part) => tupleOf(part)[place] ?? part.additionalItems ?? part.items;
    if (!this.#items.has(place))
      this.#items.set(place, new Shape(this.root, this.parts.map(schemaOf)));
    return this.#items.get(place);
  }
}
