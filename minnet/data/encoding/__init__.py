"""From a table to a network's inputs, by rules that are learned from the training rows alone.

encoder   sets the blocks' outputs side by side
pairs     or lists them as (input, weight) pairs, for an Embedding
scaling   brings every number to one scale, for the blocks that read numbers
blocks    each way to turn columns into inputs
lists     those for words and sparse matrices
relevance leaves out text that adds nothing
patterns  how ONNX recognises a value in any of its spellings
drift     warns of new rows that are unlike the training rows
"""
