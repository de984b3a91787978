---- MODULE Relay ----
\* Its states hold every kind of value, in every kind of shape. The checkpoints beside it were made from this very text.
EXTENDS Integers, Sequences, FiniteSets
CONSTANTS Node, Nobody, Last
VARIABLES holder, marks, trail, odd
vars == <<holder, marks, trail, odd>>

Init == /\ holder = Nobody
        /\ marks = [n \in Node |-> [seen |-> FALSE, turns |-> 0]]
        /\ trail = <<>>
        /\ odd = {}

Odd(k) == CASE k = 0 -> {} [] k = 1 -> {2^40, -7} [] k = 2 -> {"ab" \o "c", "z"} [] OTHER -> {<<Last>>}

Pass(n) == /\ holder # n
           /\ holder' = n
           /\ marks' = [marks EXCEPT ![n] = [seen |-> TRUE, turns |-> (@.turns + 1) % 3]]
           /\ trail' = IF Len(trail) = 3 THEN <<>> ELSE Append(trail, {n})
           /\ odd' = Odd(Len(trail'))

Next == \E n \in Node : Pass(n)
Spec == Init /\ [][Next]_vars /\ WF_vars(Next)

Bounded == Len(trail) <= 3
Fresh == \E n \in Node : ~marks[n].seen
Empties == []<>(trail = <<>>)
====
