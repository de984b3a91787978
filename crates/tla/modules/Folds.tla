---- MODULE Folds ----
\* Combine(Image(m1), Combine(Image(m2), ... start)), where Pick takes m1, m2, ... out of what is left of the set.
MapThenFoldSet(Combine(_, _), start, Image(_), Pick(_), set) ==
    LET RECURSIVE Fold(_)
        Fold(left) == IF left = {} THEN start ELSE Combine(Image(Pick(left)), Fold(left \ {Pick(left)}))
    IN Fold(set)
====
