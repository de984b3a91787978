------------------------------ MODULE Minimum ------------------------------
(* Consensus on a bit, with one step for each synchronous round. Everybody  *)
(* keeps the least bit that it has seen. A process that crashes in a round  *)
(* is heard by an arbitrary set of the others.                              *)
EXTENDS Naturals, FiniteSets

CONSTANTS N, T

Procs == 1..N

VARIABLES round, bit, down
vars == <<round, bit, down>>

Init ==
    /\ round = 0
    /\ bit \in [Procs -> {0, 1}]
    /\ down = {}

Round(crashing, heardBy) ==
    LET Hears(p, q) == q \notin down /\ (q \in crashing => p \in heardBy[q])
    IN  /\ round' = round + 1
        /\ down' = down \cup crashing
        /\ Cardinality(down') <= T
        /\ bit' = [p \in Procs |-> IF \E q \in Procs : Hears(p, q) /\ bit[q] = 0 THEN 0 ELSE bit[p]]

Finished == round > T

Next ==
    /\ ~Finished
    /\ \E crashing \in SUBSET (Procs \ down) : \E heardBy \in [crashing -> SUBSET Procs] : Round(crashing, heardBy)

Spec == Init /\ [][Next]_vars /\ WF_vars(Next)

Agreement == Finished => \A p, q \in Procs \ down : bit[p] = bit[q]

Validity == \A b \in {0, 1} : (\A p \in Procs : bit[p] = b) => [](\A p \in Procs : bit[p] = b)

Termination == <>Finished
=============================================================================
