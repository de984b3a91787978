---- MODULE Counters ----
\* Three counters that wrap around. If K is prime to 6, there are K^3 states on 3K - 2 levels.
EXTENDS Naturals
CONSTANT K
VARIABLE count

Init == count = [c \in 1..3 |-> 0]
Next == \E c \in 1..3 : count' = [count EXCEPT ![c] = (@ + c) % K]
Bounded == count[1] + count[2] + count[3] < 3 * K
====
