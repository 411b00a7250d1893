"""A template gives jinja2's output or an error, and within bounds."""

import os
import random

import pytest
from chat_oracle import render
from fixture_models import helper
from vocabulary_models import run_lines

VARIABLES = {
    "s": " a,b \xe9\u3000",
    "n": 3,
    "z": None,
    "l": ["x", "", "y z"],
    "d": {"role": "user", "items": 2, "k": [1]},
    "ms": [{"role": "system", "content": " S\n"}, {"role": "user", "content": "U", "k": 1}],
}


def ours(templates):
    cases = [{"template": template, "variables": VARIABLES} for template in templates]
    return run_lines([helper("text/render")], cases)


def theirs(template):
    try:
        return render(template, VARIABLES)
    except Exception:
        return None


FOLLOWED = [
    "a\r\n  {% if n %}\n b\n  {%+ endif +%}\n  {# c #}\n{{- s -}}  \n x {# d -#}\n\n",
    r"""{{ 'a\n\t\x41\u00e9\101\\' "b'" }}{{ {'a': {'b': 1}}.a.b }}{{ l.0 }}""",
    "{{ -7 // 2 }} {{ -7 % 2 }} {{ 1 + 2 * 3 ~ 4 if 0 else 1 < 2 <= 2 }} {{ not 1 in [2] }}",
    "{% for m in ms[::-1] if m.content %}{{ loop.index }}{{ loop.last }}{{ m.role }}{% endfor %}",
    "{% set a = 1 %}{% for i in l %}{{ a }}{% set a = 2 %}{{ a }}{% endfor %}{{ a }}",
    "{% set ns = namespace(a=0) %}{% for i in range(9, 0, -2) %}{% if i == 7 %}{% continue %}"
    "{% elif i < 3 %}{% break %}{% endif %}{% set ns.a = ns.a + i %}{% endfor %}{{ ns.a }}",
    "{% macro f(a, b=2) %}{{ a }}{{ b }}{{ n }}{{ i }}{% if a %}{{ f(a - 1, b=a) }}{% endif %}"
    "{% endmacro %}{% for i in [1] %}{{ f(2) | length }}{{ f(1, 5) }}{% endfor %}",
    "{% set t | upper %}a{{ n }}{% endset %}{{ t }}{% filter trim %} b {% endfilter %}",
    "{% for k, v in d.items() %}{{ k }}{{ v | tojson }}{% else %}x{% endfor %}{{ d['items'] }}",
    "{{ ms | selectattr('role', 'equalto', 'user') | map(attribute='content') | join('-') }}",
    "{{ s.split(',')[-1].rstrip() }}{{ s.split() | tojson }}{{ s | replace('a', 'b') | trim }}",
    "{{ '07' | int + 1 }}",
    "{{ u is defined }}{{ u | default('x') }}{{ z }}{{ d.get('u') }}{{ s[1:-1] }}{{ s[5] }}",
    "{{ strftime_now('%a %d %B %Y, %-d') }}{{ 'user' | capitalize }}{{ ms[1] == ms[-1] }}",
]


def test_what_templates_use():
    assert ours(FOLLOWED) == [{"text": render(template, VARIABLES)} for template in FOLLOWED]


ATOMS = r"s n z l d ms u a b ns.v 0 1 2 -1 true none '' 'a' ',' 'role' '\n' [] (1,'a')"
UNARY = r"""|trim |length |string |list |first |last |tojson |reverse |items |lower |capitalize
    |int |select |default('x') |d(1,true) |join |join(n) |replace('a','bb') |selectattr('k')|list
    |rejectattr('role','eq','user') |map(attribute='role')|join |map('trim')|list
    .role .k .items() .keys() .values() .get('k',5) .strip() .lstrip('a\x20') .split()
    .split(',',1) .split(none,1) .startswith('a') .endswith(('U','a')) .upper() .join(l)
    [0] [-1] [1:] [::-1] [:-2] [5:0:-2] ['role'] ['items']"""
TESTS = "defined none string mapping iterable sequence number boolean false odd integer"
BINARY = "+,+,-,~,~,*,//,%,==,!=,<,>=,in,not in,and,or"


class Generator:
    """Random templates, of which about half are valid."""

    def __init__(self, seed):
        self.pick = random.Random(seed).choice

    def expression(self, depth):
        if depth == 0:
            return self.pick(ATOMS.split())
        a, b, c = (self.expression(self.pick(range(depth))) for _ in range(3))
        unary, binary = self.pick(UNARY.split()), self.pick(BINARY.split(","))
        return self.pick(
            [
                f"({a}){unary}",
                f"{self.pick(['s', 'l', 'd', 'ms'])}{unary}",
                f"({a}{unary})|tojson",
                f"{a} {binary} {b}",
                f"({a} {binary} {b})",
                f"({a} is {self.pick(['', 'not '])}{self.pick(TESTS.split())})",
                f"{a} if {b} else {c}",
                f"(not {a})",
                f"[{a}, {b}][{c}]",
                f"f({a})",
            ]
        )

    def tag(self, content, marks="%%"):
        left, right = self.pick(["", "", "-", "+"]), self.pick(["", "", "-"])
        space = self.pick(["", "\n", "  ", "\n \t", "x ", "\n\n", "\xa0"])
        return f"{space}{{{marks[0]}{left} {content} {right}{marks[1]}}}"

    def statement(self, depth, in_loop):
        tag, value = self.tag, self.expression(self.pick([0, 1, 1, 2]))
        kind = self.pick(range(10 if depth else 5))
        if kind < 2:
            return tag(value, "{}")
        if kind == 2:
            return tag(f"set {self.pick(['a', 'b', 'ns.v'])} = {value}")
        if kind == 3:
            inner = ["loop.index0", "loop.last", "loop.previtem is defined", "a"]
            return tag(self.pick(inner), "{}") if in_loop else tag("note", "##")
        if kind == 4:
            return tag(self.pick(["break", "continue"])) if in_loop else tag("a ~ b", "{}")
        body = self.body(depth - 1, kind in (7, 8) or (in_loop and kind < 7))
        other = self.pick(["", tag("else") + self.body(0, False)])
        if kind < 7:
            return tag(f"if ({value})") + body + other + tag("endif")
        if kind == 9:
            return tag("set b") + body + tag("endset")
        items = self.pick(["l", "range(n)", "u", "l if a", f"({value})"])
        return tag(f"for a in {items}") + body + other + tag("endfor")

    def body(self, depth, in_loop):
        return "".join(self.statement(depth, in_loop) for _ in range(self.pick([1, 2])))

    def template(self):
        start = (
            "{% set ns = namespace(v=1) %}{% macro f(x) %}<{{ x is string }}{{ a }}>{% endmacro %}"
        )
        return start + self.body(2, False)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_random_templates():
    count = int(os.environ.get("JINJA_CASES", "250"))
    templates = [Generator(seed).template() for seed in range(count)]
    followed = 0
    for template, found in zip(templates, ours(templates), strict=True):
        if "text" in found:
            assert found["text"] == theirs(template), template
            followed += 1
        elif "not supported" not in found["error"] and "is undefined" not in found["error"]:
            assert theirs(template) is None, (template, found)
    assert followed > count / 2


DOUBLE = "{% set ns = namespace(v=V) %}{% for i in range(999) %}{% set ns.v = D %}{% endfor %}"


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{% set r = range(99999) %}{% for a in r %}{{ r|first }}{% endfor %}", "steps"),
        (DOUBLE.replace("V", "'a'").replace("D", "ns.v ~ ns.v"), "MiB"),
        (DOUBLE.replace("V", "1").replace("D", "[ns.v, ns.v]") + "{{ ns.v == ns.v }}", "deeply"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "deeply"),
        ("{{ " + "(" * 9999 + " }}", "deeply"),
        ("{{ 1" + " + 1" * 9999 + " }}", "deeply"),
        ("{{ range(10 ** 9) }}", "** is not supported"),
        (" " * 300_000, "256 KiB"),
        ("\n{% include 'x' %}", "line 2: this tag is not supported here: include"),
        ("{{ s | wordwrap }}", "the filter 'wordwrap' is not supported"),
        ("{{ s.title() }}", "the method 'title' is not supported"),
        ("{{ 1.5 }}", "the number 1.5 is not supported"),
        ("{{ u.k }}", "'u' is undefined"),
        ("{{ raise_exception('No\x1b system') }}", 'raises "No  system"'),
        ("{% if n %}", "expected endif"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(template, words):
    assert words in ours([template])[0]["error"]
