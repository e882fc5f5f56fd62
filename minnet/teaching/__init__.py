"""Worked steps, a gradient checker and short lessons. Every number comes from `minnet.nn`."""
