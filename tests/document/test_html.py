"""HTML as a browser shows it."""

import base64
import html
import io

import pytest
from containers import blank_png
from pdf_writer import picture_of


def table(*rows):
    cells = ["<tr>" + "".join(f"<td>{cell}" for cell in row.split("|")) for row in rows]
    return f"<table>{''.join(cells)}</table>"


SHOWN = {
    "inline": ("<p>Tot<b>al</b> <i>1</i>\n <i>2</i><p>Next<br>line", "Total 1 2\nNext\nline"),
    "entities": (
        "<p>&euro;1&nbsp;2 &#128; &dollar;3 &copy &amp;lt; a < b",
        "€1 2 € $3 © &lt; a < b",
    ),
    "unseen characters": ("<p>In&shy;voice&#8203; &zwnj;&nbsp;&zwnj;7", "Invoice 7"),
    "preformatted": ("<pre>a     1\nb\t2</pre>", "a  1\nb  2"),
    "after the end": ("<html><body>a</body></html><p>b", "a\nb"),
    "no body tag": ("<title>t</title><main>a</main>", "a"),
    "office": (
        "<p><![if !supportLists]>1.<![endif]> a<!--[if mso]>b<![endif]--><o:p>c</o:p>",
        "1. ac",
    ),
    "script": ("<script>a('</b>x<?')</script><script src=a />b", "b"),
    "guarded style": ("<style>/*<![CDATA[*/ b{display:none} /*]]>*/</style><b>a</b>c", "c"),
    "foot": ("<table><tfoot><tr><td>b</tfoot><tbody><tr><td>a</table>", "a\nb"),
    "cents": ("<p>$34<sup>95</sup> 1.234<sup>50</sup> 7,<sup>10</sup>", "$34.95 1.234,50 7,10"),
    "marks": (
        "<p>475<sup>1</sup> 4.75<sup>12</sup> m<sup>2</sup> 1<sup>st</sup>",
        "475¹ 4.75¹² m² 1st",
    ),
    "list": ("<ol start=3><li><p>a<li>b<ol type=I><li value=4>c</ol></ol>", "3. a\n4. b\nIV. c"),
    "form": (
        "<form><input type=checkbox checked>A <input type=radio>B <input value=7>"
        "<input type=hidden value=8><select><option>C<option selected>D</select>",
        "[x] A [ ] B 7 D",
    ),
    "empty cells": (table("Item||Out|In", "a||1|", "b|||2"), "Item  Out  In\na  1\nb  _  2"),
    "spans": (
        "<table><tr><td rowspan=2>a<td>b<td>c<tr><td>d<td>e<tr><td colspan=2>f<td>g</table>",
        "a  b  c\n_  d  e\nf  g",
    ),
    "lines side by side": (table("Net<br>VAT|10<br>2"), "Net  10\nVAT  2"),
    "wrapped cell": (table("Blue<br>tiles|2|10"), "Blue tiles  2  10"),
    "layout": (table("To<br>Ada|" + table("a|1", "b|2", "c|3")), "To\nAda\na  1\nb  2\nc  3"),
    "flex": ("<div style=display:flex><span>Total</span><div>5</div>EUR</div>", "Total  5  EUR"),
    "grid": (
        "<div style='display:grid;grid-template-columns:repeat(2,1fr)'><b>a</b><b>1</b><b>c</b>2",
        "a  1\nc  2",
    ),
    "margins": ("<p>2<span style='margin-left:1em'>10</span>", "2 10"),
    "small cents": ("<p>34<small>95</small> <span style='font-size:9px'>20</span>25", "34.95 2025"),
    "generated": (
        "<style>b::before{content:'\\20ac'} b:after{content:' CR'} i:after{content:'\\f101'}"
        "</style><b>5</b><i></i>",
        "€5 CR",
    ),
    "escaped class": (
        "<style>.no{display:none} .md\\:on{display:block}</style><p class='no md:on'>a",
        "a",
    ),
    "xhtml": ("<?xml version='1.0'?><html><title/><div hidden=''/>a<br/>b</html>", "a\nb"),
    "new entities": ("<p>&lstrok;&ccaron;", "łč"),
    "labels beside a note": (
        table("Thanks|Net<br>VAT|10<br>2"),
        "Thanks  Net  10\n_  VAT  2",
    ),
    "labels beside an address": (
        table("To<br>Ada<br>York|No.<br>Due|7<br>May"),
        "To\nAda\nYork\nNo.  7\nDue  May",
    ),
    "a line without an amount": (table("a<br>b<br>c|1<br><br>3"), "a  1\nb\nc  3"),
    "shown again": (
        "<style>.a{display:none} p .a{display:inline}</style><p><b class=a>1</b></p>"
        "<p style='visibility:hidden;font-size:0'>x<b style='visibility:visible;font-size:9px'>2",
        "1\n2",
    ),
}


@pytest.mark.parametrize("name", SHOWN)
def test_shown(read, name):
    source, text = SHOWN[name]
    assert read.text(source.encode()) == text + "\n"


def test_what_does_not_show_is_left_out(read):
    styles = ["display: none", "visibility:hidden", "opacity:0", "font-size:0px", "left:-9999px"]
    styles += ["max-height:0;overflow:hidden", "text-decoration:line-through"]
    styles += ["color:#fff", "color:rgb(254,254,254)", "color:transparent", "background:black"]
    styles += [
        "font-size:.05em",
        "clip:rect(0,0,0,0)",
        "width:0;overflow:hidden",
        "left:-999px;top:auto",
    ]
    parts = [f"<div style='{style}'><b>old</b></div>" for style in styles]
    parts += [f"<{name}>old</{name}>" for name in ["script", "template", "del", "s", "dialog"]]
    parts += ["<p hidden>old</p><p class='a b'>old</p><p id=c>old</p><!-- old -->"]
    parts += [f"<p><{name} hidden><p>old</{name}>" for name in ["section", "main", "article"]]
    parts += ["<table><template><tr><td>old</template></table><dialog><p>old</dialog>"]
    parts += ["<font color=white>old</font><p data-a=b>old</p><ul><li><li>old</ul>"]
    rules = "p.b, #c, [data-a='b'], li:nth-child(2) { display:none }"
    head = f"<head><title>old</title><style>{rules}</style></head>"
    assert read.text(f"<html>{head}<body>{''.join(parts)}new".encode()) == "new\n"


@pytest.mark.parametrize(
    "before",
    [
        "<table bgcolor=#123><td>",
        "<div style='background:url(a.png)'>",
        "<div style='background-image:linear-gradient(red,blue)'>",
        "<div style='position:absolute'>",
        "<img style='position:absolute'><div>",
        "<link rel=stylesheet href=site.css><div class=dark>",
        "<style>div:not(.light){background:navy}</style><div>",
    ],
)
def test_white_text_is_read_where_it_may_show(read, before):
    assert read.text(f"<html>{before}<b style='color:white'>5</b>".encode()) == "5\n"


@pytest.mark.parametrize(
    "source",
    [
        "<!-- <meta charset=koi8-r> --><meta charset='ISO-8859-1'>é €".encode("cp1252"),
        "<meta http-equiv=content-type content='text/html;charset=latin9'>é €".encode("latin9"),
        "<meta charset=latin1>é €".encode("utf-16"),
        "<!DOCTYPE html>é €".encode(),
    ],
)
def test_charsets(read, source):
    assert read.text(source) == "é €\n"


def test_deep_nesting_is_read_or_refused_and_never_cut(read):
    assert read.text(b"<div>" * 900 + b"end") == "end\n"
    assert "nested" in read.one(b"<div>" * 5000 + b"end")["error"]["message"]


def framed(page):
    return f'<iframe srcdoc="{html.escape(page)}">old</iframe>'


def codes(document):
    return [warning["code"] for warning in document["warnings"]]


def test_a_frame_shows_its_own_page_under_its_own_styles(read):
    inner = "<style>b{display:none}</style><p>Tötal <b>old</b><i>7</i>" + framed("8 &amp; 9")
    page = f"<html><style>i{{display:none}}</style>a{framed(inner)}<b>z</b><p hidden>{framed('x')}"
    document = read.one(page.encode() + b"</html>")
    assert (document["text"], codes(document)) == ("a\nTötal 7\n8 & 9\nz\n", [])
    for _ in range(3):
        inner = framed(inner)
    assert codes(read.one(f"<html>{framed(inner)}</html>".encode())) == ["page_not_read"]


def data_url(kind, content):
    return f"data:{kind};base64,{base64.b64encode(content).decode().rstrip('=')}"


def test_a_scan_in_a_data_url_is_an_attachment_and_an_icon_is_not(read):
    file = io.BytesIO()
    picture_of(["Total amount due 578.40"], (600, 120)).save(file, "PNG")
    scan = f"<img src='{data_url('image/png', file.getvalue())}'>"
    icon = f"<img src='{data_url('image/png', blank_png(16, 16))}'>"
    page, picture = read(f"<html>Receipt{icon}{scan}<p hidden>{scan}</html>".encode())
    assert (page["text"], picture["id"]) == ("Receipt\n", "file/picture")
    assert picture["text"] == "Total amount due 578.40\n"
    alone = f"<html>Receipt{scan}</html>".encode()
    assert codes(read.one(alone, "--no-ocr")) == ["attachment_not_read"]


def test_other_files_in_data_urls_are_attachments(read):
    link = f"<a download=a.txt href='{data_url('text/plain', b'Total 7')}'></a>"
    documents = read(f"<html>{link}<object data='data:,Total%208'>old</object></html>".encode())
    assert [(document["id"], document["text"]) for document in documents] == [
        ("file/a.txt", "Total 7"),
        ("file/attachment", "Total 8"),
    ]


@pytest.mark.parametrize(
    ("page", "is_cut"),
    [
        ("<html><body><p>Total 123", True),
        ("<html><body><div><p>Total</p>", True),
        ("<p>Items<table><tr><td>1</td></tr>", True),
        ("<p>Total</p><p cla", True),
        ("<html lang=en><p>Total 123</p>", False),
        ("<p>Total <b>is</b> 1 < 2", False),
        ("<html><body><div><table><td>Total 123</BODY>", False),
    ],
)
def test_a_page_that_is_visibly_cut_short_warns(read, page, is_cut):
    assert codes(read.one(page.encode())) == ["page_not_read"] * is_cut
