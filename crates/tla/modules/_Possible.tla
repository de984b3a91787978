---- MODULE _Possible ----
\* What `_POSSIBLE P` in a .cfg stands for: a constraint that counts where P is true, and a postcondition on the count.
LOCAL INSTANCE Naturals
LOCAL INSTANCE TLC
LOCAL INSTANCE TLCExt

LOCAL Stored(default) == TLCGetOrDefault("s:_possible", default)
LOCAL Count(name) == IF name \in DOMAIN Stored(<<>>) THEN Stored(<<>>)[name] ELSE 0

_Track(truth, name) == TLCSet("s:_possible", (name :> Count(name) + (IF truth THEN 1 ELSE 0)) @@ Stored(<<>>))
_CheckName(name) == Count(name) > 0
_Counts == Stored(<<>>)
_PrintCounts == PrintT(_Counts)
====
