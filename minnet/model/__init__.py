"""From a config and rows to a model.

loading     the rows that a config names
recipe      the config, resolved by `defaults` into one frozen value
fit         the one sequence that makes a model: prepare, fly `pilots` or climb the `ladder`,
            train the `members`, and for amounts find their `intervals`
model       what comes of it; its `reasons` are measured from a few `typical` rows
file        how that is stored, with `migration` for older files
"""
