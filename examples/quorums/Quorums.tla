------------------------------ MODULE Quorums ------------------------------
(* Consensus on one value. Each voter backs one candidate; a candidate that *)
(* has heard from a quorum leads, and announces a value of its choice.      *)
CONSTANTS Nodes, Values, Quorum

ASSUME \A Q \in Quorum : Q \subseteq Nodes
ASSUME \A Q, R \in Quorum : Q \cap R # {}

VARIABLES
    voted,      \* the nodes that have cast their vote
    ballots,    \* the votes on their way
    backers,    \* the votes that each node has received
    announced   \* the values that each node has announced
vars == <<voted, ballots, backers, announced>>

Init ==
    /\ voted = {}
    /\ ballots = {}
    /\ backers = [n \in Nodes |-> {}]
    /\ announced = [n \in Nodes |-> {}]

Vote(n, candidate) ==
    /\ n \notin voted
    /\ voted' = voted \cup {n}
    /\ ballots' = ballots \cup {[from |-> n, to |-> candidate]}
    /\ UNCHANGED <<backers, announced>>

Count(b) ==
    /\ backers' = [backers EXCEPT ![b.to] = @ \cup {b.from}]
    /\ UNCHANGED <<voted, ballots, announced>>

Announce(n, v) ==
    /\ announced[n] = {}
    /\ \E Q \in Quorum : Q \subseteq backers[n]
    /\ announced' = [announced EXCEPT ![n] = @ \cup {v}]
    /\ UNCHANGED <<voted, ballots, backers>>

Next ==
    \/ \E n, candidate \in Nodes : Vote(n, candidate)
    \/ \E b \in ballots : Count(b)
    \/ \E n \in Nodes, v \in Values : Announce(n, v)

Spec == Init /\ [][Next]_vars

Agreement == \A m, n \in Nodes : \A v \in announced[m], w \in announced[n] : v = w
=============================================================================
