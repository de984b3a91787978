---- MODULE DyadicRationals ----
\* Fractions [num |-> ..., den |-> ...] in lowest terms, whose denominators are powers of two.
LOCAL INSTANCE Integers
LOCAL INSTANCE Sequences
LOCAL INSTANCE TLC

LOCAL Reduce(fraction) == Native

Zero == [num |-> 0, den |-> 1]
One == [num |-> 1, den |-> 1]
IsDyadicRational(fraction) == fraction.den \in {2 ^ power : power \in 0..62}
Half(fraction) == Reduce([fraction EXCEPT !.den = 2 * @])
Add(left, right) ==
    LET common == IF left.den < right.den THEN right.den ELSE left.den
        Scaled(fraction) == fraction.num * (common \div fraction.den)
    IN IF left = Zero THEN right ELSE Reduce([num |-> Scaled(left) + Scaled(right), den |-> common])
PrettyPrint(fraction) ==
    ToString(fraction.num) \o (IF fraction \in {Zero, One} THEN "" ELSE "/" \o ToString(fraction.den))
====
