---- MODULE SequenceTheorems ----
EXTENDS Sequences, Functions

\* Proofs are skipped, so only the names of the theorems matter.
AXIOM SeqDef == TRUE   AXIOM SeqMonotonic == TRUE   AXIOM ElementOfSeq == TRUE   AXIOM EmptySeq == TRUE
AXIOM LenProperties == TRUE   AXIOM IsASeq == TRUE   AXIOM ExceptSeq == TRUE   AXIOM SeqEqual == TRUE
AXIOM ConcatProperties == TRUE   AXIOM ConcatEmptySeq == TRUE   AXIOM ConcatEqualIffEmpty == TRUE
AXIOM ConcatAssociative == TRUE   AXIOM ConcatSimplifications == TRUE   AXIOM SubSeqProperties == TRUE
AXIOM SubSeqEmpty == TRUE   AXIOM SubSeqRange == TRUE   AXIOM HeadTailProperties == TRUE   AXIOM TailIsSubSeq == TRUE
AXIOM SubSeqRestrict == TRUE   AXIOM HeadTailOfSubSeq == TRUE   AXIOM SubSeqRecursive == TRUE
AXIOM SubSeqOfSubSeq == TRUE   AXIOM ConcatAdjacentSubSeq == TRUE   AXIOM SubSeqOfConcat1 == TRUE
AXIOM SubSeqOfConcat2 == TRUE   AXIOM AppendProperties == TRUE   AXIOM AppendIsConcat == TRUE
AXIOM HeadTailAppend == TRUE   AXIOM AppendInjective == TRUE   AXIOM SequenceEmptyOrAppend == TRUE
AXIOM SequencesInductionAppend == TRUE   AXIOM SequencesInductionTail == TRUE   AXIOM RangeOfSeq == TRUE
AXIOM RangeEquality == TRUE   AXIOM SeqOfRange == TRUE   AXIOM RangeConcatenation == TRUE
AXIOM EmptySingletonIsInjective == TRUE   AXIOM ConcatInjectiveSeq == TRUE   AXIOM AppendInjectiveSeq == TRUE
AXIOM TailInjectiveSeq == TRUE
====
