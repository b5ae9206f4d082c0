"""What a model's confidences are worth: safe thresholds, and calibration."""
