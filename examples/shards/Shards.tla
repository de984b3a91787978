------------------------------- MODULE Shards -------------------------------
(* A key-value store whose keys move between servers, together with their   *)
(* values. Whoever serves a key must have the value that was last written.  *)
EXTENDS TLC

CONSTANTS Servers, Keys, Values

VARIABLES
    table,      \* for each server, a function on the keys that it serves
    moving,     \* <<receiver, key, value>>
    latest      \* what was last written to each key; no step reads it
vars == <<table, moving, latest>>

Init ==
    /\ latest \in [Keys -> Values]
    /\ \E first \in Servers : table = [s \in Servers |-> IF s = first THEN latest ELSE <<>>]
    /\ moving = {}

Put(s, k, v) ==
    /\ k \in DOMAIN table[s]
    /\ table' = [table EXCEPT ![s][k] = v]
    /\ latest' = [latest EXCEPT ![k] = v]
    /\ UNCHANGED moving

HandOver(s, k, receiver) ==
    /\ k \in DOMAIN table[s]
    /\ moving' = moving \cup {<<receiver, k, table[s][k]>>}
    /\ table' = [table EXCEPT ![s] = [key \in DOMAIN @ \ {k} |-> @[key]]]
    /\ UNCHANGED latest

Adopt(s, k, v) ==
    /\ moving' = moving \ {<<s, k, v>>}
    /\ table' = [table EXCEPT ![s] = (k :> v) @@ @]
    /\ UNCHANGED latest

Next ==
    \/ \E s \in Servers, k \in Keys, v \in Values : Put(s, k, v)
    \/ \E s, receiver \in Servers, k \in Keys : HandOver(s, k, receiver)
    \/ \E <<s, k, v>> \in moving : Adopt(s, k, v)

Spec == Init /\ [][Next]_vars

Fresh == \A s \in Servers : \A k \in DOMAIN table[s] : table[s][k] = latest[k]
=============================================================================
