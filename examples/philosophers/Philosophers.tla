---------------------------- MODULE Philosophers ----------------------------
(* Dining philosophers. They deadlock unless one of them is left-handed.    *)
EXTENDS Naturals

CONSTANTS N, LeftHanded

Seats == 1..N
Nobody == 0

VARIABLE holder     \* who holds each fork

First(p) == IF p \in LeftHanded THEN (p % N) + 1 ELSE p
Second(p) == IF p \in LeftHanded THEN p ELSE (p % N) + 1
Eats(p) == holder[First(p)] = p /\ holder[Second(p)] = p

Init == holder = [fork \in Seats |-> Nobody]

TakeFirst(p) ==
    /\ holder[First(p)] = Nobody
    /\ holder' = [holder EXCEPT ![First(p)] = p]

TakeSecond(p) ==
    /\ holder[First(p)] = p
    /\ holder[Second(p)] = Nobody
    /\ holder' = [holder EXCEPT ![Second(p)] = p]

PutDown(p) ==
    /\ Eats(p)
    /\ holder' = [fork \in Seats |-> IF holder[fork] = p THEN Nobody ELSE holder[fork]]

Next == \E p \in Seats : TakeFirst(p) \/ TakeSecond(p) \/ PutDown(p)

NeighboursTakeTurns == \A p \in Seats : ~(Eats(p) /\ Eats((p % N) + 1))
=============================================================================
