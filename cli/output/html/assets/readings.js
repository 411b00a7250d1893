// What typed or clicked text can mean in a field. Numbers stay text, and so keep their digits.

const UNIT = /^(?:\p{Sc}|[A-Z]{1,2}\$|[A-Z]{3}|RM|Rs\.?|Rp\.?|[Kk]r\.?|Fr\.?|zł|Kč|%)$/u;
const PRINTED_NUMBER = new RegExp(
  String.raw`(?:(?<![\p{L}\d])[-−–(](?:(?:\p{Sc}|[A-Z]{2,3}) ?)?)?(?:(?<![\p{L}\d.,])[.,])?` +
    String.raw`\d+(?:[.,'’]\d+|[ \u00a0\u202f]\d{3}(?!\d))*(?:,-|[)-](?![\p{L}\d]))?`,
  "gu",
);

/** The digits as a JSON number, if `mark` is their decimal mark. */
function readDigits(digits, mark) {
  const [whole, fraction, more] = digits.split(mark);
  const isGrouped = /^[1-9]\d{0,2}(?:(\D)(?:\d{3}\1)*\d{3}|,(?:\d\d,)+\d{3})$/.test(whole);
  if (more !== undefined || !/^\d+$/.test(fraction ?? "0")) return undefined;
  if (!isGrouped && !/^\d*$/.test(whole)) return undefined;
  return (whole.replace(/\D/g, "").replace(/^0+/, "") || "0") + (fraction ? `.${fraction}` : "");
}

/** The readings with a decimal point and with a decimal comma. Either may be undefined. */
function readNumber(text) {
  if (/^-?(?:0|[1-9]\d*)(?:\.\d+)?[eE][-+]?\d{1,9}$/.test(text)) return [text, text];
  const plain = text.replace(/[−–]/g, "-").replace(/(\d)[.,]--?(?!\d)/, "$1");
  const parts = /^(\D*?)((?:(?<!\p{L})[.,])?\d(?:[\d.,'’\s]*\d)?)(\D*)$/u.exec(plain);
  if (!parts) return [];
  const [, before, digits, after] = parts;
  const units = [before, after].map((side) => side.replace(/[-+()\s]/g, ""));
  if (units.some((unit) => unit && !UNIT.test(unit))) return [];
  const isNegative = (before + after).includes("-") || (before.includes("(") && /\)/.test(after));
  return [".", ","].map((mark) => {
    const number = readDigits(digits, mark);
    return number && (isNegative && /[1-9]/.test(number) ? "-" : "") + number;
  });
}

const LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "sv", "nb", "da", "pl"];
let monthNames;

function monthsNamed(word, locale) {
  monthNames ??= [...LANGUAGES, locale ?? navigator.language].flatMap((language) => {
    const format = new Intl.DateTimeFormat(language, { day: "numeric", month: "long" });
    return Array.from({ length: 12 }, (_, month) => {
      const parts = format.formatToParts(new Date(2001, month, 15));
      return [parts.find((part) => part.type === "month").value.toLowerCase(), month + 1];
    });
  });
  return monthNames.filter(([name]) => name.startsWith(word.toLowerCase())).map((pair) => pair[1]);
}

function isoDate(year, month, day) {
  const full = year.length === 4 ? year : `${year < 70 ? 20 : 19}${year.padStart(2, "0")}`;
  const iso = `${full}-${String(month).padStart(2, "0")}-${day.padStart(2, "0")}`;
  return new Date(iso).toJSON()?.startsWith(iso) ? iso : undefined;
}

/** Day first, month first, and year first. Dates with dots are day first. */
function readNumericDate([, a, separator, b, c]) {
  if (separator === ".") return [isoDate(c, b, a)];
  const isShort = separator === "-" && a.length === 2 && c.length === 2;
  return [isoDate(c, b, a), isoDate(c, a, b), isShort ? isoDate(a, b, c) : undefined];
}

const DATE_FORMS = [
  [
    /(?<!\d)(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)日?/gu,
    ([, y, m, d]) => [isoDate(y, m, d)],
  ],
  [/(?<!\d)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)/gu, readNumericDate],
  [
    /(?<!\d)(\d\d?)(?:st|nd|rd|th|er)?[-./\s]*(?:de |of )?(\p{L}{3,})[-.,/\s]*(?:de )?(\d{4}|\d\d)(?!\d)/giu,
    ([, d, name, y], locale) => monthsNamed(name, locale).map((m) => isoDate(y, m, d)),
  ],
  [
    /(\p{L}{3,})\.?\s*(\d\d?)(?:st|nd|rd|th)?(?:,\s*|\s+)(\d{4}|\d\d)(?!\d)/giu,
    ([, name, d, y], locale) => monthsNamed(name, locale).map((m) => isoDate(y, m, d)),
  ],
  [/(?<!\d)((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)/gu, ([, y, m, d]) => [isoDate(y, m, d)]],
];

/** Each date in the text, as its match and its readings. */
function findDates(text, locale) {
  return DATE_FORMS.flatMap(([pattern, read]) =>
    [...text.matchAll(pattern)].map((match) => ({ match, days: read(match, locale) })),
  ).filter(({ days }) => days.some(Boolean));
}

/** The span that a click at that offset means: a whole date or number, or else a word. */
function spanAround(text, offset, shape, locale) {
  const start = Math.max(0, offset - 200);
  const near = text.slice(start, offset + 200);
  const matches = [
    ...(shape.isDate ? findDates(near, locale).map((date) => date.match) : []),
    ...(shape.isNumber ? near.matchAll(PRINTED_NUMBER) : []),
    ...near.matchAll(/[^\s"“”([]\S*(?<![,;:"“”)\]])/gu),
  ];
  return matches
    .map((match) => [start + match.index, start + match.index + match[0].length])
    .find(([from, to]) => from <= offset && offset <= to);
}

const FORMATS = {
  time: [/^\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$/i, "14:30:00Z"],
  "date-time": [
    /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$/i,
    "2025-03-14T14:30:00Z",
  ],
  email: [/^[^@\s]+@[^@\s]+$/, "name@example.org"],
};

function matchesPattern(pattern, text) {
  try {
    return new RegExp(pattern, "u").test(text);
  } catch {
    return true; // Python's syntax, which a browser does not read
  }
}

/** What the schema has against a text or a number, if anything. */
function findDoubt(value, shape) {
  const broken = (keyword, holds) => {
    const limits = shape.all(keyword).filter((limit) => typeof limit !== "boolean");
    return limits.length > 0 && !limits.some(holds) && `the schema's ${keyword} is ${limits[0]}`;
  };
  if (typeof value === "number")
    return (
      broken("minimum", (limit) => value >= limit) ||
      broken("maximum", (limit) => value <= limit) ||
      broken("exclusiveMinimum", (limit) => value > limit) ||
      broken("exclusiveMaximum", (limit) => value < limit)
    );
  const [form, example] = FORMATS[shape.all("format")[0]] ?? [];
  return (
    (form && !form.test(value) && `the schema wants the form ${example}`) ||
    broken("pattern", (pattern) => matchesPattern(pattern, value)) ||
    broken("minLength", (limit) => [...value].length >= limit) ||
    broken("maxLength", (limit) => [...value].length <= limit)
  );
}

function numberReadings(text, shape, locale) {
  const usual = locale && +new Intl.NumberFormat(locale).format(1.5).includes(",");
  const wantsInteger = shape.types.has("integer") && !shape.types.has("number");
  const numbers = readNumber(text).map((json) =>
    wantsInteger ? json?.replace(/\.0+$/, "") : json,
  );
  const isAmbiguous = numbers.every(Boolean) && numbers[0] !== numbers[1];
  return numbers.flatMap((json, mark) => {
    if (!json || (wantsInteger && /\D/.test(json.slice(1)))) return [];
    const note = isAmbiguous && (json.includes(".") ? "with decimals" : "a whole number");
    return { json, note, doubt: findDoubt(Number(json), shape), isUsual: mark === usual };
  });
}

function dateReadings(text, locale) {
  const parts = locale ? new Intl.DateTimeFormat(locale).formatToParts() : [];
  const usual = ["day", "month", "year"].indexOf(parts[0]?.type);
  const spelled = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });
  return findDates(text, locale).flatMap(({ days }) =>
    days.flatMap((day, order) => {
      const isUsual = days.length === 3 && order === usual;
      return day ? { json: `"${day}"`, note: spelled.format(new Date(day)), isUsual } : [];
    }),
  );
}

function optionReadings(text, shape) {
  const typed = text.toLowerCase();
  const aliases = { true: "yes", false: "no" };
  const names = (json) => [textOf(json).toLowerCase(), aliases[json] ?? ""];
  return shape.options
    .filter((json) => names(json).some((name) => name.includes(typed)))
    .map((json) => ({ json, isUsual: names(json).includes(typed) }));
}

function findReadings(text, shape, locale) {
  const asText = { json: JSON.stringify(text), doubt: findDoubt(text, shape) };
  const isFree = (part) => part.type && part.type !== "null" && !part.enum && !part.const;
  const isOpen = shape.types.size === 0 && shape.options.length === 0;
  const hasFree =
    shape.options.length === 0 ||
    ["anyOf", "oneOf"].flatMap((keyword) => shape.all(keyword).flat()).some(isFree);
  const readings = optionReadings(text, shape);
  if (isOpen || (hasFree && shape.isNumber)) readings.push(...numberReadings(text, shape, locale));
  if (shape.isDate) readings.push(...dateReadings(text, locale));
  else if (isOpen || (hasFree && shape.types.has("string")))
    readings.push({ ...asText, note: readings.length > 0 && "as text" });
  return readings;
}

function describeType(shape) {
  if (shape.options.length > 0) return "one of these";
  if (shape.isDate) return "a date, such as 2025-03-14 or 14 March 2025";
  if (shape.types.has("number")) return "a number, such as 1250.50 or 1.250,50";
  return shape.isNumber ? "a whole number" : "a group of values";
}

/**
 * Gives the `choices`, each with its `json` and perhaps a `note` or a `doubt`; the index of the
 * one that is `chosen` without asking, or -1; and in that case the `question` to ask.
 */
function readTyped(typed, shape, locale) {
  const text = typed.trim();
  const options = shape.options.map((json) => ({ json }));
  if (text === "" || text === "null")
    return { choices: [{ json: "null", note: "the document has none" }, ...options], chosen: 0 };
  const unique = new Map();
  for (const reading of findReadings(text, shape, locale))
    if (!unique.has(reading.json)) unique.set(reading.json, reading);
  const choices = [...unique.values()];
  if (choices.length === 0)
    return { choices: options, chosen: -1, question: `This field takes ${describeType(shape)}.` };
  const likely = choices.length === 1 ? choices : choices.filter((choice) => choice.isUsual);
  if (likely.length === 1 && !likely[0].doubt)
    return { choices, chosen: choices.indexOf(likely[0]) };
  const question = choices.length > 1 ? "Which is meant? Choose with ↓." : "To keep it, press ↓.";
  return { choices, chosen: -1, question };
}
