---- MODULE FiniteSetTheorems ----
EXTENDS FiniteSets, Integers, Functions, WellFoundedInduction

FiniteSubsetsOf(set) == {part \in SUBSET set : IsFiniteSet(part)}
StrictSubsetOrdering(set) == OpToRel(LAMBDA part, whole : part \in SUBSET whole /\ part # whole, SUBSET set)

\* Proofs are skipped, so only the names of the theorems matter.
AXIOM FS_NatSurjection == TRUE   AXIOM FS_NatBijection == TRUE   AXIOM FS_CountingElements == TRUE
AXIOM FS_SurjCardinalityBound == TRUE   AXIOM FS_CardinalityType == TRUE   AXIOM FS_Bijection == TRUE
AXIOM FS_SameCardinalityBij == TRUE   AXIOM FS_SurjSameCardinalityImpliesInj == TRUE   AXIOM FS_Surjection == TRUE
AXIOM FS_Image == TRUE   AXIOM FS_Injection == TRUE   AXIOM FS_PigeonHole == TRUE   AXIOM FS_EmptySet == TRUE
AXIOM FS_AddElement == TRUE   AXIOM FS_RemoveElement == TRUE   AXIOM FS_Singleton == TRUE   AXIOM FS_Subset == TRUE
AXIOM FS_Interval == TRUE   AXIOM FS_BoundedSetOfNaturals == TRUE   AXIOM FS_Induction == TRUE
AXIOM FS_FiniteSubsetsOfFinite == TRUE   AXIOM FS_StrictSubsetOrderingWellFounded == TRUE   AXIOM FS_WFInduction == TRUE
AXIOM FS_Union == TRUE   AXIOM FS_MajoritiesIntersect == TRUE   AXIOM FS_Intersection == TRUE
AXIOM FS_Difference == TRUE   AXIOM FS_UNION == TRUE   AXIOM FS_Product == TRUE   AXIOM FS_SUBSET == TRUE
====
