"""Many fits that answer one question: cross-validation and sweeps.

search      the settings that a sweep tries
plan        their configs, rows and folds, checked before anything trains
folds       one fold's work: prepare it, train on it, score it
workers     runs that work on this machine's cores, or on a Dask cluster
ranking     means, spreads and paired differences
studies     a cross-validation or a sweep, from a config to a folder
"""
