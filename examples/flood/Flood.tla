------------------------------- MODULE Flood -------------------------------
(* Consensus by flooding, in synchronous rounds, with up to T crashes.      *)
(* In each round, every process tells all others the votes that it knows.   *)
(* A process may crash in the middle of that, so that only some hear it.    *)
EXTENDS Naturals, FiniteSets

CONSTANTS N, T, Rounds
ASSUME N \in Nat /\ T \in Nat /\ Rounds \in Nat /\ N > 0

Procs == 1..N
Votes == {"commit", "abort"}

VARIABLES
    round,      \* how many rounds are over
    known,      \* the votes that each process knows
    inbox,      \* what it has heard in this round from processes that crashed
    crashed,
    decision
vars == <<round, known, inbox, crashed, decision>>

Alive == Procs \ crashed

Init ==
    /\ round = 0
    /\ known \in [Procs -> {{"commit"}, {"abort"}}]
    /\ inbox = [p \in Procs |-> {}]
    /\ crashed = {}
    /\ decision = [p \in Procs |-> "none"]

Crash(p, reached) ==
    /\ round < Rounds
    /\ Cardinality(crashed) < T
    /\ crashed' = crashed \cup {p}
    /\ inbox' = [q \in Procs |-> IF q \in reached THEN inbox[q] \cup known[p] ELSE inbox[q]]
    /\ UNCHANGED <<round, known, decision>>

Exchange ==
    /\ round < Rounds
    /\ round' = round + 1
    /\ LET sent == {v \in Votes : \E q \in Alive : v \in known[q]}
       IN  known' = [p \in Procs |-> IF p \in Alive THEN known[p] \cup inbox[p] \cup sent ELSE known[p]]
    /\ inbox' = [p \in Procs |-> {}]
    /\ UNCHANGED <<crashed, decision>>

Decide(p) ==
    /\ round = Rounds
    /\ decision[p] = "none"
    /\ decision' = [decision EXCEPT ![p] = IF "abort" \in known[p] THEN "abort" ELSE "commit"]
    /\ UNCHANGED <<round, known, inbox, crashed>>

AllDecided == \A p \in Alive : decision[p] # "none"

Next ==
    \/ \E p \in Alive : \E reached \in SUBSET (Alive \ {p}) : Crash(p, reached)
    \/ Exchange
    \/ \E p \in Alive : Decide(p)
    \/ AllDecided /\ UNCHANGED vars

Spec == Init /\ [][Next]_vars /\ WF_vars(Next)

Agreement ==
    \A p, q \in Procs : decision[p] # "none" /\ decision[q] # "none" => decision[p] = decision[q]

Validity ==
    \A v \in Votes : (\A p \in Procs : known[p] = {v}) => [](\A p \in Procs : decision[p] \in {"none", v})

Termination == <>AllDecided
=============================================================================
