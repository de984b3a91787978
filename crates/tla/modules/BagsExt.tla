---- MODULE BagsExt ----
LOCAL INSTANCE Bags
LOCAL INSTANCE Integers
LOCAL INSTANCE Folds

BagAdd(bag, member) == bag \oplus SetToBag({member})
BagRemove(bag, member) == bag \ominus SetToBag({member})
BagRemoveAll(bag, member) == [kept \in DOMAIN bag \ {member} |-> bag[kept]]

FoldBag(Combine(_, _), start, bag) == Native
SumBag(numbers) == FoldBag(+, 0, numbers)
ProductBag(numbers) == FoldBag( *, 1, numbers)
\* The copies of each member are folded from `start`, and then the results are. The order is not Pick's to choose.
MapThenFoldBag(Combine(_, _), start, Image(_), Pick(_), bag) ==
    LET First(left) == CHOOSE member \in left : TRUE
        Copies(member) ==
            MapThenFoldSet(LAMBDA image, folded : Combine(folded, image), start, LAMBDA copy : Image(member), First,
                           1..bag[member])
    IN MapThenFoldSet(Combine, start, Copies, First, DOMAIN bag)
====
