---- MODULE FunctionTheorems ----
EXTENDS Functions, Integers, FiniteSets

\* Proofs are skipped, so only the names of the theorems matter.
AXIOM Fun_RestrictProperties == TRUE   AXIOM Fun_RangeProperties == TRUE   AXIOM Fun_InverseProperties == TRUE
AXIOM Fun_IsInj == TRUE   AXIOM Fun_IsSurj == TRUE   AXIOM Fun_IsBij == TRUE   AXIOM Fun_InjectionProperties == TRUE
AXIOM Fun_SurjectionProperties == TRUE   AXIOM Fun_BijectionProperties == TRUE
AXIOM Fun_SmallestSurjectionIsBijection == TRUE   AXIOM Fun_InjTransitive == TRUE   AXIOM Fun_SurjTransitive == TRUE
AXIOM Fun_BijTransitive == TRUE   AXIOM Fun_SurjInverse == TRUE   AXIOM Fun_InjInverse == TRUE
AXIOM Fun_BijInverse == TRUE   AXIOM Fun_BijRestrict == TRUE   AXIOM Fun_InjMeansBijImage == TRUE
AXIOM Fun_ExistsInj == TRUE   AXIOM Fun_ExistsSurj == TRUE   AXIOM Fun_ExistsBij == TRUE
AXIOM Fun_ExistsSurjSubset == TRUE   AXIOM Fun_ExistsSurjMeansExistsRevInj == TRUE
AXIOM Fun_ExistsBijReflexive == TRUE   AXIOM Fun_ExistsBijSymmetric == TRUE   AXIOM Fun_ExistsBijTransitive == TRUE
AXIOM Fun_ExistsInjReflexive == TRUE   AXIOM Fun_ExistsSurjReflexive == TRUE   AXIOM Fun_ExistsInjTransitive == TRUE
AXIOM Fun_ExistsSurjTransitive == TRUE   AXIOM Fun_CantorBernsteinSchroeder_Lemma == TRUE
AXIOM Fun_CantorBernsteinSchroeder == TRUE   AXIOM Fun_ExistInjAndSurjThenBij == TRUE
AXIOM Fun_ExistSurjAndSurjThenBij == TRUE   AXIOM Fun_ExistsBijEquiv == TRUE   AXIOM Fun_ExistsBijInterval == TRUE
AXIOM Fun_NatInjLeq == TRUE   AXIOM Fun_NatSurjImpliesNatBij == TRUE   AXIOM Fun_NatSurjEquivNatBij == TRUE
AXIOM Fun_NatBijSame == TRUE   AXIOM Fun_NatBijEmpty == TRUE   AXIOM Fun_NatBijSingleton == TRUE
AXIOM Fun_NatBijSubset == TRUE   AXIOM Fun_NatBijAddElem == TRUE   AXIOM Fun_NatBijSubElem == TRUE
AXIOM FoldFunctionOnSetEmpty == TRUE   AXIOM FoldFunctionOnSetNonempty == TRUE   AXIOM FoldFunctionOnSetType == TRUE
AXIOM FoldFunctionOnSetEqual == TRUE   AXIOM FoldFunctionOnSetAC == TRUE   AXIOM FoldFunctionOnSetACAddIndex == TRUE
AXIOM FoldFunctionOnSetACExcept == TRUE   AXIOM FoldFunctionOnSetDisjointUnion == TRUE   AXIOM FoldFunctionEmpty == TRUE
AXIOM FoldFunctionNonempty == TRUE   AXIOM FoldFunctionType == TRUE   AXIOM FoldFunctionAC == TRUE
AXIOM FoldFunctionACExcept == TRUE   AXIOM SumFunctionOnSetNat == TRUE   AXIOM SumFunctionOnSetInt == TRUE
AXIOM SumFunctionOnSetEqual == TRUE   AXIOM SumFunctionOnSetEmpty == TRUE   AXIOM SumFunctionOnSetNonempty == TRUE
AXIOM SumFunctionOnSetAddIndex == TRUE   AXIOM SumFunctionOnSetRemoveIndex == TRUE
AXIOM SumFunctionOnSetExcept == TRUE   AXIOM SumFunctionOnSetDisjointUnion == TRUE
AXIOM SumFunctionNatOnSubset == TRUE   AXIOM SumFunctionOnSetZero == TRUE   AXIOM SumFunctionOnSetConst == TRUE
AXIOM SumFunctionOnSetMonotonic == TRUE   AXIOM SumFunctionOnSetStrictlyMonotonic == TRUE   AXIOM SumFunctionNat == TRUE
AXIOM SumFunctionInt == TRUE   AXIOM SumFunctionEmpty == TRUE   AXIOM SumFunctionNonempty == TRUE
AXIOM SumFunctionExcept == TRUE   AXIOM SumFunctionZero == TRUE   AXIOM SumFunctionConst == TRUE
AXIOM SumFunctionMonotonic == TRUE   AXIOM SumFunctionStrictlyMonotonic == TRUE
====
