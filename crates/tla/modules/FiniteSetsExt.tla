---- MODULE FiniteSetsExt ----
EXTENDS Integers, FiniteSets, Folds, Functions

FoldSet(Combine(_, _), start, set) == Native
Quantify(set, Counts(_)) == Native
kSubset(size, set) == Native

ReduceSet(Combine(_, _), set, start) == FoldSet(Combine, start, set)
SumSet(numbers) == FoldSet(+, 0, numbers)
ProductSet(numbers) == FoldSet( *, 1, numbers)
MapThenSumSet(Weight(_), set) == FoldSet(LAMBDA member, sum : Weight(member) + sum, 0, set)
Max(numbers) == CHOOSE greatest \in numbers : \A number \in numbers : number <= greatest
Min(numbers) == CHOOSE least \in numbers : \A number \in numbers : least <= number

FlattenSet(sets) == UNION sets
SymDiff(left, right) == (left \cup right) \ (left \cap right)
\* Every way to take one member out of each of the sets.
Choices(sets) == FoldSet(LAMBDA set, ways : {way \cup {member} : way \in ways, member \in set}, {{}}, sets)
ChooseUnique(set, Fits(_)) == CHOOSE only \in set : {member \in set : Fits(member)} = {only}
====
