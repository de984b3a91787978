---- MODULE Statistics ----
EXTENDS Naturals

ChiSquare(expected, observed, significance) == Native
====
