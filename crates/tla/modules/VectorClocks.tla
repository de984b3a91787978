---- MODULE VectorClocks ----
EXTENDS Naturals, Sequences, Functions

\* Each entry is ahead of each earlier one for some node. A clock is at 0 for a node that it lacks.
IsCausalOrder(log, Clock(_)) ==
    \A late \in 2..Len(log) : \A early \in 1..late - 1 :
        LET before == Clock(log[early])
            after == Clock(log[late])
        IN \E who \in DOMAIN after : after[who] > (IF who \in DOMAIN before THEN before[who] ELSE 0)
CausalOrder(log, Clock(_), Node(_), Nodes(_)) == Native
====
