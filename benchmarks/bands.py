"""The classifier on `bands`: the tables of docs/methods/boosting.md. Cross-validation is on the training part alone."""

import csv
import time
from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from passerby.io.band_folders import find_bands, list_training_samples
from passerby.pipelines.classify import BandFeatures, ConfidenceFusion, TreeFusion
from passerby.pipelines.classify.crops import read_crops
from passerby.render.classifier_chart import draw_errors

BANDS = {"thermal": "uint8", "visible": "uint8"}


@dataclass(frozen=True)
class Part:
    crops: np.ndarray
    labels: np.ndarray
    groups: list[str]
    features: BandFeatures
    rows: np.ndarray


@cache
def parts(data, kind):
    """The training part and the test part."""
    with (data / "bands/groups.csv").open() as file:
        group_of = {row["file"]: row["group"] for row in csv.DictReader(file)}
    features, both = BandFeatures(kind), []
    for name in ("train", "test"):
        samples = list_training_samples(find_bands(data / "bands" / name))
        crops = read_crops(samples, BANDS, features.side_px)
        rows = features.transform(crops) if both else features.fit_transform(crops)
        groups = [group_of[sample.files["visible"].name] for sample in samples]
        both.append(Part(crops, np.array([sample.label for sample in samples]), groups, features, rows))
    return both


def band(name):
    return lambda rows: np.split(rows, 2, axis=1)[list(BANDS).index(name)]


def reduced(data):
    """Each band's Gabor features after PCA to 95%: those for training, and those for testing."""
    train, test = parts(data, "gabor")
    fitted = {name: PCA(0.95).fit(band(name)(train.rows)) for name in BANDS}
    return [{name: pca.transform(band(name)(part.rows)) for name, pca in fitted.items()} for part in (train, test)]


def percent(part, said):
    return 100 * float(np.mean(said == part.labels))


def scores(data, kind, classifier, columns=lambda rows: rows):
    train, test = parts(data, kind)
    held_out = cross_val_predict(classifier, columns(train.rows), train.labels, groups=train.groups, cv=GroupKFold(5))
    said = classifier.fit(columns(train.rows), train.labels).predict(columns(test.rows))
    return {
        "Cross-validated": percent(train, held_out),
        "The same, mean of classes": 100 * balanced_accuracy_score(train.labels, held_out),
        "Test": percent(test, said),
    }


def methods(bench):
    """Also draws the paper's figure 4."""
    test, curves = parts(bench.data, "gabor")[1], {}
    trees = [(f"`samme`, {name}", TreeFusion(), band(name)) for name in BANDS]
    trees += [("`late`", TreeFusion(2, "late"), np.asarray), ("`paper`", TreeFusion(2), np.asarray)]
    for name, classifier, columns in trees:
        yield {"Method": name} | scores(bench.data, "gabor", classifier, columns)
        said = (classifier.classes_[p.argmax(axis=1)] for p in classifier.staged_predict_proba(columns(test.rows)))
        curves[name.replace("`", "")] = [np.mean(labels != test.labels) for labels in said]
    draw_errors(axes := Figure(layout="constrained").subplots(), curves)
    save(axes, bench.work / "bands-rounds.png")
    yield {"Method": "`auto`"} | scores(bench.data, "backbone", ConfidenceFusion(2))


def readings(bench):
    errors = [{"band_error": "weighted"}, {"fused_error": "argmax"}]
    others = [errors[0] | errors[1], {"exponent": "beta"}, {"eta_factor": False}, {"band_weights": False}]
    for change in errors + others:
        name = ", ".join(f"`{key}={value}`" for key, value in change.items())
        yield {"Change": name} | scores(bench.data, "gabor", TreeFusion(2, **change))


def default_ablations(bench):
    for name, kind, classifier in (
        ("`--features gabor`", "gabor", ConfidenceFusion(2)),
        ("`--method paper --features backbone`", "backbone", TreeFusion(2)),
        ("`balanced=False`", "backbone", ConfidenceFusion(2, balanced=False)),
        ("`early_stopping=False`", "backbone", ConfidenceFusion(2, early_stopping=False)),
        ("both bands joined as one", "backbone", ConfidenceFusion(1, components=512)),
    ):
        yield {"Change": name} | scores(bench.data, kind, classifier)


def lost_bands(bench):
    """The default, trained on both bands."""
    train, test = parts(bench.data, "backbone")
    classifier = ConfidenceFusion(2).fit(train.rows, train.labels)
    for number, name in enumerate(BANDS):
        row = {"Band": name}
        for harm, gain in (("Missing", np.nan), ("Black", 0), ("Dimmed to 5%", 0.05)):
            crops = test.crops.copy()
            crops[:, number] = np.round(gain * crops[:, number])
            row[harm] = percent(test, classifier.predict(test.features.transform(crops)))
        yield row


def against_scikit_learn(bench):
    """The same features, 200 rounds and depth 4, on one thread and warm. Our time includes the binning."""
    (train, test), (known, unseen) = parts(bench.data, "gabor"), reduced(bench.data)
    TreeFusion(rounds=1).fit(known["thermal"], train.labels)
    for names in (["visible"], ["thermal"], list(BANDS)):
        ours = TreeFusion([known[name].shape[1] for name in names], "shared" if names[1:] else "late", energy=1)
        theirs = AdaBoostClassifier(DecisionTreeClassifier(max_depth=4), n_estimators=200, random_state=0)
        rows, new = (np.hstack([part[name] for name in names]) for part in (known, unseen))
        row, spent = {"Bands": " and ".join(names), "Features": rows.shape[1]}, []
        for who, classifier in (("Ours", ours), ("scikit-learn", theirs)):
            began = np.array([time.perf_counter(), time.process_time()])
            classifier.fit(rows, train.labels)
            spent.append([time.perf_counter(), time.process_time()] - began)
            row |= {f"{who}, s": f"{spent[-1][0]:.2f}", f"{who}, test": percent(test, classifier.predict(new))}
        yield row | dict(zip(("Times as fast", "By CPU time"), spent[1] / spent[0], strict=True))


def thermal_dimensions(bench):
    """The paper's figure 5, which it also draws."""
    (train, test), (known, unseen), rows = parts(bench.data, "gabor"), reduced(bench.data), []
    pca = PCA(128, svd_solver="full").fit(band("thermal")(train.rows))
    for count in (1, 2, 4, 8, 16, 32, 64, 128):
        thermal, new = (pca.transform(band("thermal")(part.rows))[:, :count] for part in (train, test))
        fused = TreeFusion([known["visible"].shape[1], count], energy=1)
        said = fused.fit(np.c_[known["visible"], thermal], train.labels).predict(np.c_[unseen["visible"], new])
        alone = TreeFusion(1, "late", energy=1).fit(thermal, train.labels).predict(new)
        rows.append({"Thermal features": count, "Fused": percent(test, said), "Thermal alone": percent(test, alone)})
        yield rows[-1]
    axes = Figure(layout="constrained").subplots()
    for name in ("Fused", "Thermal alone"):
        axes.semilogx([row["Thermal features"] for row in rows], [row[name] for row in rows], "o-", label=name)
    axes.set(xlabel="Thermal features", ylabel="Accuracy (%)")
    save(axes, bench.work / "bands-dimensions.png")


def save(axes, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    axes.legend()
    axes.figure.savefig(path)


TABLES = {
    "bands": methods,
    "bands-readings": readings,
    "bands-ablations": default_ablations,
    "bands-lost": lost_bands,
    "bands-speed": against_scikit_learn,
    "bands-dimensions": thermal_dimensions,
}
