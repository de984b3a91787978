---- MODULE Relation ----
\* A relation is a function from pairs to Booleans. Each ...Under operator takes an operator in its place.
EXTENDS Naturals, FiniteSets

IsReflexiveUnder(Rel(_, _), set) == \A a \in set : Rel(a, a)
IsIrreflexiveUnder(Rel(_, _), set) == ~\E a \in set : Rel(a, a)
IsSymmetricUnder(Rel(_, _), set) == \A a, b \in set : Rel(a, b) => Rel(b, a)
IsAsymmetricUnder(Rel(_, _), set) == \A a, b \in set : Rel(a, b) => ~Rel(b, a)
IsAntiSymmetricUnder(Rel(_, _), set) == \A a \in set : \A b \in set \ {a} : Rel(a, b) => ~Rel(b, a)
IsTransitiveUnder(Rel(_, _), set) == \A a, b \in set : Rel(a, b) => \A c \in set : Rel(b, c) => Rel(a, c)
LOCAL ComparesAll(Rel(_, _), set) == \A a \in set : \A b \in set \ {a} : Rel(a, b) \/ Rel(b, a)
IsStrictlyPartiallyOrderedUnder(Rel(_, _), set) == IsAsymmetricUnder(Rel, set) /\ IsTransitiveUnder(Rel, set)
IsStrictlyTotallyOrderedUnder(Rel(_, _), set) == IsStrictlyPartiallyOrderedUnder(Rel, set) /\ ComparesAll(Rel, set)
IsPartiallyOrderedUnder(Rel(_, _), set) ==
    IsReflexiveUnder(Rel, set) /\ IsAntiSymmetricUnder(Rel, set) /\ IsTransitiveUnder(Rel, set)
IsTotallyOrderedUnder(Rel(_, _), set) == IsPartiallyOrderedUnder(Rel, set) /\ ComparesAll(Rel, set)

IsReflexive(relation, set) == IsReflexiveUnder(LAMBDA a, b : relation[a, b], set)
IsIrreflexive(relation, set) == IsIrreflexiveUnder(LAMBDA a, b : relation[a, b], set)
IsSymmetric(relation, set) == IsSymmetricUnder(LAMBDA a, b : relation[a, b], set)
IsAsymmetric(relation, set) == IsAsymmetricUnder(LAMBDA a, b : relation[a, b], set)
IsAntiSymmetric(relation, set) == IsAntiSymmetricUnder(LAMBDA a, b : relation[a, b], set)
IsTransitive(relation, set) == IsTransitiveUnder(LAMBDA a, b : relation[a, b], set)
IsStrictlyPartiallyOrdered(relation, set) == IsStrictlyPartiallyOrderedUnder(LAMBDA a, b : relation[a, b], set)
IsStrictlyTotallyOrdered(relation, set) == IsStrictlyTotallyOrderedUnder(LAMBDA a, b : relation[a, b], set)
IsPartiallyOrdered(relation, set) == IsPartiallyOrderedUnder(LAMBDA a, b : relation[a, b], set)
IsTotallyOrdered(relation, set) == IsTotallyOrderedUnder(LAMBDA a, b : relation[a, b], set)

\* Warshall's algorithm: allow one more member at a time as a stop on the way.
TransitiveClosure(relation, set) ==
    LET RECURSIVE Via(_)
        Via(stops) ==
            IF stops = {} THEN [a, b \in set |-> relation[a, b]]
            ELSE LET stop == CHOOSE member \in stops : TRUE
                     known == Via(stops \ {stop})
                 IN [a, b \in set |-> known[a, b] \/ (known[a, stop] /\ known[stop, b])]
    IN Via(set)
ReflexiveTransitiveClosure(relation, set) == TransitiveClosure([a, b \in set |-> a = b \/ relation[a, b]], set)
IsConnected(relation, set) == ReflexiveTransitiveClosure(relation, set) = [a, b \in set |-> TRUE]
====
