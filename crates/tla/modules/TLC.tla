---- MODULE TLC ----
LOCAL INSTANCE Naturals
LOCAL INSTANCE Sequences
LOCAL INSTANCE FiniteSets

key :> value == Native
preferred @@ other == Native
Permutations(set) == Native
SortSeq(seq, Before(_, _)) == Native
ToString(value) == Native
RandomElement(set) == Native
Any == Native

Assert(condition, message) == Native
Print(message, result) == Native
PrintT(message) == Native
JavaTime == Native
TLCGet(register) == Native
TLCSet(register, value) == Native
TLCEval(value) == value
====
