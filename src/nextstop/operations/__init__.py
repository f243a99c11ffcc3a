"""Each thing that nextstop can do, defined once: its request, its result and who may ask.

The engine gives each its function. Importing this loads no heavy library.
"""
