"""OpenDocument texts and spreadsheets."""

from containers import zipped

NAMESPACE = 'xmlns="urn:oasis:names:tc:opendocument:xmlns:office:1.0"'
STYLES = """<styles>
    <style name="Hidden" family="text"><text-properties display="none"/></style>
    <style name="Child" family="text" parent-style-name="Hidden"/>
    <style name="White" family="text"><text-properties color="#ffffff"/></style>
    <style name="Dark" family="table-cell"><cell-properties background-color="#1f3864"/></style>
    <style name="Up" family="text"><text-properties text-position="super 58%"/></style>
    <style name="Out" family="table-cell"><text-properties text-line-through-style="solid"/></style>
    <style name="Off" family="table"><table-properties display="false"/></style>
    <style name="Columns" family="paragraph"><paragraph-properties><tab-stops><tab-stop/><tab-stop/>
    <tab-stop/></tab-stops></paragraph-properties></style>
    <style name="Row" family="paragraph" parent-style-name="Columns"/>
    <list-style name="L"><list-level-style-number level="1" num-format="1" num-suffix="."/>
    <list-level-style-number level="2" num-format="a" display-levels="2"/></list-style></styles>"""


def opendocument(kind, body, master=""):
    pages = f'<master-styles><master-page name="Standard">{master}</master-page></master-styles>'
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<content {NAMESPACE}><body><{kind}>{body}</{kind}></body></content>",
            "styles.xml": f"<document-styles>{STYLES}{pages}</document-styles>",
        }
    )


def cell(text, attributes=""):
    return f"<table-cell {attributes}>{text and f'<p>{text}</p>'}</table-cell>"


def row(*cells, attributes=""):
    return f"<table-row {attributes}>{''.join(cells)}</table-row>"


def test_white_text_is_read_on_a_dark_cell_only(read):
    cells = [
        cell(f'<span style-name="White">{n}</span>', f'style-name="{n}"') for n in ["a", "Dark"]
    ]
    assert read.text(opendocument("text", f"<table>{row(*cells)}</table>")) == "Dark\n"


def test_a_number_that_only_its_colour_shows_as_negative_gets_a_sign(read):
    cells = [cell(shown, 'value="-5"') for shown in ["5,00 €", "(5)", "5 CR"]]
    body = f"<table>{row(*cells)}</table>"
    assert read.text(opendocument("spreadsheet", body)) == "-5,00 €  (5)  5 CR\n"


def test_a_text(read):
    body = f"""<forms><form><checkbox id="c" current-state="checked" label="Paid"/></form></forms>
        <tracked-changes><changed-region><deletion><p>old</p></deletion></changed-region>
        </tracked-changes><section display="none"><p>old</p></section>
        <p>Total<tab/><frame><text-box><p>Box</p></text-box></frame>34<span
        style-name="Up">95</span><span style-name="Child">old</span><annotation><p>old</p>
        </annotation><note><note-citation>1</note-citation><note-body><p>Net</p></note-body></note>
        </p><p><control control="c"/></p>
        <list style-name="L"><list-item><p>x</p><list><list-item><p>y</p></list-item></list>
        </list-item></list><table>{row(cell("a"), cell("b"))}</table>
        <list style-name="L" continue-numbering="true"><list-item><p>z</p></list-item></list>"""
    master = "<header><p>Top</p></header><footer><p>Foot</p></footer>"
    assert read.text(opendocument("text", body, master)) == (
        "Top\n\nTotal  34.95 [1]\nBox\n[x] Paid\n1. x\n1.a y\na  b\n2. z\n\n[1] Net\n\nFoot\n"
    )


def test_a_spreadsheet(read):
    columns = '<table-column/><table-column visibility="collapse" number-columns-repeated="2"/>'
    rows = [
        row(cell("19%", 'value-type="percentage" value="0.19"'), cell("old"), cell(""), cell("b")),
        row(cell("old"), attributes='visibility="filter"'),
        row(cell("c", 'number-columns-repeated="5"'), attributes='number-rows-repeated="2"'),
        row(cell("old", 'style-name="Out"'), cell("", 'value-type="float" value="7"') * 4),
    ]
    body = f'<table name="A">{columns}{"".join(rows)}</table>'
    body += f'<table name="B" style-name="Off">{row(cell("old"))}</table>'
    body += f'<table name="C">{row(cell("d"))}</table>'
    master = "<footer><p>Page <page-number>1</page-number></p></footer>"
    assert read.text(opendocument("spreadsheet", body, master)) == (
        "Sheet: A\n19%  b\nc  c  c\nc  c  c\n_  7  7\n\fSheet: C\nd\n"
    )


def test_repeats_cost_nothing_when_empty_and_are_limited_when_not(read):
    def sheet(text):
        wide = cell(text, 'number-columns-repeated="16384"')
        filler = row(wide, attributes='number-rows-repeated="2000000000"')
        return opendocument("spreadsheet", f"<table>{filler * 200}{row(cell('end'))}</table>")

    assert read.text(sheet("")) == "end\n"
    assert read.one(sheet("x" * 100))["error"]["code"] == "too_long"


def test_a_flat_file(read):
    source = f"<document {NAMESPACE}><body><text><p>Total 5</p></text></body></document>"
    assert read.text(source.encode()) == "Total 5\n"


def test_a_presentation_is_refused(read):
    assert "presentation" in read.one(opendocument("presentation", ""))["error"]["message"]


def test_tabs_pass_empty_cells_only_at_the_stops_of_a_table(read):
    rows = ["Date|Text|Out|In", "1 May|Rent|5|", "2 May|Pay||9", "||3<line-break/>|x"]
    body = "".join(f'<p style-name="Row">{row}</p>' for row in rows) + "<p>Name||Date</p>"
    assert read.text(opendocument("text", body.replace("|", "<tab/>"))).splitlines() == [
        "Date  Text  Out  In",
        "1 May  Rent  5",
        "2 May  Pay  _  9",
        "_  3",
        "x",
        "Name  Date",
    ]
