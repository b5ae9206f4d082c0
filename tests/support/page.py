"""Reading the page as a person does, and projects that put it to the test."""

import csv
import io
from contextlib import contextmanager

from worker.samples import news, reviews, tickets

NARROW = {"width": 360, "height": 740}
TABS = ("overview", "labelers", "compare", "documents", "errors", "suspects", "gate", "runs")

# A table of 40 rows, and a model's predictions that are all right once its classes are named.
SENTIMENTS = [
    "id,reviewer,ana",
    *(f"{n},{s},{s}" for n, s in enumerate(["negative", "positive"] * 20)),
]
OTHER_VOCABULARY = ["id,answer", *(f"{n},LABEL_{n % 2}" for n in range(40))]


def percent(score):
    return f"{score:.1%}"


@contextmanager
def next_page(page):
    """Wait until the page that the block opens has loaded.

    `expect_navigation` ends too early, since it also ends when a script rewrites the address.
    """
    page.wait_for_load_state()
    with page.expect_event("load"):
        yield


def wait_for_findings(page):
    """On a busy machine, any tab may show its progress first."""
    page.wait_for_load_state()
    page.locator("#working").wait_for(state="detached")


def headline(page):
    wait_for_findings(page)
    return page.locator(".headline .figure").all_inner_texts()[:4]


def headline_of(result):
    return [percent(result["scores"][name]) for name in ("accuracy", "precision", "recall", "f1")]


def table(locator):
    """Each row of a table's body, as the texts of the cells that have one."""
    wait_for_findings(locator.page)
    return locator.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()).filter(Boolean))"
    )


def named_table(page, key):
    return page.locator(f'[data-table="{key}"]')


def matrix(page, name):
    return page.get_by_role("table", name=f"Confusion matrix of {name}")


def cell(page, name, truth, predicted):
    square = f'td[title^="Reviewer: {truth}\\a Labeler: {predicted}\\a "]'
    return matrix(page, name).locator(square).get_by_role("link")


def choose(page, menu, *names):
    page.locator("summary", has_text=menu).click()
    for name in names:
        page.get_by_role("checkbox", name=name, exact=True).check()
    with next_page(page):
        page.get_by_role("button", name="Apply").click()


def tab_links(page):
    return page.get_by_role("navigation", name="Views").get_by_role("link")


def open_tab(page, name):
    with next_page(page):
        tab_links(page).get_by_text(name, exact=True).click()


def download(page, name):
    """The file that the open tab's Download menu gives under this name."""
    if not page.locator("#download[open]").count():
        page.locator("#download summary").click()
    with page.expect_download() as started:
        page.locator("#download").get_by_role("link", name=name).click()
    return started.value.path().read_bytes()


def upload(name, lines):
    """A file for a file chooser."""
    return {"name": name, "mimeType": "text/plain", "buffer": "\n".join(lines).encode()}


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def answers_project(truth, id_="p", **labelers):
    """One question in one document. Each keyword is a labeler, with their answers."""
    versions = {name: {"answers": {"q": answers}} for name, answers in labelers.items()}
    return {
        "id": id_,
        "questions": [{"id": "q", "type": "single_choice"}],
        "documents": [{"id": "d", "reviewer": {"answers": {"q": truth}}, "labelers": versions}],
    }


def yes_and_no(rows, wrong=0):
    """Answers that alternate, of which the first `wrong` are the other way round."""
    return [("yes", "no")[(row + (row < wrong)) % 2] for row in range(rows)]


def reviews_project():
    return reviews.project()


def rows_project():
    return tickets.project() | {"id": "tickets"}


def spans_project():
    return news.project() | {"id": "news"}


def many_classes_project(classes=200, documents=1):
    """Class n is right once; class 7 is also taken for 8 five times, and class 90 for 3 twice."""
    truth = [*range(classes), *[7] * 5, *[90] * 2]
    predicted = [*range(classes), *[8] * 5, *[3] * 2]

    def version(numbers):
        return {"answers": {"intent": [f"intent-{number}" for number in numbers]}}

    return {
        "id": "intents",
        "questions": [{"id": "intent", "type": "dropdown"}],
        "documents": [
            {"id": f"doc-{n}", "reviewer": version(truth), "labelers": {"m": version(predicted)}}
            for n in range(documents)
        ],
    }


MARKUP = "<script>alert(1)</script>"


def awkward_project():
    """Names that are markup or formulas, ids that are paths, and text beyond 16-bit characters."""
    return {
        "id": "team a/été?#1",
        "name": f"{MARKUP} project",
        "questions": [{"id": "q:1/x", "type": "dropdown", "options": [MARKUP, "=1+1"]}],
        "label_sets": [{"id": "ner", "classes": ["PER", "LOC"]}],
        "documents": [
            {
                "id": 'a/b & "c"',
                "rows": ["<img src=x onerror=alert(1)>"],
                "text": "😀😀 <b>Ada Lovelace</b> left Oslo",
                "reviewer": {
                    "answers": {"q:1/x": [MARKUP]},
                    "spans": {"ner": [[6, 18, "PER"], [28, 32, "LOC"]]},
                },
                "labelers": {
                    '"><i>模型': {"answers": {"q:1/x": ["=1+1"]}, "spans": {"ner": [[6, 9, "PER"]]}}
                },
            }
        ],
    }
