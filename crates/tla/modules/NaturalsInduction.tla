---- MODULE NaturalsInduction ----
EXTENDS Integers

FiniteNatInductiveDefConclusion(function, start, Step(_, _), low, high) ==
    function = [at \in low..high |-> IF at = low THEN start ELSE Step(function[at - 1], at)]
FiniteNatInductiveDefHypothesis(function, start, Step(_, _), low, high) ==
    function = CHOOSE solution : FiniteNatInductiveDefConclusion(solution, start, Step, low, high)
NatInductiveDefConclusion(function, start, Step(_, _)) ==
    function = [at \in Nat |-> IF at = 0 THEN start ELSE Step(function[at - 1], at)]
NatInductiveDefHypothesis(function, start, Step(_, _)) ==
    function = CHOOSE solution : NatInductiveDefConclusion(solution, start, Step)

\* Proofs are skipped, so only the names of the theorems matter.
AXIOM NatInduction == TRUE   AXIOM DownwardNatInduction == TRUE   AXIOM GeneralNatInduction == TRUE
AXIOM SmallestNatural == TRUE   AXIOM RecursiveFcnOfNat == TRUE   AXIOM NatInductiveDef == TRUE
AXIOM RecursiveFcnOfNatType == TRUE   AXIOM NatInductiveDefType == TRUE   AXIOM RecursiveFcnOfNatUnique == TRUE
AXIOM NatInductiveUnique == TRUE   AXIOM FiniteNatInductiveDef == TRUE   AXIOM FiniteNatInductiveDefType == TRUE
AXIOM FiniteNatInductiveUnique == TRUE
====
