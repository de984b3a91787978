---- MODULE Bags ----
\* A bag maps each of its members to the number of its copies.
EXTENDS TLC
LOCAL INSTANCE Naturals

EmptyBag == <<>>
SetToBag(set) == [member \in set |-> 1]
BagToSet(bag) == DOMAIN bag
BagIn(member, bag) == member \in DOMAIN bag /\ bag[member] > 0
CopiesIn(member, bag) == IF member \in DOMAIN bag THEN bag[member] ELSE 0

IsABag(value) == Native
left \oplus right == Native
left \ominus right == Native
left \sqsubseteq right == Native
BagUnion(bags) == Native
SubBag(bag) == Native
BagOfAll(Image(_), bag) == Native
BagCardinality(bag) == Native
====
