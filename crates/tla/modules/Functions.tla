---- MODULE Functions ----
EXTENDS Integers, Folds

Range(function) == {function[key] : key \in DOMAIN function}
Restrict(function, keys) == [key \in keys |-> function[key]]
RestrictDomain(function, Keep(_)) == [key \in {kept \in DOMAIN function : Keep(kept)} |-> function[key]]
RestrictValues(function, Keep(_)) == RestrictDomain(function, LAMBDA key : Keep(function[key]))
IsRestriction(part, whole) == \A key \in DOMAIN part : key \in DOMAIN whole /\ part[key] = whole[key]
Pointwise(left, right, Combine(_, _)) == [key \in DOMAIN left |-> Combine(left[key], right[key])]

\* A value that the function never takes goes to an arbitrary key.
Inverse(function, keys, values) ==
    LET taken == Range(function)
    IN [value \in values |-> CHOOSE key \in keys : value \notin taken \/ function[key] = value]
AntiFunction(function) == Native

IsInjective(function) == Native
Injection(from, to) == {function \in [from -> to] : IsInjective(function)}
Surjection(from, to) == {function \in [from -> to] : to \subseteq Range(function)}
Bijection(from, to) == {function \in Injection(from, to) : to \subseteq Range(function)}
ExistsInjection(from, to) == \E function \in [from -> to] : IsInjective(function)
ExistsSurjection(from, to) == \E function \in [from -> to] : to \subseteq Range(function)
ExistsBijection(from, to) == \E function \in [from -> to] : IsInjective(function) /\ to \subseteq Range(function)

FoldFunction(Combine(_, _), start, function) == Native
FoldFunctionOnSet(Combine(_, _), start, function, keys) == Native
SumFunction(function) == FoldFunction(+, 0, function)
SumFunctionOnSet(function, keys) == FoldFunctionOnSet(+, 0, function, keys)
====
