"""A PDF with an e-invoice, and a schema that leaves the tiny model only the values wanted."""

from pathlib import Path

from document.pdf_writer import Pdf, text

MODEL = Path(__file__).resolve().parents[1] / "fixtures/qwen35/model.gguf"
XML = """<?xml version="1.0"?>
<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2">
<ID>R-1042</ID><IssueDate>2025-03-14</IssueDate><DocumentCurrencyCode>EUR</DocumentCurrencyCode>
<LegalMonetaryTotal><TaxInclusiveAmount currencyID="EUR">119.00</TaxInclusiveAmount>
</LegalMonetaryTotal></Invoice>"""
VALUES = {"invoice_number": "R-1042", "date": "2025-03-14", "total": 191.5}
DIFFERS = {"pointer": "/total", "code": "differs_from_xml", "xml_value": "119.00"}


def schema_for(values):
    properties = {key: {"const": value} for key, value in values.items()}
    return {"type": "object", "properties": properties, "required": list(values)}


def invoice():
    """The total stands on page 3, from x = 300 to 336 on the baseline y = 400."""
    pdf = Pdf().page(text(60, 780, "Invoice R-1042") + text(60, 760, "Date: 14.03.2025"))
    pdf.page(text(60, 780, "Terms and conditions"))
    pdf.page(text(60, 400, "Total") + text(300, 400, "191,50"))
    return pdf.attach(pdf.embed("factur-x.xml", XML)).bytes()


TOTALS = {"total": 191.5}


def several_invoices():
    """Another invoice on page 1, then that of the XML with its total on page 3."""
    pdf = Pdf().page(text(60, 780, "Invoice R-1041") + text(60, 400, "Total 7,00"))
    pdf.page(text(60, 780, "Invoice R-1042") + text(60, 760, "Date: 14.03.2025"))
    pdf.page(text(60, 400, "Total") + text(300, 400, "191,50"))
    return pdf.attach(pdf.embed("factur-x.xml", XML)).bytes()
