------------------------------- MODULE Locks -------------------------------
(* A lock service. Clients ask a server for locks by message; the server    *)
(* grants a lock that is free, and gets it back by another message.         *)
EXTENDS Naturals

CONSTANTS Clients, Resources, Nobody

VARIABLES
    owner,      \* whom the server has given each lock to
    holding,    \* the locks that each client believes it holds
    network
vars == <<owner, holding, network>>

Message(kind, c, r) == [kind |-> kind, client |-> c, resource |-> r]

Init ==
    /\ owner = [r \in Resources |-> Nobody]
    /\ holding = [c \in Clients |-> {}]
    /\ network = {}

Ask(c, r) ==
    /\ network' = network \cup {Message("ask", c, r)}
    /\ UNCHANGED <<owner, holding>>

Grant(m) ==
    /\ m.kind = "ask"
    /\ owner[m.resource] = Nobody
    /\ owner' = [owner EXCEPT ![m.resource] = m.client]
    /\ network' = (network \ {m}) \cup {[m EXCEPT !.kind = "grant"]}
    /\ UNCHANGED holding

Acquire(m) ==
    /\ m.kind = "grant"
    /\ holding' = [holding EXCEPT ![m.client] = @ \cup {m.resource}]
    /\ network' = network \ {m}
    /\ UNCHANGED owner

Release(c, r) ==
    /\ r \in holding[c]
    /\ holding' = [holding EXCEPT ![c] = @ \ {r}]
    /\ network' = network \cup {Message("release", c, r)}
    /\ UNCHANGED owner

Reclaim(m) ==
    /\ m.kind = "release"
    /\ owner' = [owner EXCEPT ![m.resource] = Nobody]
    /\ network' = network \ {m}
    /\ UNCHANGED holding

Next ==
    \/ \E c \in Clients, r \in Resources : Ask(c, r) \/ Release(c, r)
    \/ \E m \in network : Grant(m) \/ Acquire(m) \/ Reclaim(m)

Spec == Init /\ [][Next]_vars

Exclusion == \A c, d \in Clients : c # d => holding[c] \cap holding[d] = {}
=============================================================================
