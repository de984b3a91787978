---- MODULE Naturals ----
Nat == Native
a + b == Native
a - b == Native
a * b == Native
a \div b == Native
a % b == Native
a ^ b == Native
a < b == Native
a <= b == Native
a > b == Native
a >= b == Native
a .. b == Native
====
