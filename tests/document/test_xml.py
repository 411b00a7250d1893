"""E-invoices and other XML."""

import pytest

BASE64 = "JVBERi0x" * 100


def xml(root, namespace, paths):
    """A line "a/b/c attributes: text" is an element. It lies within the elements of the line before
    as far as they have the same names; a "+" starts another of the same name."""
    parts, around = [], []
    for line in paths.strip().splitlines():
        path, _, text = line.strip().partition(": ")
        *parents, leaf = path.split("/")
        while around != parents[: len(around)]:
            parts.append(f"</{around.pop()}>")
        for parent in parents[len(around) :]:
            around.append(parent.lstrip("+"))
            parts.append(f"<{around[-1]}>")
        parts.append(f"<{leaf}>{text}</{leaf.split()[0]}>")
    parts += [f"</{name}>" for name in reversed(around)]
    return f'<?xml version="1.0"?><{root} xmlns="{namespace}">{"".join(parts)}</{root}>'.encode()


@pytest.mark.parametrize("version", [1, 2])
def test_cii(read, version):
    def name(first, second):
        return first if version == 1 else second

    head = name("HeaderExchangedDocument", "ExchangedDocument")
    deal = name("SpecifiedSupplyChainTradeTransaction", "SupplyChainTradeTransaction")
    header, line = name("ApplicableSupplyChain", "ApplicableHeader"), name("SupplyChain", "Line")
    item, settlement = f"{deal}/IncludedSupplyChainTradeLineItem", f"{deal}/{header}TradeSettlement"
    seller = f"{deal}/{header}TradeAgreement/SellerTradeParty"
    sums = f"{settlement}/SpecifiedTradeSettlement{name('', 'Header')}MonetarySummation"
    source = f"""
        {head}/ID: R-7
        {head}/TypeCode: 381
        {head}/IssueDateTime/DateTimeString format="102": 20250521
        {item}/SpecifiedTradeProduct/Name: Tiles
        {item}/Specified{line}TradeDelivery/BilledQuantity unitCode="HUR": 2.500
        {item}/Specified{line}TradeAgreement/NetPriceProductTradePrice/ChargeAmount: 4.4000
        {item}/Specified{line}TradeAgreement/NetPriceProductTradePrice/BasisQuantity: 1.0
        {seller}/Name: Thorne &amp; Müller
        {seller}/PostalTradeAddress/PostcodeCode: 80333
        {seller}/PostalTradeAddress/LineOne: Weg 2
        {seller}/PostalTradeAddress/CityName: München
        {seller}/SpecifiedTaxRegistration/ID schemeID="VA": DE1
        {seller}/LoyaltyCardID: 9
        {settlement}/InvoiceCurrencyCode: EUR
        {settlement}/SpecifiedTradeAllowanceCharge/ChargeIndicator/Indicator: false
        {settlement}/SpecifiedTradeAllowanceCharge/ActualAmount: 1.00
        {sums}/LineTotalAmount: 11.00
        {sums}/TaxTotalAmount currencyID="EUR": 1.90
        {sums}/TaxTotalAmount currencyID="GBP": 1.60
        {sums}/GrandTotalAmount: 11.90
    """
    root = name("CrossIndustryDocument", "CrossIndustryInvoice")
    assert read.text(xml(root, "urn:un:unece", source)).splitlines() == [
        "Invoice number: R-7",
        "Document type: credit note",
        "Invoice date: 2025-05-21",
        "Seller name: Thorne & Müller",
        "Seller address: Weg 2, 80333, München",
        "Seller VAT number: DE1",
        "Seller loyalty card ID: 9",
        "Currency: EUR",
        "Allowance: amount 1.00",
        "Line item: name Tiles; quantity 2.5 hours; unit price 4.40",
        "Sum of line amounts: 11.00",
        "Total VAT: 1.90",
        "Total VAT in GBP: 1.60",
        "Total with VAT: 11.90",
    ]


@pytest.mark.parametrize("root", ["Invoice", "CreditNote"])
def test_ubl(read, root):
    source = f"""
        CustomizationID: urn:cen.eu:en16931:2017
        ID: R-7
        DocumentCurrencyCode: EUR
        AdditionalDocumentReference/ID: 4
        AdditionalDocumentReference/Attachment/EmbeddedDocumentBinaryObject: JVBERi0x
        AccountingCustomerParty/Party/PartyTaxScheme/CompanyID: DE2
        AccountingCustomerParty/Party/PartyTaxScheme/TaxScheme/ID: VAT
        LegalMonetaryTotal/PayableAmount currencyID="EUR": 11.90
        {root}Line/Item/Name: Tiles
        {root}Line/Item/ClassifiedTaxCategory/Percent: 19
        {root}Line/AllowanceCharge/ChargeIndicator: true
        {root}Line/AllowanceCharge/Amount: 2
        +{root}Line/Price/PriceAmount: 3
    """
    text = read.text(xml(root, f"urn:oasis:names:specification:ubl:schema:xsd:{root}-2", source))
    assert text.splitlines() == ["Document type: credit note"] * (root == "CreditNote") + [
        "Invoice number: R-7",
        "Currency: EUR",
        "Supporting document: number 4",
        "Buyer VAT number: DE2",
        "Line item: name Tiles; VAT rate 19%; charge (amount 2)",
        "Line item: unit price 3",
        "Amount due: 11.90",
    ]


def test_other_xml_is_labelled_by_its_names(read):
    source = f"""<?xml version="1.0" encoding="ISO-8859-1"?>
        <Invoice no="7"><to>Zoë <b>A</b></to><!-- old --><empty/><scan>{BASE64}</scan>
        <item><sku>1</sku><name><![CDATA[a<b]]></name></item><sum unit="EUR">5</sum></Invoice>"""
    assert read.text(source.encode("latin-1")).splitlines() == [
        "Invoice:  no: 7",
        "to: Zoë A",
        "item:  sku: 1  name: a<b",
        "sum: 5  unit: EUR",
    ]


def test_malformed_xml_is_refused_with_its_line(read):
    assert "line 2" in read.one(b'<?xml version="1.0"?>\n<a><b></a>')["error"]["message"]
    assert "nested" in read.one(b"<?xml version='1.0'?>" + b"<a>" * 5000)["error"]["message"]


def test_no_other_file_is_loaded(read, tmp_path):
    (tmp_path / "other.txt").write_text("secret")
    (tmp_path / "other.dtd").write_text('<!ENTITY e "secret">')
    declared = b'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>'
    assert "entities" in read.one(declared)["error"]["message"]
    assert read.text(b'<?xml version="1.0"?><!DOCTYPE a SYSTEM "other.dtd"><a>1&e;</a>') == "a: 1\n"


def test_an_empty_element_within_text_keeps_its_attributes(read):
    text = read.text(b'<?xml version="1.0"?><note>Pay <sum value="5.00"/> now</note>')
    assert text.split() == ["note:", "Pay", "sum:", "value:", "5.00", "now"]
