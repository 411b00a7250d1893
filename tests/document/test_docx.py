"""Word documents as they print."""

import re

import pytest
from containers import blank_png, open_xml


def w(root, content):
    """Puts elements and attributes in Word's namespace."""
    source = re.sub(r"(</?| (?=\w+='))", r"\1w:", f"<{root}>{content}</{root}>")
    return source.replace(">", " xmlns:w='w'>", 1)


def docx(body, files=None, **parts):
    related = {name: w(name, content) for name, content in parts.items()}
    return open_xml("word/document.xml", w("document", f"<body>{body}</body>"), related, files)


def r(text, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def p(*runs, properties=""):
    content = "".join(run if run.startswith("<") else r(run) for run in runs)
    return f"<p><pPr>{properties}</pPr>{content}</p>"


def row(*cells, properties=""):
    content = "".join(f"<tc>{cell if cell.startswith('<') else p(cell)}</tc>" for cell in cells)
    return f"<tr><trPr>{properties}</trPr>{content}</tr>"


def field(kind, content=""):
    return f"<r><fldChar fldCharType='{kind}'>{content}</fldChar></r>"


def form(data):
    return field("begin", f"<ffData>{data}</ffData>") + field("end")


BOX = f"<txbxContent>{p('Box')}</txbxContent>"
WHITE, DARK = "<color val='FFFFFF'/>", "<shd val='clear' fill='1F3864'/>"
SHOWN = {
    "runs": (p("Total", "<r><tab/></r>", "85", "5.95", "<r><br/></r>", "a"), "Total  855.95\na"),
    "changes": (
        p(f"<del>{r('1')}</del><ins>{r('2')}</ins><moveFrom>{r('3')}</moveFrom>"),
        "2",
    ),
    "hidden": (p(r("1", "<vanish/>"), r("2", "<strike/>"), r("3", "<strike val='0'/>")), "3"),
    "tab stops": (
        p("a", "<r><tab/><tab/></r>", "1", properties="<tabs><tab/><tab/><tab/></tabs>")
        + p("b", "<r><tab/><tab/></r>", "2"),
        "a  _  1\nb  2",
    ),
    "minus": (p("<r><sym font='Symbol' char='F02D'/></r>", "5"), "-5"),
    "fraction": (p(f"<oMath><f><num>{r('1')}</num><den>{r('2')}</den></f></oMath>"), "1/2"),
    "colours": (
        p(r("1", WHITE), r("2", "<sz val='2'/>"), r("3", "<highlight val='black'/>"), "4")
        + p(r("5", WHITE), properties=DARK)
        + f"<tbl>{row(f'<tcPr>{DARK}</tcPr>' + p(r('6', WHITE)), p(r('7', WHITE)))}</tbl>",
        "4\n5\n6",
    ),
    "white on a shape": (p("<r><anchor behindDoc='1'/></r>", r("1", WHITE)), "1"),
    "small cents": (p(r("34", "<sz val='24'/>"), r("95", "<sz val='14'/>")), "34.95"),
    "cents in two runs": (p("34", *(r(n, "<position val='8'/>") for n in "95")), "34.95"),
    "cents": (p("34", r("95", "<vertAlign val='superscript'/>")), "34.95"),
    "fields": (
        p(field("begin"), "<r><instrText>IF</instrText></r>", field("begin"), field("separate"))
        + p("inner", field("end"), field("separate"), "result", field("end")),
        "result",
    ),
    "forms": (
        p(form("<checkBox><default val='0'/><checked/></checkBox>"), "A")
        + p("<sdt><sdtContent>" + r("☐") + "</sdtContent></sdt>", " B")
        + p("<r><sym font='Wingdings' char='F0FE'/></r>", "C")
        + p(form("<ddList><result val='1'/><listEntry val='D'/><listEntry val='E'/></ddList>")),
        "[x] A\n[ ] B\n[x] C\nE",
    ),
    "text box": (
        p(
            "To",
            f"<r><AlternateContent><Choice>{BOX}</Choice><Fallback>{BOX}</Fallback>"
            "</AlternateContent></r>",
            "tal",
        ),
        "Total\nBox",
    ),
    "table": (
        f"<tbl>{row('a', 'b', 'c')}{row('old', '1', properties='<del/>')}{row('d', '', 'e')}"
        + row("<tcPr><gridSpan val='2'/></tcPr>" + p("f"), "g")
        + "</tbl>",
        "a  b  c\nd  _  e\nf  g",
    ),
}


@pytest.mark.parametrize("name", SHOWN)
def test_shown(read, name):
    body, text = SHOWN[name]
    assert read.text(docx(body)) == text + "\n"


def test_styles_hide_text(read):
    styles = "<style styleId='A'><rPr><vanish/></rPr></style>"
    styles += "<style styleId='B'><basedOn val='A'/></style>"
    styles += "<style styleId='C'><basedOn val='C'/></style>"
    body = p(r("1", "<rStyle val='B'/>"), r("2", "<rStyle val='C'/>"))
    body += p("3", r("4", "<vanish val='0'/>"), properties="<pStyle val='A'/>")
    assert read.text(docx(body, styles=styles)) == "2\n4\n"


def test_lists_are_numbered(read):
    numbering = (
        "<abstractNum abstractNumId='0'><lvl ilvl='0'><start val='3'/><lvlText val='%1.'/></lvl>"
        "<lvl ilvl='1'><numFmt val='lowerLetter'/><lvlText val='%1(%2)'/></lvl></abstractNum>"
        "<num numId='1'><abstractNumId val='0'/></num><num numId='2'><abstractNumId val='0'/>"
        "<lvlOverride ilvl='0'><startOverride val='1'/></lvlOverride></num>"
    )
    body = "".join(
        p("x", properties=f"<numPr><ilvl val='{level}'/><numId val='{number}'/></numPr>")
        for number, level in [(1, 0), (1, 1), (1, 1), (1, 0), (1, 1), (2, 0), (2, 0), (0, 0)]
    )
    lines = read.text(docx(body, numbering=numbering)).splitlines()
    assert lines == ["3. x", "3(a) x", "3(b) x", "4. x", "4(a) x", "1. x", "2. x", "x"]


def test_headers_footers_and_notes(read):
    references = "<headerReference type='default' id='top'/><footerReference id='foot'/>"
    references += "<headerReference type='first' id='off'/><headerReference type='even' id='off'/>"
    body = p("475", "<r><footnoteReference id='5'/></r>") + f"<sectPr>{references}</sectPr>" * 2
    notes = f"<footnote id='4'>{p('Unused')}</footnote><footnote id='5'>{p('Net')}</footnote>"
    file = docx(body, top=p("Top"), foot=p("Foot"), off=p("Off"), footnotes=notes)
    assert read.text(file) == "Top\n\n475 [1]\n\n[1] Net\n\nFoot\n"


def test_a_pasted_scan_is_a_document_and_an_illustration_is_not(read):
    files = {"word/media/image1.png": blank_png(700, 700)}
    assert read.one(docx(p(""), files), "--no-ocr")["id"] == "file/image1.png"
    assert read.text(docx(p("Text"), files)) == "Text\n"


def test_a_damaged_part_is_an_error(read):
    assert "word/document.xml" in read.one(docx("<p>"))["error"]["message"]
