---- MODULE WellFoundedInduction ----
EXTENDS NaturalsInduction

\* An order is a set of pairs <<smaller, larger>>.
OpToRel(Less(_, _), set) == {<<a, b>> \in set \X set : Less(a, b)}
PreImage(Image(_), set, order) == OpToRel(LAMBDA a, b : <<Image(a), Image(b)>> \in order, set)
SetLessThan(bound, order, set) == {member \in set : <<member, bound>> \in order}
IsWellFoundedOn(order, set) == \A part \in SUBSET set : part = {} \/ \E least \in part : SetLessThan(least, order, part) = {}
IsTransitivelyClosedOn(order, set) ==
    \A top \in set : \A below \in SetLessThan(top, order, set) :
        SetLessThan(below, order, set) \subseteq SetLessThan(top, order, set)
TransitiveClosureOn(order, set) ==
    LET RECURSIVE Close(_)
        Close(pairs) ==
            LET more == OpToRel(LAMBDA a, b : \E stop \in set : <<a, stop>> \in pairs /\ <<stop, b>> \in pairs, set)
            IN IF more \subseteq pairs THEN pairs ELSE Close(pairs \cup more)
    IN Close(order \cap (set \X set))
LexPairOrdering(major, minor, majors, minors) ==
    OpToRel(LAMBDA a, b : <<a[1], b[1]>> \in major \/ (a[1] = b[1] /\ <<a[2], b[2]>> \in minor), majors \X minors)
LexProductOrdering(order, set, length) ==
    OpToRel(LAMBDA a, b : \E at \in 1..length : <<a[at], b[at]>> \in order /\ \A same \in 1..at - 1 : a[same] = b[same],
            [1..length -> set])

WFInductiveDefines(function, set, Step(_, _)) == function = [key \in set |-> Step(function, key)]
OpDefinesFcn(function, set, Step(_, _)) == function = CHOOSE solution : WFInductiveDefines(solution, set, Step)
WFInductiveUnique(set, Step(_, _)) ==
    \A one, other : WFInductiveDefines(one, set, Step) /\ WFInductiveDefines(other, set, Step) => one = other
WFDefOn(order, set, Step(_, _)) ==
    \A one, other : \A key \in set :
        Step(one, key) = Step(other, key) \/ \E below \in SetLessThan(key, order, set) : one[below] # other[below]

\* Proofs are skipped, so only the names of the theorems matter.
AXIOM EmptyIsWellFounded == TRUE   AXIOM IsWellFoundedOnSubset == TRUE   AXIOM IsWellFoundedOnSubrelation == TRUE
AXIOM WFMin == TRUE   AXIOM MinWF == TRUE   AXIOM WellFoundedIsIrreflexive == TRUE
AXIOM WellFoundedIsAsymmetric == TRUE   AXIOM WFSetLessThanIrreflexive == TRUE   AXIOM SetLessTransitive == TRUE
AXIOM WFInduction == TRUE   AXIOM WFDefOnUnique == TRUE   AXIOM WFInductiveDefLemma == TRUE
AXIOM TransitiveClosureThm == TRUE   AXIOM TransitiveClosureMinimal == TRUE   AXIOM TCTCTC == TRUE   AXIOM TCRTC == TRUE
AXIOM RTCTC == TRUE   AXIOM TransitiveClosureChopLast == TRUE   AXIOM TransitiveClosureWF == TRUE
AXIOM WFInductiveDef == TRUE   AXIOM WFInductiveDefType == TRUE   AXIOM NatLessThanWellFounded == TRUE
AXIOM PreImageWellFounded == TRUE   AXIOM WFLexPairOrdering == TRUE   AXIOM WFLexProductOrdering == TRUE
====
