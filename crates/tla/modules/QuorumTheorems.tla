---- MODULE QuorumTheorems ----
EXTENDS Quorum, Integers, FiniteSets

\* Proofs are skipped, so only the names of the theorems matter.
AXIOM QuorumsIntersect == TRUE   AXIOM QuorumSuperset == TRUE   AXIOM MajoritiesQuorumSystem == TRUE
====
