"""A real model's probabilities, from their upload to a gate."""

import pandas as pd
from playwright.sync_api import expect
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tests.support.page import next_page, wait_for_findings
from tests.support.reviews import GeneratedModel


def test_uploaded_probabilities_are_scored_ranked_and_gated(site, page):
    features, truth = load_breast_cancer(return_X_y=True)
    model = LogisticRegression().fit(features[::2, :2], truth[::2])
    features, truth = features[1::2, :2], truth[1::2]
    chances = model.predict_proba(features)
    content = pd.DataFrame(chances).add_prefix("proba_").rename_axis("id").to_csv()
    site.complete_table("p", ["id,reviewer", *(f"{n},{one}" for n, one in enumerate(truth))])

    page.goto("/new?project=p")
    page.get_by_label("Choose files").set_input_files(
        {"name": "logreg.csv", "mimeType": "text/csv", "buffer": content.encode()}
    )
    expect(page.get_by_label("Use of proba_1")).to_contain_text("Probability")
    with next_page(page):
        page.get_by_role("button", name="Score").click()
    site.work()

    page.goto("/projects/p?tab=confidence")
    wait_for_findings(page)
    roc_auc = f"ROC AUC is {roc_auc_score(truth, chances[:, 1]):.3f}"
    expect(page.locator("#analysis")).to_contain_text(roc_auc)
    expect(page.locator("#parameters")).to_contain_text("Recall to reach")

    page.goto("/projects/p?tab=gate")
    page.get_by_label("ROC AUC", exact=True).fill("0.999")
    with next_page(page):
        page.get_by_role("button", name="Check").click()
    expect(page.locator(".verdict").first).to_contain_text("Gate failed for 'logreg'")


def test_no_recall_is_asked_for_where_there_are_more_than_two_classes(site, page):
    site.complete_table("p", GeneratedModel(300).as_csv(range(300)).splitlines())

    page.goto("/projects/p?tab=confidence")
    wait_for_findings(page)

    expect(page.locator("#parameters")).to_contain_text("Precision to promise")
    expect(page.locator("#parameters")).not_to_contain_text("Recall to reach")
