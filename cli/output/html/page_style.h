/* The head and style of the review page. It has no script, and its policy forbids loading anything.
 */
#ifndef CLI_OUTPUT_HTML_PAGE_STYLE_H
#define CLI_OUTPUT_HTML_PAGE_STYLE_H

static const char page_head[] =
    "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
    "<title>Extracted values</title>\n";

static const char page_style[] =
    ":root { color-scheme: light dark; --ink: #1c2330; --dim: #5d6778; --line: #dde1e8;\n"
    "  --back: #f4f5f8; --card: #fff; --link: #1f58c7; --sure: #cdeed6; --unsure: #ffe59e;\n"
    "  --bad: #ffd3d0; }\n"
    "@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ef; --dim: #9aa5b6;\n"
    "  --line: #343c4a; --back: #14181f; --card: #1d232d; --link: #8db4ff; --sure: #235036;\n"
    "  --unsure: #63501a; --bad: #6e2c29; } }\n"
    "body { margin: 0 auto; padding: 1rem 1.5rem; max-width: 95rem; color: var(--ink);\n"
    "  background: var(--back); font: 15px/1.45 system-ui, sans-serif; }\n"
    "h1 { font-size: 1.4rem; margin: .5rem 0 .2rem; }\n"
    "h2 { font-size: 1rem; margin: 0; padding: .6rem 1rem; grid-column: 1 / -1;\n"
    "  border-bottom: 1px solid var(--line); overflow-wrap: anywhere; }\n"
    "p { margin: .3rem 0; } a { color: var(--link); } .dim, thead th { color: var(--dim); }\n"
    "section, header table { background: var(--card); border: 1px solid var(--line);\n"
    "  border-radius: 8px; margin: 1rem 0; }\n"
    "section { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 1fr);\n"
    "  content-visibility: auto; contain-intrinsic-size: auto 30rem; }\n"
    "section > div, section > pre { margin: 0; max-height: 80vh; overflow: auto; }\n"
    "section > p, section > div > p { padding: .6rem 1rem; overflow-wrap: anywhere; }\n"
    "pre { padding: .8rem 1rem; border-left: 1px solid var(--line); white-space: pre-wrap;\n"
    "  overflow-wrap: anywhere; font: 12.5px/1.5 ui-monospace, monospace; }\n"
    "table { border-spacing: 0; } section table { width: 100%; }\n"
    "th, td { padding: .4rem .5rem .4rem 1rem; text-align: left; vertical-align: top;\n"
    "  font-weight: normal; }\n"
    "thead th { font-size: .8rem; } tbody tr > * { border-top: 1px solid var(--line); }\n"
    "section td:nth-child(2) { min-width: 7em; }\n"
    ".value { font-weight: 600; overflow-wrap: anywhere; white-space: pre-wrap; }\n"
    ".figure { white-space: nowrap; font-variant-numeric: tabular-nums; }\n"
    "mark, .tag { color: inherit; border-radius: 3px; } .tag { padding: 0 .35rem; }\n"
    ".sure { background: var(--sure); } .unsure { background: var(--unsure); }\n"
    ".bad { background: var(--bad); }\n"
    "mark { scroll-margin: 30vh; } mark:target { outline: 2px solid var(--link); }\n"
    ".break { display: block; margin: .6rem 0; border-top: 1px dashed var(--dim); }\n"
    ".pages { border-left: 1px solid var(--line); } .pages pre { margin: 0; border: 0; }\n"
    "figure { margin: 0; } figcaption, .pages summary { padding: .4rem 1rem; font-size: .8rem; }\n"
    "figure div { position: relative; margin: auto; }\n"
    "img { display: block; width: 100%; height: auto; }\n"
    "summary { cursor: pointer; }\n"
    ".box { position: absolute; margin: -2px; padding: 2px; border-radius: 3px;\n"
    "  background: #1a9e4a26; outline: 1px solid #1a9e4a; scroll-margin: 30vh; }\n"
    ".box.unsure { background: #ffc40052; outline: 2px solid #d18b00; }\n"
    ".box.bad { background: #ff3b302e; outline: 2px solid #d92d20; }\n"
    ".box:target { outline: 3px solid #1f58c7; z-index: 1; }\n"
    "@media (max-width: 55rem) { section { grid-template-columns: minmax(0, 1fr); }\n"
    "  pre, .pages { border-left: 0; border-top: 1px solid var(--line); } }\n"
    "@media (max-width: 35rem) { body { padding: .5rem; font-size: 13px; }\n"
    "  th, td { padding: .3rem .25rem; } .figure { white-space: normal; } }\n"
    "@media print { section > div, section > pre { max-height: none; } }\n";

#endif
