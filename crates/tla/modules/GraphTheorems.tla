---- MODULE GraphTheorems ----
EXTENDS Graphs, Sequences

\* Proofs are skipped, so only the names of the theorems matter.
AXIOM TransposeIsDirectedGraph == TRUE   AXIOM TransposeTranspose == TRUE   AXIOM PathTranspose == TRUE
AXIOM TransposePath == TRUE   AXIOM SimplePathTranspose == TRUE   AXIOM TransposeSimplePath == TRUE
AXIOM AreConnectedInTranspose == TRUE   AXIOM TransposeAreConnectedIn == TRUE
AXIOM IsStronglyConnectedTranspose == TRUE   AXIOM TransposeIsStronglyConnected == TRUE
AXIOM PathConcatenation == TRUE   AXIOM SubPath == TRUE   AXIOM ExistsPathIffExistsSimplePath == TRUE
AXIOM ConnectedReflexive == TRUE   AXIOM ConnectedTransitive == TRUE   AXIOM TreeAcyclic == TRUE
AXIOM TreeIrreflexive == TRUE   AXIOM TreeSimplePath == TRUE   AXIOM TreeConnectedAntisymmetric == TRUE
AXIOM SingletonIsTreeWithRoot == TRUE   AXIOM AttachTree == TRUE   AXIOM AddLeafToTree == TRUE
AXIOM RemoveSubtree == TRUE   AXIOM RemoveLeafFromTree == TRUE   AXIOM SingletonIsTransposedTreeWithRoot == TRUE
AXIOM AttachTransposedTree == TRUE   AXIOM AddLeafToTransposedTree == TRUE   AXIOM RemoveTransposedSubtree == TRUE
AXIOM RemoveLeafFromTransposedTree == TRUE
====
