"""archc as scikit-learn estimators."""

from archc.support.extras import require

require("sklearn", extra="sklearn", purpose="archc.sklearn")

from archc.sklearn.classifiers import ArchClassifier, ArchMultiLabelClassifier  # noqa: E402
from archc.sklearn.outliers import ArchOutlierDetector  # noqa: E402
from archc.sklearn.regressor import ArchRegressor  # noqa: E402
from archc.sklearn.transformer import ArchTransformer  # noqa: E402

__all__ = ["ArchClassifier", "ArchMultiLabelClassifier", "ArchOutlierDetector", "ArchRegressor", "ArchTransformer"]
