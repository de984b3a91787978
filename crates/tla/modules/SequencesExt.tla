---- MODULE SequencesExt ----
EXTENDS Sequences, Naturals, FiniteSets, FiniteSetsExt, Folds, Functions, Bags, TLC

\* Folds
FoldSeq(Combine(_, _), start, seq) == Native
FoldLeft(Combine(_, _), start, seq) == Native
FoldRight(Combine(_, _), seq, start) == Native
FoldLeftDomain(Combine(_, _), start, seq) == Native
FoldRightDomain(Combine(_, _), seq, start) == Native

\* To and from sets
ToSet(seq) == Range(seq)
ToBag(seq) == [item \in Range(seq) |-> Quantify(DOMAIN seq, LAMBDA at : seq[at] = item)]
SetToSeq(set) == Native
SetToSeqs(set) == Native
SetToSortSeq(set, Before(_, _)) == SortSeq(SetToSeq(set), Before)
SetToAllKPermutations(set) == UNION {SetToSeqs(part) : part \in SUBSET set}
TupleOf(set, length) == [1..length -> set]
BoundedSeq(set, longest) == UNION {[1..length -> set] : length \in 0..longest}
SeqOf(set, longest) == BoundedSeq(set, longest)

\* Searching. The Select operators give a position, or 0.
Contains(seq, item) == Native
SelectInSeq(seq, Fits(_)) == Native
SelectLastInSeq(seq, Fits(_)) == Native
SelectInSubSeq(seq, first, last, Fits(_)) == Native
SelectLastInSubSeq(seq, first, last, Fits(_)) == Native
IsSorted(seq, Before(_, _)) == \A early \in 1..Len(seq) : \A late \in early + 1..Len(seq) : Before(seq[early], seq[late])
IndexFirstSubSeq(part, seq) ==
    CHOOSE at \in 1..Len(seq) + 1 - Len(part) : SubSeq(seq, at, at + Len(part) - 1) = part

\* Ends
Last(seq) == seq[Len(seq)]
Front(seq) == SubSeq(seq, 1, Len(seq) - 1)
Cons(item, seq) == <<item>> \o seq
Snoc(item, seq) == Append(seq, item)

\* Editing
Reverse(seq) == [at \in 1..Len(seq) |-> seq[Len(seq) + 1 - at]]
ReplaceSubSeqAt(at, new, old, seq) == SubSeq(seq, 1, at - 1) \o new \o SubSeq(seq, at + Len(old), Len(seq))
InsertAt(seq, at, item) == ReplaceSubSeqAt(at, <<item>>, <<>>, seq)
RemoveAt(seq, at) == SubSeq(seq, 1, at - 1) \o SubSeq(seq, at + 1, Len(seq))
ReplaceAt(seq, at, item) == [seq EXCEPT ![at] = item]
Remove(seq, unwanted) == SelectSeq(seq, LAMBDA item : item # unwanted)
RemoveFirst(seq, unwanted) == Native
RemoveFirstMatch(seq, Unwanted(_)) == Native
ReplaceAll(seq, old, new) == [at \in 1..Len(seq) |-> IF seq[at] # old THEN seq[at] ELSE new]
ReplaceFirstSubSeq(new, old, seq) == Native
ReplaceAllSubSeqs(new, old, seq) == Native

\* Parts
IsPrefix(part, seq) == Native
IsSuffix(part, seq) == Len(part) <= Len(seq) /\ part = SubSeq(seq, Len(seq) - Len(part) + 1, Len(seq))
IsStrictPrefix(part, seq) == Len(part) < Len(seq) /\ IsPrefix(part, seq)
IsStrictSuffix(part, seq) == Len(part) < Len(seq) /\ IsSuffix(part, seq)
Prefixes(seq) == {SubSeq(seq, 1, length) : length \in 0..Len(seq)}
Suffixes(seq) == Native
LongestCommonPrefix(seqs) == Native
CommonPrefixes(seqs) == IF seqs = {} THEN {} ELSE Prefixes(LongestCommonPrefix(seqs))
SubSeqs(seq) == UNION {Prefixes(SubSeq(seq, first, Len(seq))) : first \in 1..Len(seq) + 1}
AllSubSeqs(seq) == Native

\* Joining
FlattenSeq(seqs) == IF Len(seqs) = 0 THEN seqs ELSE FoldLeft(\o, Head(seqs), Tail(seqs))
Zip(left, right) == [at \in 1..Min({Len(left), Len(right)}) |-> <<left[at], right[at]>>]
\* Each item ends up in a tuple of its own.
Interleave(left, right) ==
    CASE Len(left) = Len(right) ->
        IF Len(left) = 0 THEN <<(<<>>), (<<>>)>>
        ELSE FlattenSeq([at \in 1..Len(left) |-> << <<left[at]>>, <<right[at]>> >>])

\* The remainder, counted in 1..modulus.
SeqMod(number, modulus) == ((number - 1) % modulus) + 1
====
