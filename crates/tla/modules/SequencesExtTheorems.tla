---- MODULE SequencesExtTheorems ----
EXTENDS Sequences, SequencesExt, Functions, Integers, WellFoundedInduction

StrictPrefixesDetermineDef(set, Step(_, _)) == WFDefOn(OpToRel(IsStrictPrefix, Seq(set)), Seq(set), Step)
StrictSuffixesDetermineDef(set, Step(_, _)) == WFDefOn(OpToRel(IsStrictSuffix, Seq(set)), Seq(set), Step)

LOCAL Solves(function, set, start, Step(_, _), Shorter(_)) ==
    function = [seq \in Seq(set) |-> IF Len(seq) = 0 THEN start ELSE Step(function[Shorter(seq)], seq)]
TailInductiveDefConclusion(function, set, start, Step(_, _)) == Solves(function, set, start, Step, Tail)
FrontInductiveDefConclusion(function, set, start, Step(_, _)) == Solves(function, set, start, Step, Front)
TailInductiveDefHypothesis(function, set, start, Step(_, _)) ==
    function = CHOOSE solution : Solves(solution, set, start, Step, Tail)
FrontInductiveDefHypothesis(function, set, start, Step(_, _)) ==
    function = CHOOSE solution : Solves(solution, set, start, Step, Front)

\* Proofs are skipped, so only the names of the theorems matter.
AXIOM SeqOfSeq == TRUE   AXIOM ConsProperties == TRUE   AXIOM ConsEmpty == TRUE   AXIOM ConsHeadTail == TRUE
AXIOM ConsAppend == TRUE   AXIOM ConsConcat == TRUE   AXIOM ConsInjective == TRUE   AXIOM SequencesInductionCons == TRUE
AXIOM ContainsRange == TRUE   AXIOM ContainsEmpty == TRUE   AXIOM ContainsAppend == TRUE
AXIOM ContainsSingleton == TRUE   AXIOM ContainsConcat == TRUE   AXIOM ContainsCons == TRUE   AXIOM ContainsTail == TRUE
AXIOM ContainsTailExceptHead == TRUE   AXIOM SortedEmpty == TRUE   AXIOM SortedSingleton == TRUE
AXIOM SortedAppend == TRUE   AXIOM SortedConcat == TRUE   AXIOM SortedInjective == TRUE   AXIOM SortedSubSeq == TRUE
AXIOM InsertAtProperties == TRUE   AXIOM RemoveAtProperties == TRUE   AXIOM FrontProperties == TRUE
AXIOM FrontOfEmpty == TRUE   AXIOM LastProperties == TRUE   AXIOM FrontLastOfSubSeq == TRUE
AXIOM FrontLastAppend == TRUE   AXIOM FrontInjectiveSeq == TRUE   AXIOM SequencesInductionFront == TRUE
AXIOM ReverseProperties == TRUE   AXIOM ReverseEmpty == TRUE   AXIOM ReverseEqual == TRUE
AXIOM ReverseEmptyIffEmpty == TRUE   AXIOM ReverseConcat == TRUE   AXIOM ReverseAppend == TRUE
AXIOM ReverseCons == TRUE   AXIOM ReverseSingleton == TRUE   AXIOM ReverseSubSeq == TRUE
AXIOM ReversePalindrome == TRUE   AXIOM LastEqualsHeadReverse == TRUE   AXIOM ReverseFrontEqualsTailReverse == TRUE
AXIOM RangeReverse == TRUE   AXIOM IsPrefixProperties == TRUE   AXIOM IsStrictPrefixProperties == TRUE
AXIOM IsPrefixElts == TRUE   AXIOM EmptyIsPrefix == TRUE   AXIOM IsPrefixConcat == TRUE
AXIOM IsStrictPrefixAppend == TRUE   AXIOM FrontIsPrefix == TRUE   AXIOM IsPrefixPartialOrder == TRUE
AXIOM ConcatIsPrefix == TRUE   AXIOM ConcatIsPrefixCancel == TRUE   AXIOM ConsIsPrefixCancel == TRUE
AXIOM ConsIsPrefix == TRUE   AXIOM IsStrictPrefixStrictPartialOrder == TRUE   AXIOM IsStrictPrefixWellFounded == TRUE
AXIOM SeqStrictPrefixInduction == TRUE   AXIOM IsSuffixProperties == TRUE   AXIOM IsStrictSuffixProperties == TRUE
AXIOM IsSuffixElts == TRUE   AXIOM EmptyIsSuffix == TRUE   AXIOM IsSuffixConcat == TRUE
AXIOM IsStrictSuffixCons == TRUE   AXIOM TailIsSuffix == TRUE   AXIOM IsSuffixPartialOrder == TRUE
AXIOM ConcatIsSuffix == TRUE   AXIOM ConcatIsSuffixCancel == TRUE   AXIOM AppendIsSuffixCancel == TRUE
AXIOM AppendIsSuffix == TRUE   AXIOM IsStrictSuffixStrictPartialOrder == TRUE   AXIOM IsStrictSuffixWellFounded == TRUE
AXIOM SeqStrictSuffixInduction == TRUE   AXIOM StrictPrefixesDetermineDef_WFDefOn == TRUE
AXIOM PrefixRecursiveSequenceFunctionUnique == TRUE   AXIOM PrefixRecursiveSequenceFunctionDef == TRUE
AXIOM PrefixRecursiveSequenceFunctionType == TRUE   AXIOM StrictSuffixesDetermineDef_WFDefOn == TRUE
AXIOM SuffixRecursiveSequenceFunctionUnique == TRUE   AXIOM SuffixRecursiveSequenceFunctionDef == TRUE
AXIOM SuffixRecursiveSequenceFunctionType == TRUE   AXIOM TailInductiveDef == TRUE   AXIOM TailInductiveDefType == TRUE
AXIOM FrontInductiveDef == TRUE   AXIOM FrontInductiveDefType == TRUE   AXIOM FoldLeftRecursion == TRUE
AXIOM FoldLeftEmpty == TRUE   AXIOM FoldLeftNonempty == TRUE   AXIOM FoldLeftAppend == TRUE   AXIOM FoldLeftType == TRUE
AXIOM FoldLeftConcat == TRUE   AXIOM FoldRightRecursion == TRUE   AXIOM FoldRightEmpty == TRUE
AXIOM FoldRightNonempty == TRUE   AXIOM FoldRightCons == TRUE   AXIOM FoldRightType == TRUE
AXIOM FoldRightConcat == TRUE   AXIOM FoldLeftDomainIsMFS == TRUE   AXIOM FoldRightDomainIsMFS == TRUE
====
