"""Excel workbooks as they are displayed."""

import pytest
from containers import open_xml

STYLES = """<styleSheet><numFmts><numFmt numFmtId="164" formatCode="&quot;£&quot;#,##0.00"/>
    <numFmt numFmtId="165" formatCode=";;;"/></numFmts><fonts><font/><font><strike/></font>
    <font><color rgb="FFFFFFFF"/></font><font><color indexed="9"/></font></fonts><fills><fill/>
    <fill><patternFill patternType="solid"><fgColor rgb="FF1F3864"/></patternFill></fill></fills>
    <cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="14"/><xf numFmtId="9"/><xf fontId="1"/>
    <xf numFmtId="165"/><xf fontId="2"/><xf fontId="3"/><xf fontId="2" fillId="1"/>
    </cellXfs></styleSheet>"""
STRINGS = """<sst><si><t>Total_x000D_  due</t><rPh><t>sound</t></rPh></si>
    <si><r><t>9</t></r><r><rPr/><t>34</t></r>
    <r><rPr><vertAlign val="superscript"/></rPr><t>95</t></r></si></sst>"""


def xlsx(sheets, settings="", files=None):
    """A sheet named Hidden is."""
    entries = "".join(
        f'<sheet name="{name}" id="{name}" state="{"hidden" if name == "Hidden" else "visible"}"/>'
        for name in sheets
    )
    parts = {name: f"<worksheet>{content}</worksheet>" for name, content in sheets.items()}
    workbook = f"<workbook><workbookPr {settings}/><sheets>{entries}</sheets></workbook>"
    parts |= {"styles": STYLES, "sharedStrings": STRINGS}
    return open_xml("xl/workbook.xml", workbook, parts, files)


def c(value, attributes=""):
    return f"<c {attributes}><v>{value}</v></c>"


def rows(*contents):
    return f"<sheetData>{''.join(f'<row>{content}</row>' for content in contents)}</sheetData>"


def test_cells_read_as_displayed(read):
    cells = {
        c(0, 't="s"'): "Total due",
        c(1, 't="s" s="4"'): "34.95",
        '<c s="1"><f>SUM(A1:A2)</f><v>1234.5</v></c>': "£1,234.50",
        c(45798, 's="2"'): "2025-05-21",
        c("2025-05-22T10:00:00", 's="2" t="d"'): "2025-05-22",
        c(0.19, 's="3"'): "19%",
        c(1, 't="b"'): "TRUE",
        c("#DIV/0!", 't="e"'): "#DIV/0!",
        c("007", 't="str"'): "007",
    }
    unseen = [c(5, 's="4"'), c(0, 's="4" t="s"'), c(5, 's="5"'), c(0, 's="5" t="s"')]
    assert read.text(xlsx({"A": rows(*cells, *unseen)})).splitlines() == list(cells.values())


def test_white_text_is_read_only_where_something_may_colour_its_cell(read):
    data = rows(c(1, 's="6"'), c(2, 's="7"'), c(0, 's="6" t="s"'), c(4, 's="8"'), c(5, 's="6"'))
    assert read.text(xlsx({"A": data + '<conditionalFormatting sqref="B1 A5:A6"/>'})) == "4\n5\n"


def test_a_merged_cell_covers_the_others(read):
    data = rows(c(1) + c(9) + c(2), c(9) + c(9) + c(3), c(4) + c(5) + c(6))
    merges = '<mergeCells><mergeCell ref="A1:B2"/></mergeCells>'
    assert read.text(xlsx({"A": data + merges})) == "1  2\n3\n4  5  6\n"


def test_the_1904_system(read):
    assert read.text(xlsx({"A": rows(c(44336, 's="2"'))}, 'date1904="1"')) == "2025-05-21\n"


def test_hidden_rows_columns_and_sheets_are_left_out(read):
    columns = '<cols><col min="2" max="3" hidden="1"/></cols>'
    data = rows(c(1) + c(9) + c(9) + c(2) + c(3, 'r="XFD1"'), c(4) + c(5, 'r="XFD2"'))
    data = data.replace("<row>", f'<row hidden="1">{c(9)}</row><row>', 1)
    document = read.one(xlsx({"A": columns + data, "Hidden": rows(c(9)), "B": "", "C": rows(c(6))}))
    assert document["text"] == "Sheet: A\n1  2  3\n4  _  5\n\fSheet: C\n6\n"
    assert len(document["pages"]) == 2


def test_headers_and_text_boxes(read):
    margins = '<oddHeader>&amp;L&amp;"Arial,Bold"&amp;12A&amp;&amp;B&amp;RNo. 7</oddHeader>'
    margins += "<oddFooter>&amp;CPage &amp;P of &amp;N</oddFooter>"
    files = {
        "xl/_rels/A.xml.rels": '<r><Relationship Type="x/drawing" Target="../xl/d.xml"/></r>',
        "xl/d.xml": "<wsDr><sp><txBody><p><r><t>Box</t></r></p></txBody></sp></wsDr>",
    }
    file = xlsx({"A": f"{rows(c(1))}<headerFooter>{margins}</headerFooter>"}, files=files)
    assert read.text(file) == "A&B  No. 7\n1\nBox\n"


def test_check_boxes_stand_in_their_rows(read):
    def box(row, state, label=""):
        data = f"<Anchor>1, 0, {row}, 0, 2, 0, {row + 1}, 2</Anchor>{state}"
        text = f"<textbox><div>{label}</div></textbox>"
        return f'<shape>{text}<ClientData ObjectType="Checkbox">{data}</ClientData></shape>'

    checked = "<Checked>1</Checked>"
    files = {
        "xl/_rels/A.xml.rels": '<r><Relationship Type="x/vmlDrawing" Target="d.vml"/></r>',
        "xl/d.vml": f"<xml>{box(4, checked, 'Gift<br>wrap')}{box(1, checked)}{box(0, '')}</xml>",
    }
    file = xlsx({"A": rows(c(1), c(2) + c(3, 'r="C2"'))}, files=files)
    assert read.text(file) == "1  [ ]\n2  [x]  3\n[x] Gift wrap\n"


def test_a_formula_without_its_value_is_reported(read):
    (warning,) = read.one(xlsx({"A": rows(c(1) + "<c><f>A1</f><v/></c>")}))["warnings"]
    assert (warning["code"], warning["page"]) == ("page_not_read", 1)


@pytest.mark.parametrize("sheet", [rows(c(2, 't="s"')), "<sheetData>"])
def test_damage_is_an_error(read, sheet):
    assert "damaged" in read.one(xlsx({"A": sheet}))["error"]["message"]
