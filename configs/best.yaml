# The most accurate.
extends: balanced
