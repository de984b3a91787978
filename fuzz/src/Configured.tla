---- MODULE Configured ----
EXTENDS Naturals
CONSTANTS N, S, F(_)
VARIABLES x, y
---- MODULE Inner ----
CONSTANT K
Get == K
====
I == INSTANCE Inner WITH K <- N
G(n) == n + 1
H(Op(_), n) == Op(n)
Limit == CHOOSE n : n \notin S
Init == x = I!Get /\ y \in S
Next == x' = H(F, x) /\ UNCHANGED y
Spec == Init /\ [][Next]_<<x, y>> /\ WF_x(Next)
Small == x < Limit
Live == <>[]Small
Swaps == {[s \in S |-> s]}
Shown == [x |-> x]
Done == TRUE
====
