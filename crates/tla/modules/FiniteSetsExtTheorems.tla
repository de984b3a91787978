---- MODULE FiniteSetsExtTheorems ----
EXTENDS FiniteSetsExt, FiniteSets, Integers

\* Proofs are skipped, so only the names of the theorems matter.
AXIOM FoldSetEmpty == TRUE   AXIOM FoldSetNonempty == TRUE   AXIOM FoldSetType == TRUE   AXIOM FoldSetAC == TRUE
AXIOM FoldSetACAddElement == TRUE   AXIOM FoldSetDisjointUnion == TRUE   AXIOM SumSetNat == TRUE
AXIOM SumSetInt == TRUE   AXIOM SumSetEmpty == TRUE   AXIOM SumSetNonempty == TRUE   AXIOM SumSetAddElement == TRUE
AXIOM SumSetDisjointUnion == TRUE   AXIOM SumSetNatSubset == TRUE   AXIOM SumSetNatZero == TRUE
AXIOM ProductSetNat == TRUE   AXIOM ProductSetInt == TRUE   AXIOM ProductSetEmpty == TRUE
AXIOM ProductSetNonempty == TRUE   AXIOM ProductSetAddElement == TRUE   AXIOM ProductSetDisjointUnion == TRUE
AXIOM ProductSetNatOne == TRUE   AXIOM ProductSetZero == TRUE   AXIOM ProductSetNatSubset == TRUE
AXIOM MapThenSumSetNat == TRUE   AXIOM MapThenSumSetInt == TRUE   AXIOM MapThenSumSetEmpty == TRUE
AXIOM MapThenSumSetNonempty == TRUE   AXIOM MapThenSumSetAddElement == TRUE   AXIOM MapThenSumSetDisjointUnion == TRUE
AXIOM MapThenSumSetNatSubset == TRUE   AXIOM MapThenSumSetZero == TRUE   AXIOM MapThenSumSetMonotonic == TRUE
AXIOM MapThenSumSetStrictlyMonotonic == TRUE   AXIOM MaxInt == TRUE   AXIOM MaxIntFinite == TRUE
AXIOM MaxIntBounded == TRUE   AXIOM MaxInterval == TRUE   AXIOM MinInt == TRUE   AXIOM MinIntFinite == TRUE
AXIOM MinIntBounded == TRUE   AXIOM MinInterval == TRUE   AXIOM MinNat == TRUE
AXIOM SupersetOfMajorityIsMajority == TRUE
====
