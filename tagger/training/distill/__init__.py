"""Distillation: a transformer labels raw text, and our model learns from those labels.

This is the only package that imports PyTorch. `distillation.py` runs the stages in order.
"""
