"""The abnormal sessions of a game. Nothing here imports scikit-learn, which `verify` can spare."""
