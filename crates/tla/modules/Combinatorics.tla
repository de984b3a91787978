---- MODULE Combinatorics ----
EXTENDS Naturals

choose(from, size) == Native
factorial[number \in Nat] == IF number < 2 THEN 1 ELSE factorial[number - 1] * number
====
