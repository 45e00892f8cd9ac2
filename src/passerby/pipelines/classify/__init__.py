"""Classify registered crops of several bands, such as visible and thermal. docs/classify.md is the guide."""

from passerby.boosting.classifiers import ConfidenceFusion, TreeFusion
from passerby.boosting.features import BandFeatures
from passerby.boosting.model import Model
from passerby.pipelines.classify.folders import predict, test, train
from passerby.pipelines.classify.runs import label

__all__ = ["BandFeatures", "ConfidenceFusion", "Model", "TreeFusion", "label", "predict", "test", "train"]
