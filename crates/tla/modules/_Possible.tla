---- MODULE _Possible ----
\* What `_POSSIBLE P` in a .cfg stands for: a constraint that counts where P is true, and a postcondition on the count.
LOCAL INSTANCE Naturals
LOCAL INSTANCE TLC
LOCAL INSTANCE TLCExt

_Counts == TLCGetOrDefault("s:_possible", <<>>)
_PrintCounts == PrintT(_Counts)

LOCAL Count(name) == IF name \in DOMAIN _Counts THEN _Counts[name] ELSE 0
_Track(truth, name) == TLCSet("s:_possible", (name :> Count(name) + (IF truth THEN 1 ELSE 0)) @@ _Counts)
_CheckName(name) == Count(name) > 0
====
