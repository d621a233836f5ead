"""The classifiers that PLC is compared with."""
