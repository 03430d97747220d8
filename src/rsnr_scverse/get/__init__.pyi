from ._ranking import ranking as ranking
from ._outliers import outliers as outliers
from ._sam import sam as sam
from ._cv_predictions import cv_predictions as cv_predictions
from ._cv_results import cv_results as cv_results
from ._cv_results import cv_summary as cv_summary
from ._stability import stability as stability
