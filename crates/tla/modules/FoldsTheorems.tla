---- MODULE FoldsTheorems ----
EXTENDS Folds, FiniteSets

\* Proofs are skipped, so only the names of the theorems matter.
AXIOM MapThenFoldSetDef == TRUE   AXIOM MapThenFoldSetEmpty == TRUE   AXIOM MapThenFoldSetNonempty == TRUE
AXIOM MapThenFoldSetBijection == TRUE   AXIOM MapThenFoldSetEqual == TRUE   AXIOM MapThenFoldSetType == TRUE
AXIOM MapThenFoldSetAC == TRUE   AXIOM MapThenFoldSetACAddElement == TRUE   AXIOM MapThenFoldSetDisjointUnion == TRUE
====
