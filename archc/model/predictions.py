from archc.heads.predictions import Predictions

__all__ = ["Predictions"]
