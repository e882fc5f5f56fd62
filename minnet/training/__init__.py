"""Training one network, on either engine.

train       the public call, which follows a `trainer` to its end
settings    each training setting, declared once
rows        the rows to train on, with the right `answers` for them
trainer     an iterator of snapshots, which keeps the `history` and the `state`
stretches   plans a few milliseconds of steps at a time
loop        takes those steps
engines     runs the loop on NumPy, or through the `compiler`
diagnosis   says what went wrong
"""
