"""Payoff tables as spreadsheets save them. Drill is worth 0.5 × −500 + 0.25 × 1,200 + 0.25 × 2,000.5."""

import datetime
import zipfile

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from dtree import DtreeError, FileError, LimitError, load, solve
from dtree.files import grid
from dtree.files.table_numbers import read_number

CLEAN = "Action,Dry,Wet,Rich\nProbability,0.5,0.25,0.25\nDrill,-500,1200,2000.5\nSell,100,100,100\n"
PAYOFFS = {"Drill": {"Dry": -500, "Wet": 1200, "Rich": 2000.5}, "Sell": {"Dry": 100, "Wet": 100, "Rich": 100}}
ROWS = [[c if c.isalpha() else float(c) for c in line.split(",")] for line in CLEAN.splitlines()]
SURVEY = [["", "Good", "Bad"], ["Dry", 0, 1], ["Wet", 1, 0], ["Rich", 1, 0]]
INFORMED = 0.5 * 100 + 0.25 * 1200 + 0.25 * 2000.5


@pytest.fixture
def csv(tmp_path):
    def write(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def xlsx(tmp_path):
    def write(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


def with_sheet_xml(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["xl/worksheets/sheet1.xml"] = change(parts["xl/worksheets/sheet1.xml"])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("Drill,", '"Drill" ,'),
        "sep=|\n" + CLEAN.replace(",", "|"),
        "Oil, or not\n\nExported,2024\n" + CLEAN + "\n,,,\nSource: a guess\n",
        "\n" + "".join(f",{line.replace(',', ',,', 2)},\n\n" for line in CLEAN.splitlines()),
        CLEAN.replace("Probability,0.5,0.25,0.25", "PRIOR,50%,25 %,1/4"),
        CLEAN.replace("Probability,0.5,0.25,0.25", "Probability (%),50,25,25"),
        CLEAN.replace("Probability,0.5,0.25,0.25", "p,.5,.25,rest"),
        CLEAN.replace("-500,1200,2000.5", '($500),"$1,200","$2,000.50"'),
        CLEAN.replace("-500", "−500"),
        "Action;Dry;Wet;Rich\nP(state);0,5;0,25;0,25\nDrill;500- €;1.200 €;2\u202f000,5 €\nSell;100;100;1e2",
        "State,Prior,Drill,Sell\nDry,0.5,-500,100\nWet,0.25,1200,100\nRich,0.25,2000.5,100\nSum,1\nEMV,,550",
        "Probability,0.5,0.25,0.25\n,Dry,Wet,Rich\nDrill,-500,1200,2000.5\nSell,100,100,100\n",
        "Rich,Wet,Dry,Action\n0.25,0.25,0.5,Probability\n2000.5,1200,-500,Drill\n100,100,100,Sell\n",
        ",Dry,Wet,Rich,EMV,Owner\nDrill,-500,1200,2000.5,550,us\nSell,100,100,100,100,\np,0.5,0.25,0.25\n",
    ],
)  # fmt: skip
def test_every_way_of_saving_gives_the_clean_table(csv, text):
    model = load(csv(text))
    assert model.table.payoffs == PAYOFFS
    assert solve(model).value == approx(550.125)


def test_the_title_and_the_currency_are_kept(csv):
    model = load(csv("Oil rights\n" + CLEAN.replace("1200", "£1200")))
    assert (model.title, model.unit) == ("Oil rights", "£")


def test_a_fraction_stays_exact(csv):
    model = load(csv(",A,B,C\np,1/3,1/3,1/3\nGo,3,6,9"))
    assert (model.table.state.p["A"], solve(model).value) == ("1/3", 6)


def test_a_table_with_no_probabilities_has_a_bare_state(csv):
    table = load(csv(CLEAN.replace("Probability,0.5,0.25,0.25\n", ""))).table
    assert (table.state, table.payoffs) == ("State", PAYOFFS)


@pytest.mark.parametrize("corner", ["", "Loaves", "Order / Demand"])
def test_states_and_actions_may_be_numbers(csv, corner):
    solution = solve(load(csv(f"{corner},10,20\nProbability,0.5,0.5\n10,30,30\n20,10,60\n")))
    assert (solution.value, solution.best) == (35, ("20",))


def test_p_is_an_action_beside_a_row_of_probabilities(csv):
    assert solve(load(csv(",A,B\nP,4,6\nQ,1,1\nProbability,0.5,0.5"))).best == ("P",)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("1200", ""), "cell C3: this payoff is empty"),
        (CLEAN + "Option 3: wait\n", "cell B5: this payoff is empty"),
        (CLEAN.replace("1200", "-"), 'cell C3: the payoff "-" is not a number'),
        (CLEAN.replace("1200", "12k"), 'cell C3: the payoff "12k" is not a number'),
        (CLEAN.replace("1200", "NaN"), 'cell C3: the payoff "NaN" is not a number'),
        (CLEAN.replace("1200", "1e999"), "cell C3: inf is not a usable amount"),
        (CLEAN.replace("1200", "1/0"), "cell C3: .* divides by zero"),
        (CLEAN.replace("1200", "1,200"), 'cell E3: "2000.5" has no name above it'),
        (
            CLEAN.replace("1200", '"12,5"'),
            '"12,5" in cell C3 needs a decimal comma',
        ),
        (";A;B\nGo;1,200;5\n", 'cell B2: "1,200" could be 1200 or 1.2'),
        (";A;B\np;0,5;0,5\nGo;$1,200;5\n", '"\\$1,200" in cell B3 needs a decimal point'),
        (CLEAN.replace("1200", "$1200").replace("-500", "-500 €"), "cell C3: .* is in \\$, but .* in €"),
        (CLEAN.replace("0.5,", "0.4,"), "cell B2 to D2: probabilities add up to 0.9"),
        (CLEAN.replace("0.5,", "50,"), "cell B2: the probability is 50"),
        (CLEAN.replace("Probability", "Odds"), 'cell A2: the payoffs of "Odds" look like probabilities'),
        (CLEAN + "Prior,1,0,0", "cell A5: .* both head probabilities"),
        (CLEAN + "Sell,1,2,3", 'cell A5: the action "Sell" is also in cell A4'),
        (CLEAN + "Total,-400,1300,2100.5", 'cell A5: "Total" seems to sum up'),
        (CLEAN + "Best,100,1200,2000.5", 'cell A5: "Best" seems to sum up'),
        ("Option A,1,2\nOption B,3,4\n", "cell A1: this row could be a header or payoffs"),
        (',A,Notes\nGo,1,"deep\nStay,2,\n', "line 3: this is not valid CSV"),
        (",A,B,Notes\nGo,1,200,5\nStay,2,3\n", "cell D3: this payoff is empty"),
        ("Action,Dry,Wet\n", "no table of numbers"),
        ("", "the file is empty"),
    ],
)
def test_what_is_in_doubt_is_refused_at_its_cell(csv, text, words):
    with pytest.raises(DtreeError, match=words):
        load(csv(text))


@pytest.mark.parametrize(
    "text", ["1½", "10²", "1 1/2", "--5", "(-5)", "1,2,3", "5 6", "1.2.3", "$5 to $6", "1-2"]
)
def test_near_numbers_are_not_numbers(text):
    assert read_number(text) is None


@given(st.integers(-(10**11), 10**11), st.sampled_from(["", ",", " ", "'"]), st.booleans())
def test_any_amount_of_money_reads_back(cents, gap, continental):
    text = f"{abs(cents) / 100:,.2f}".replace(",", gap)
    text = text.translate(str.maketrans(",.", ".,")) if continental else text
    number = read_number(f"({text} €)" if cents < 0 else f"€{text}")
    assert number.readings == {"," if continental else ".": cents / 100}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_not_guessed(csv, encoding):
    path = csv(CLEAN.replace("Drill", "Forér"), encoding=encoding)
    with pytest.raises(FileError, match=r"(?s)not UTF-8.*--encoding"):
        load(path)
    assert solve(load(path, encoding=encoding)).best == ("Forér",)


@pytest.mark.parametrize(
    ("text", "cost"),
    [
        (",Good,Bad\nDry,0,1\nWet,1,0\nRich,1,0", 0),
        ("Cost;12,5\nResult;rich;DRY;Wet\nGood;100%;0%;1\nBad;0;1;0\nTotal;1;1;1", 12.5),
        (",Dry,Wet,Rich\nDry,1,0,0\nWet,0,1,1\nRich,0,0,0\nFee,$3", 3),
    ],
)
def test_a_file_of_likelihoods_adds_an_experiment(csv, text, cost):
    solution = solve(load(csv(CLEAN), likelihoods=csv(text, "Survey.csv")))
    assert (solution.value, solution.best) == (approx(INFORMED - cost), ("Survey",))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (",Good,Bad\nDry,0,1\nWett,1,0\nRich,1,0", '(?s)cell A3: "Wett" is not a state.*"Wet"'),
        (",Good,Bad\nDry,0,1\nWet,1,0", '"Rich" has no likelihoods'),
        (",Good,Bad\nDry,0.2,0.8\nWet,0.4,0.1\nRich,0.4,0.1", "cell B3 to C3: probabilities add up to 0.5"),
        (",Dry,Wet,Rich\nDry,.8,.2,0\nWet,0,.8,.2\nRich,.2,0,.8", "either could be the results"),
        (",Good,Bad\nDry,0,1\nWet,1,0\nRich,1,0\nCost,-3", "cell B5: the cost is -3"),
    ],
)
def test_faulty_likelihoods_are_refused_in_their_own_file(csv, text, words):
    with pytest.raises(DtreeError, match=words) as caught:
        load(csv(CLEAN), likelihoods=[csv(text, "survey.csv")])
    assert caught.value.file.endswith("survey.csv")


def test_further_sheets_are_experiments_and_notes_are_passed_over(xlsx):
    model = load(xlsx(Notes=[["Made for class"], ["Version", 3]], Survey=SURVEY, Payoffs=ROWS, Empty=[]))
    assert model.table.payoffs == PAYOFFS
    assert (solve(model).value, solve(model).best) == (approx(INFORMED), ("Survey",))


def test_a_second_table_is_refused_until_sheets_are_named(xlsx):
    path = xlsx(Payoffs=ROWS, Regret=[ROWS[0], ["Drill", 600, 0, 0]], Survey=SURVEY)
    with pytest.raises(DtreeError, match=r"(?s)sheet Regret.*--sheet"):
        load(path)
    assert solve(load(path, sheets=["payoffs", "Survey"])).value == approx(INFORMED)


def test_a_fraction_that_became_a_date_is_explained(xlsx):
    with pytest.raises(FileError, match=r"(?s)cell B2.*turns a typed 1/3 into a date"):
        load(xlsx(Payoffs=[ROWS[0], ["p", datetime.date(2024, 1, 3), 0.5, 0.5], *ROWS[2:]]))


def test_a_formula_that_was_never_calculated_is_not_read_as_zero(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([*ROWS, ["Wait", "=B3/2", 1, 1]]):
            sheet.write_row(number, 0, row)
    with pytest.raises(FileError, match=r"(?s)cell B5.*no saved value"):
        load(tmp_path / "book.xlsx")


def test_a_claim_of_a_million_empty_rows_costs_nothing(xlsx):
    path = with_sheet_xml(xlsx(Payoffs=ROWS), lambda xml: xml.replace(b'"A1:D4"', b'"A1:XFD1048576"'))
    assert load(path).table.payoffs == PAYOFFS


def test_a_row_far_beyond_any_sheet_is_refused(xlsx, monkeypatch):
    monkeypatch.setattr(grid, "MAX_EMPTY_CELLS", 10_000)
    far = b'<row r="2000000000"/></sheetData>'
    with pytest.raises(LimitError, match="10,000 empty cells"):
        load(with_sheet_xml(xlsx(Payoffs=ROWS), lambda xml: xml.replace(b"</sheetData>", far)))


def test_a_row_of_millions_of_cells_is_refused(xlsx):
    row = b"<row>" + b"<c/>" * 2_000_000 + b"</row></sheetData>"
    with pytest.raises(LimitError, match="XML tags"):
        load(with_sheet_xml(xlsx(Payoffs=ROWS), lambda xml: xml.replace(b"</sheetData>", row)))


def test_a_calculated_formula_counts_as_its_value(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.calc_on_load = False
        sheet = book.add_worksheet()
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
        sheet.write_formula("C3", "=12*B4", None, 1200)
    assert load(tmp_path / "book.xlsx").table.payoffs == PAYOFFS


def test_a_workbook_that_unpacks_too_far_is_refused(xlsx):
    with pytest.raises(LimitError, match="unpacks to more than 20 MB"):
        load(with_sheet_xml(xlsx(Payoffs=ROWS), lambda xml: xml + b" " * 21_000_000))


@pytest.mark.parametrize(
    ("name", "words"), [("a.xlsx", "not a readable .xlsx"), ("a.ods", "Save it as .xlsx")]
)
def test_other_containers_are_refused(csv, name, words):
    with pytest.raises(FileError, match=words):
        load(csv(CLEAN, name))
