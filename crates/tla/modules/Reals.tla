---- MODULE Reals ----
EXTENDS Integers

Real == Native
Infinity == Native
a / b == Native
====
